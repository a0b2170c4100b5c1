-- CreateTable
CREATE TABLE "SymbolFile" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "kind" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "stem" TEXT NOT NULL,
    "bytes" REAL NOT NULL,
    "contentBlob" TEXT NOT NULL,
    "buildId" TEXT,
    "contents" TEXT NOT NULL DEFAULT '',
    "storeKey" TEXT,
    "source" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- CreateTable
CREATE TABLE "Attachment" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "reportId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "warnings" TEXT NOT NULL DEFAULT '',
    "namedBefore" REAL NOT NULL,
    "namedAfter" REAL,
    CONSTRAINT "Attachment_reportId_fkey" FOREIGN KEY ("reportId") REFERENCES "Report" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "AttachedFile" (
    "attachmentId" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "fileId" TEXT NOT NULL,

    PRIMARY KEY ("attachmentId", "position"),
    CONSTRAINT "AttachedFile_attachmentId_fkey" FOREIGN KEY ("attachmentId") REFERENCES "Attachment" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "AttachedFile_fileId_fkey" FOREIGN KEY ("fileId") REFERENCES "SymbolFile" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "ReportSymbols" (
    "reportId" TEXT NOT NULL PRIMARY KEY,
    "changes" INTEGER NOT NULL DEFAULT 0,
    "applied" INTEGER NOT NULL DEFAULT 0,
    "error" TEXT,
    "busySamples" REAL NOT NULL DEFAULT 0,
    "namedSamples" REAL NOT NULL DEFAULT 0,
    "unverifiedSamples" REAL NOT NULL DEFAULT 0,
    CONSTRAINT "ReportSymbols_reportId_fkey" FOREIGN KEY ("reportId") REFERENCES "Report" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "SymbolNeed" (
    "reportId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "isLacking" BOOLEAN NOT NULL,

    PRIMARY KEY ("reportId", "key"),
    CONSTRAINT "SymbolNeed_reportId_fkey" FOREIGN KEY ("reportId") REFERENCES "Report" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "DebuginfodMiss" (
    "buildId" TEXT NOT NULL PRIMARY KEY,
    "cause" TEXT NOT NULL,
    "retryAt" DATETIME NOT NULL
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
