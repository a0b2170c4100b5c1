-- AlterTable
ALTER TABLE "ReportTerm" ADD COLUMN "unverified" BOOLEAN NOT NULL DEFAULT false;
ALTER TABLE "ReportTerm" ADD COLUMN "folded" BOOLEAN NOT NULL DEFAULT false;
