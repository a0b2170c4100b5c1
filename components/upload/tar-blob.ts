import { TAR_END, tarHeader, tarPadding } from '@/lib/base/tar-header';

export interface PickedFile {
  /** Relative to what was dropped, with `/` between folders. */
  path: string;
  file: File;
}

/**
 * Files as one tar. A Blob only refers to its parts, so nothing is read or copied until it is sent, and the same files
 * always give the same bytes, which lets an upload of them resume.
 */
export function tarBlob(files: PickedFile[]): Blob {
  const parts = files.flatMap(({ path, file }) => [
    ...tarHeader(path, file.size, file.lastModified),
    file,
    tarPadding(file.size),
  ]);
  return new Blob([...parts, TAR_END]);
}
