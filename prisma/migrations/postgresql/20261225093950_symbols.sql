-- CreateTable
CREATE TABLE "SymbolFile" (
    "id" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "stem" TEXT NOT NULL,
    "bytes" DOUBLE PRECISION NOT NULL,
    "contentBlob" TEXT NOT NULL,
    "buildId" TEXT,
    "contents" TEXT NOT NULL DEFAULT '',
    "storeKey" TEXT,
    "source" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "SymbolFile_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Attachment" (
    "id" TEXT NOT NULL,
    "reportId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "warnings" TEXT NOT NULL DEFAULT '',
    "namedBefore" DOUBLE PRECISION NOT NULL,
    "namedAfter" DOUBLE PRECISION,

    CONSTRAINT "Attachment_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AttachedFile" (
    "attachmentId" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "fileId" TEXT NOT NULL,

    CONSTRAINT "AttachedFile_pkey" PRIMARY KEY ("attachmentId","position")
);

-- CreateTable
CREATE TABLE "ReportSymbols" (
    "reportId" TEXT NOT NULL,
    "changes" INTEGER NOT NULL DEFAULT 0,
    "applied" INTEGER NOT NULL DEFAULT 0,
    "error" TEXT,
    "busySamples" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "namedSamples" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "unverifiedSamples" DOUBLE PRECISION NOT NULL DEFAULT 0,

    CONSTRAINT "ReportSymbols_pkey" PRIMARY KEY ("reportId")
);

-- CreateTable
CREATE TABLE "SymbolNeed" (
    "reportId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "isLacking" BOOLEAN NOT NULL,

    CONSTRAINT "SymbolNeed_pkey" PRIMARY KEY ("reportId","key")
);

-- CreateTable
CREATE TABLE "DebuginfodMiss" (
    "buildId" TEXT NOT NULL,
    "cause" TEXT NOT NULL,
    "retryAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "DebuginfodMiss_pkey" PRIMARY KEY ("buildId")
);

-- CreateIndex
CREATE INDEX "SymbolFile_storeKey_idx" ON "SymbolFile"("storeKey");

-- CreateIndex
CREATE INDEX "SymbolFile_stem_idx" ON "SymbolFile"("stem");

-- CreateIndex
CREATE INDEX "Attachment_reportId_idx" ON "Attachment"("reportId");

-- CreateIndex
CREATE INDEX "AttachedFile_fileId_idx" ON "AttachedFile"("fileId");

-- CreateIndex
CREATE INDEX "SymbolNeed_key_idx" ON "SymbolNeed"("key");

-- AddForeignKey
ALTER TABLE "Attachment" ADD CONSTRAINT "Attachment_reportId_fkey" FOREIGN KEY ("reportId") REFERENCES "Report"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "AttachedFile" ADD CONSTRAINT "AttachedFile_attachmentId_fkey" FOREIGN KEY ("attachmentId") REFERENCES "Attachment"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "AttachedFile" ADD CONSTRAINT "AttachedFile_fileId_fkey" FOREIGN KEY ("fileId") REFERENCES "SymbolFile"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ReportSymbols" ADD CONSTRAINT "ReportSymbols_reportId_fkey" FOREIGN KEY ("reportId") REFERENCES "Report"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "SymbolNeed" ADD CONSTRAINT "SymbolNeed_reportId_fkey" FOREIGN KEY ("reportId") REFERENCES "Report"("id") ON DELETE CASCADE ON UPDATE CASCADE;
