-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_ShareLink" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "token" TEXT NOT NULL,
    "reportId" TEXT NOT NULL,
    "baselineId" TEXT,
    "label" TEXT NOT NULL DEFAULT '',
    "view" TEXT NOT NULL,
    "redactions" TEXT NOT NULL,
    "extras" TEXT NOT NULL DEFAULT '',
    "aliasKey" TEXT NOT NULL,
    "isPreview" BOOLEAN NOT NULL DEFAULT false,
    "creatorId" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expiresAt" DATETIME,
    "revokedAt" DATETIME,
    "lastOpenedAt" DATETIME,
    CONSTRAINT "ShareLink_reportId_fkey" FOREIGN KEY ("reportId") REFERENCES "Report" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "ShareLink_baselineId_fkey" FOREIGN KEY ("baselineId") REFERENCES "Report" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "ShareLink_creatorId_fkey" FOREIGN KEY ("creatorId") REFERENCES "User" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);
INSERT INTO "new_ShareLink" ("aliasKey", "baselineId", "createdAt", "creatorId", "expiresAt", "id", "isPreview", "label", "lastOpenedAt", "redactions", "reportId", "revokedAt", "token", "view") SELECT "aliasKey", "baselineId", "createdAt", "creatorId", "expiresAt", "id", "isPreview", "label", "lastOpenedAt", "redactions", "reportId", "revokedAt", "token", "view" FROM "ShareLink";
DROP TABLE "ShareLink";
ALTER TABLE "new_ShareLink" RENAME TO "ShareLink";
CREATE UNIQUE INDEX "ShareLink_token_key" ON "ShareLink"("token");
CREATE INDEX "ShareLink_reportId_idx" ON "ShareLink"("reportId");
CREATE INDEX "ShareLink_baselineId_idx" ON "ShareLink"("baselineId");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;
