import { bundleName } from '@/lib/base/bundle-name';
import { tarBlob, type PickedFile } from './tar-blob';

/** What one drop sends. */
export interface Parcel {
  name: string;
  body: Blob;
  /** The same for the same files, also after the page is reloaded. */
  fingerprint: string;
}

function digest(text: string): string {
  let [low, high] = [0x811c9dc5, 0x9e3779b1];
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
    high = Math.imul(high ^ low, 0x85ebca6b) ^ (high >>> 13);
  }
  return `${low >>> 0}-${high >>> 0}`;
}

/** One file goes as it is. Several, or a folder, go as one tar and are read together. */
export function parcelOf(picked: PickedFile[]): Parcel {
  const files = [...picked].sort((a, b) => (a.path < b.path ? -1 : 1));
  const fingerprint = digest(JSON.stringify(files.map(({ path, file }) => [path, file.size, file.lastModified])));
  if (files.length === 1) return { name: files[0].file.name, body: files[0].file, fingerprint };
  return { name: bundleName(topNames(files)), body: tarBlob(files), fingerprint };
}

/** The files and folders that were dropped or chosen themselves. */
export function topNames(files: PickedFile[]): string[] {
  return [...new Set(files.map(({ path }) => path.split('/')[0]))];
}

export function pickedFrom(files: Iterable<File>): PickedFile[] {
  return [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
}

async function filesUnder(entry: FileSystemEntry): Promise<PickedFile[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ path: entry.fullPath.replace(/^\//, ''), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: PickedFile[][] = [];
  // A folder is listed a hundred entries at a time.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return found.flat();
    found.push(...(await Promise.all(batch.map(filesUnder))));
  }
}

/** Must be called during the drop event: the browser empties `transfer` after it. */
export async function droppedFiles(transfer: DataTransfer): Promise<PickedFile[]> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return pickedFrom(transfer.files);
  return (await Promise.all(entries.map(filesUnder))).flat();
}
