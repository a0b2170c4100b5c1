-- AlterTable
ALTER TABLE "Report" ADD COLUMN "openedAt" DATETIME;

-- Until now, only links knew when a report was read.
UPDATE "Report" SET "openedAt" = (
  SELECT MAX("lastOpenedAt") FROM "ShareLink" WHERE "Report"."id" IN ("reportId", "baselineId")
);

-- These causes quote a debuginfod server's URL with its password.
PRAGMA secure_delete = ON;
DELETE FROM "DebuginfodMiss" WHERE "cause" LIKE '%@%';
