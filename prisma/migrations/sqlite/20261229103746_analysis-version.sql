-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Report" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "title" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "uploadId" TEXT NOT NULL,
    "captureIndex" INTEGER NOT NULL DEFAULT 0,
    "captureName" TEXT NOT NULL DEFAULT '',
    "format" TEXT NOT NULL DEFAULT '',
    "status" TEXT NOT NULL DEFAULT 'queued',
    "stage" TEXT,
    "progress" REAL NOT NULL DEFAULT 0,
    "error" TEXT,
    "analysisVersion" INTEGER NOT NULL DEFAULT 1,
    "triedVersion" INTEGER NOT NULL DEFAULT 1,
    "revision" INTEGER NOT NULL DEFAULT 0,
    "rawBlob" TEXT,
    "namedBlob" TEXT,
    "companionsBlob" TEXT,
    "companionsAt" REAL,
    "firstViewsBlob" TEXT,
    "triage" TEXT NOT NULL DEFAULT 'new',
    "resolution" TEXT NOT NULL DEFAULT '',
    "assigneeId" TEXT,
    "version" INTEGER NOT NULL DEFAULT 0,
    "deletedAt" DATETIME,
    "openedAt" DATETIME,
    "host" TEXT NOT NULL DEFAULT '',
    "searchText" TEXT NOT NULL DEFAULT '',
    "samples" REAL NOT NULL DEFAULT 0,
    "userShare" REAL NOT NULL DEFAULT 0,
    "sysShare" REAL NOT NULL DEFAULT 0,
    "intrShare" REAL NOT NULL DEFAULT 0,
    "idleShare" REAL NOT NULL DEFAULT 0,
    "namedShare" REAL,
    "findingTitle" TEXT,
    "findingSeverity" TEXT,
    CONSTRAINT "Report_uploadId_fkey" FOREIGN KEY ("uploadId") REFERENCES "Upload" ("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    CONSTRAINT "Report_assigneeId_fkey" FOREIGN KEY ("assigneeId") REFERENCES "User" ("id") ON DELETE SET NULL ON UPDATE CASCADE
);
INSERT INTO "new_Report" ("assigneeId", "captureIndex", "captureName", "companionsAt", "companionsBlob", "createdAt", "deletedAt", "error", "findingSeverity", "findingTitle", "firstViewsBlob", "format", "host", "id", "idleShare", "intrShare", "namedBlob", "namedShare", "openedAt", "progress", "rawBlob", "resolution", "revision", "samples", "searchText", "stage", "status", "sysShare", "title", "triage", "uploadId", "userShare", "version") SELECT "assigneeId", "captureIndex", "captureName", "companionsAt", "companionsBlob", "createdAt", "deletedAt", "error", "findingSeverity", "findingTitle", "firstViewsBlob", "format", "host", "id", "idleShare", "intrShare", "namedBlob", "namedShare", "openedAt", "progress", "rawBlob", "resolution", "revision", "samples", "searchText", "stage", "status", "sysShare", "title", "triage", "uploadId", "userShare", "version" FROM "Report";
DROP TABLE "Report";
ALTER TABLE "new_Report" RENAME TO "Report";
CREATE INDEX "Report_deletedAt_createdAt_idx" ON "Report"("deletedAt", "createdAt");
CREATE INDEX "Report_assigneeId_idx" ON "Report"("assigneeId");
CREATE INDEX "Report_status_idx" ON "Report"("status");
CREATE UNIQUE INDEX "Report_uploadId_captureIndex_key" ON "Report"("uploadId", "captureIndex");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;
