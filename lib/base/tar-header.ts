const BLOCK = 512;
const encoder = new TextEncoder();

/** What follows `size` bytes of a member, to fill its last block. */
export const tarPadding = (size: number): Uint8Array<ArrayBuffer> => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);

export const TAR_END = new Uint8Array(2 * BLOCK);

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

/** What goes before a file's bytes. In the pax form, which has room for any path and size. */
export function tarHeader(path: string, size: number, modifiedMs: number): Uint8Array<ArrayBuffer>[] {
  const pax = encoder.encode(paxRecord('path', path) + paxRecord('size', size));
  return [
    header('PaxHeader', pax.length, 'x', modifiedMs),
    pax,
    tarPadding(pax.length),
    header(path, size, '0', modifiedMs),
  ];
}
