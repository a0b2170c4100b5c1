export interface PickedFile {
  /** Relative to what was dropped, with `/` between folders. */
  path: string;
  file: File;
}

const BLOCK = 512;
const encoder = new TextEncoder();

const padding = (size: number): Uint8Array<ArrayBuffer> => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);

function header(name: string, size: number, type: '0' | 'x', modifiedMs: number): Uint8Array<ArrayBuffer> {
  const block = new Uint8Array(BLOCK);
  const put = (offset: number, text: string): void => block.set(encoder.encode(text), offset);
  const octal = (value: number, digits: number): string => value.toString(8).padStart(digits, '0');
  put(0, name.replace(/[^ -~]/g, '_').slice(-99));
  put(100, '0000644\u00000000000\u00000000000');
  put(124, octal(size < 8 ** 11 ? size : 0, 11));
  put(136, octal(Math.max(0, Math.floor(modifiedMs / 1000)) % 8 ** 11, 11));
  put(148, `        ${type}`);
  put(257, 'ustar\u000000');
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  put(148, `${octal(checksum, 6)}\0`);
  return block;
}

/** A pax record begins with its own length in bytes, those digits included. */
function paxRecord(key: string, value: string | number): string {
  const rest = ` ${key}=${value}\n`;
  const bytes = encoder.encode(rest).length;
  return `${bytes + String(bytes + String(bytes).length).length}${rest}`;
}

/**
 * Files as one tar. A Blob only refers to its parts, so nothing is read or copied until it is sent, and the same files
 * always give the same bytes, which lets an upload of them resume.
 */
export function tarBlob(files: PickedFile[]): Blob {
  const parts = files.flatMap(({ path, file }) => {
    const pax = encoder.encode(paxRecord('path', path) + paxRecord('size', file.size));
    return [
      header('PaxHeader', pax.length, 'x', file.lastModified),
      pax,
      padding(pax.length),
      header(path, file.size, '0', file.lastModified),
      file,
      padding(file.size),
    ];
  });
  return new Blob([...parts, new Uint8Array(2 * BLOCK)]);
}
