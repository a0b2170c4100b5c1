-- AlterTable
ALTER TABLE "Report" ADD COLUMN     "analysisVersion" INTEGER NOT NULL DEFAULT 1,
ADD COLUMN     "triedVersion" INTEGER NOT NULL DEFAULT 1;
