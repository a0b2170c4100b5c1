-- AlterTable
ALTER TABLE "ShareLink" ADD COLUMN     "extras" TEXT NOT NULL DEFAULT '';
