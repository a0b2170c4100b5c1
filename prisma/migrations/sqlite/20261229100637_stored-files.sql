-- AlterTable
ALTER TABLE "Upload" ADD COLUMN "acceptedAt" DATETIME;
ALTER TABLE "Upload" ADD COLUMN "keptBytes" REAL;

-- AlterTable
ALTER TABLE "Report" ADD COLUMN "companionsAt" REAL;

-- CreateTable
CREATE TABLE "StoredFile" (
    "key" TEXT NOT NULL PRIMARY KEY,
    "owner" TEXT NOT NULL,
    "bytes" REAL,
    "sha256" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- What is known of the blobs that are already there: an upload's size, and a symbol file's size and sum.
INSERT INTO "StoredFile" ("key", "owner", "bytes", "sha256", "createdAt")
SELECT "key", '', "bytes", "sha256", '1970-01-01T00:00:00.000+00:00' FROM (
    SELECT "contentBlob" AS "key", "bytes", "id" AS "sha256" FROM "SymbolFile"
    UNION SELECT "contentBlob", "bytes", NULL FROM "UploadPart"
    UNION SELECT "rawBlob", NULL, NULL FROM "Report"
    UNION SELECT "namedBlob", NULL, NULL FROM "Report"
    UNION SELECT "companionsBlob", NULL, NULL FROM "Report"
    UNION SELECT "firstViewsBlob", NULL, NULL FROM "Report"
) AS "named" WHERE "key" IS NOT NULL;
