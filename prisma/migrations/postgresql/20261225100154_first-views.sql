-- AlterTable
ALTER TABLE "Report" ADD COLUMN     "firstViewsBlob" TEXT;
