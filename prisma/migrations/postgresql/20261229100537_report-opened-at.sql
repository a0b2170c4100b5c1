-- AlterTable
ALTER TABLE "Report" ADD COLUMN     "openedAt" TIMESTAMP(3);

-- Until now, only links knew when a report was read.
UPDATE "Report" SET "openedAt" = (
  SELECT MAX("lastOpenedAt") FROM "ShareLink" WHERE "Report"."id" IN ("reportId", "baselineId")
);

-- These causes quote a debuginfod server's URL with its password.
DELETE FROM "DebuginfodMiss" WHERE "cause" LIKE '%@%';
