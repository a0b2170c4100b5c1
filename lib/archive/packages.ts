import { DamageError, type ByteReader } from './byte-reader';
import { exactly, readExactly, skipEntry, textBeforeNul, type Entry } from './entry';

// The containers inside debug packages: a .deb is an ar of tars, and an .rpm is two headers before a compressed cpio.

const REGULAR_FILE = 0o100000;
const FILE_TYPE_MASK = 0o170000;
const LONGEST_NAME = 65_536;

export function isDeb(head: Buffer): boolean {
  return head.toString('latin1', 0, 21) === '!<arch>\ndebian-binary';
}

export async function* debEntries(reader: ByteReader): AsyncGenerator<Entry> {
  await reader.skip(8);
  while ((await reader.peek(1)).length > 0) {
    const header = (await readExactly(reader, 60)).toString('latin1');
    const size = header.slice(48, 58).trim();
    if (!/^\d+$/.test(size) || !header.endsWith('`\n')) throw new DamageError('damaged ar header');
    const name = header.slice(0, 16).trim().replace(/\/$/, '');
    const end = reader.position + Number(size);
    // The payload has no name of its own, so that its files lie directly under the package's.
    if (name.startsWith('data.tar')) yield { name: '', chunks: exactly(reader, Number(size)) };
    await skipEntry(reader, end, 2);
  }
}

export function isRpm(head: Buffer): boolean {
  return head.length >= 100 && head.readUInt32BE(0) === 0xedabeedb;
}

export async function* rpmEntries(reader: ByteReader): AsyncGenerator<Entry> {
  await reader.skip(96);
  for (const alignment of [8, 1]) {
    const header = await readExactly(reader, 16);
    if (header.readUInt32BE(0) !== 0x8eade801) throw new DamageError('damaged rpm header');
    await skipEntry(reader, reader.position + header.readUInt32BE(8) * 16 + header.readUInt32BE(12), alignment);
  }
  yield { name: '', chunks: reader.take() };
}

export function isCpio(head: Buffer): boolean {
  return /^07070[12][0-9a-f]{104}/i.test(head.toString('latin1', 0, 110));
}

export async function* cpioEntries(reader: ByteReader): AsyncGenerator<Entry> {
  for (;;) {
    const header = await readExactly(reader, 110);
    const field = (index: number): number => parseInt(header.toString('latin1', 6 + index * 8, 14 + index * 8), 16);
    if (!isCpio(header) || field(11) > LONGEST_NAME) throw new DamageError('damaged cpio header');
    const name = textBeforeNul(await readExactly(reader, field(11)));
    if (name === 'TRAILER!!!') return;
    await skipEntry(reader, reader.position, 4);
    const end = reader.position + field(6);
    if ((field(1) & FILE_TYPE_MASK) === REGULAR_FILE && field(6) > 0) yield { name, chunks: exactly(reader, field(6)) };
    await skipEntry(reader, end, 4);
  }
}
