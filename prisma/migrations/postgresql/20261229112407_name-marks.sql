-- AlterTable
ALTER TABLE "ReportTerm" ADD COLUMN     "folded" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "unverified" BOOLEAN NOT NULL DEFAULT false;
