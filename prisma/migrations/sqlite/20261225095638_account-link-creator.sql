-- AlterTable
ALTER TABLE "AccountLink" ADD COLUMN "creatorId" TEXT;
