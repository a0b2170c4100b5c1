// The pieces of a tar, for writers that must know its size in advance, or that only refer to the files' bytes.
import { Header } from 'tar/header';
import { Pax } from 'tar/pax';

const BLOCK = 512;

/** What follows `size` bytes of a member, to fill its last block. */
export const tarPadding = (size: number): Uint8Array<ArrayBuffer> => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);

export const TAR_END = new Uint8Array(2 * BLOCK);

/** What goes before a file's bytes. A path or size that a plain header has no room for gets a pax header in front. */
export function tarHeader(path: string, size: number, modifiedMs: number): Uint8Array<ArrayBuffer>[] {
  const header = new Header({ path, size, type: 'File', mode: 0o644, mtime: new Date(Math.max(0, modifiedMs)) });
  const needsPax = header.encode();
  const blocks = needsPax ? [new Pax({ path, size }).encode(), header.block!] : [header.block!];
  return blocks.map((block) => new Uint8Array(block));
}
