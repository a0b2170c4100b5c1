import type { Transaction } from '@/lib/store/database';
import type { UploadRow } from '@/lib/store/uploads';
import { linkOfUpload } from './upload-links';

const STAND_INS: Record<string, string> = { '%': '\u0001', _: '\u0002', '\\': '\u0003', '\0': ' ' };

/**
 * Text as it is stored for searching, and as it is searched for. SQLite and PostgreSQL disagree on how LIKE treats
 * case and backslashes, so case is folded here, and LIKE's special characters are swapped for ones that are not.
 */
export function searchable(text: string): string {
  return text.toLowerCase().replace(/[%_\\\0]/g, (special) => STAND_INS[special]);
}

export function searchWords(query: string): string[] {
  return searchable(query).split(/\s+/).filter(Boolean).slice(0, 8);
}

interface SearchedReport {
  title: string;
  host?: string | null;
  findingTitle?: string | null;
  resolution?: string | null;
  labels?: { name: string }[];
}

/** The title comes first, so the column also sorts by title without regard to case. */
export function searchTextOf(
  { title, host, findingTitle, resolution, labels = [] }: SearchedReport,
  upload: UploadRow,
  link: { label: string } | null,
): string {
  const ofUpload = [upload.name, upload.note, link?.label];
  const texts = [title, host, findingTitle, resolution, ...ofUpload, ...labels.map(({ name }) => name)];
  return searchable(texts.filter(Boolean).join('\n'));
}

export async function refreshSearchText(db: Transaction, id: string): Promise<void> {
  const report = await db.report.findUnique({ where: { id }, include: { upload: true, labels: true } });
  if (!report) return;
  const { upload } = report;
  const link = await linkOfUpload(db, upload);
  await db.report.updateMany({ where: { id }, data: { searchText: searchTextOf(report, upload, link) } });
}
