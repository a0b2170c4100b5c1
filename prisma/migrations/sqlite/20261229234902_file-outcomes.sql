-- AlterTable
ALTER TABLE "Report" ADD COLUMN "unusableIn" INTEGER;

-- AlterTable
ALTER TABLE "ReportSymbols" ADD COLUMN "fileOutcomes" TEXT;
