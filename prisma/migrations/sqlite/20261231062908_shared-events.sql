-- AlterTable
ALTER TABLE "Report" ADD COLUMN "eventsBlob" TEXT;
