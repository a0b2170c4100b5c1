-- AlterTable
ALTER TABLE "Upload" ADD COLUMN     "acceptedAt" TIMESTAMP(3),
ADD COLUMN     "keptBytes" DOUBLE PRECISION;

-- AlterTable
ALTER TABLE "Report" ADD COLUMN     "companionsAt" DOUBLE PRECISION;

-- CreateTable
CREATE TABLE "StoredFile" (
    "key" TEXT NOT NULL,
    "owner" TEXT NOT NULL,
    "bytes" DOUBLE PRECISION,
    "sha256" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "StoredFile_pkey" PRIMARY KEY ("key")
);

-- What is known of the blobs that are already there: an upload's size, and a symbol file's size and sum.
INSERT INTO "StoredFile" ("key", "owner", "bytes", "sha256", "createdAt")
SELECT "key", '', "bytes", "sha256", TIMESTAMP '1970-01-01' FROM (
    SELECT "contentBlob" AS "key", "bytes", "id" AS "sha256" FROM "SymbolFile"
    UNION SELECT "contentBlob", "bytes", NULL FROM "UploadPart"
    UNION SELECT "rawBlob", NULL, NULL FROM "Report"
    UNION SELECT "namedBlob", NULL, NULL FROM "Report"
    UNION SELECT "companionsBlob", NULL, NULL FROM "Report"
    UNION SELECT "firstViewsBlob", NULL, NULL FROM "Report"
) AS "named" WHERE "key" IS NOT NULL;
