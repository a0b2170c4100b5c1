import type { Member } from '@/lib/archive/member';
import { formatBytes, plural } from '@/lib/base/format';
import { CHUNK_BYTES, CHUNK_HEADER_BYTES, ChunkField, isLikiVersion, layoutOf, NEWEST_VERSION } from './layout';
import type { Records } from './records';

/** Regroups a stream into ki.bin's chunks, aligned for word access. Only those that straddle two pieces are copied. */
async function forEachChunk(member: Member, visit: (chunk: Uint8Array) => void): Promise<void> {
  const carry = Buffer.allocUnsafeSlow(CHUNK_BYTES);
  let carried = 0;
  for await (const piece of member.chunks()) {
    for (let at = 0; at < piece.length;) {
      const part = piece.subarray(at, at + CHUNK_BYTES - carried);
      at += part.length;
      if (part.length === CHUNK_BYTES && part.byteOffset % 4 === 0) {
        visit(part);
        continue;
      }
      carry.set(part, carried);
      carried = (carried + part.length) % CHUNK_BYTES;
      if (carried === 0) visit(carry);
    }
  }
  if (carried > 0) visit(carry.subarray(0, carried));
}

/** Reads one ki.bin into `records`, and returns warnings. Damage costs only the rest of the chunk it is in. */
export async function readTraceFile(member: Member, records: Records): Promise<string[]> {
  const damagedOffsets: number[] = [];
  let size = 0;
  let latestTime = 0;
  let highestVersion = 0;
  let isCut = false;
  let lastSoundOffset = -1;

  await forEachChunk(member, (chunk) => {
    const offset = size;
    size += chunk.length;
    if (chunk.length < CHUNK_HEADER_BYTES) {
      isCut = chunk.some((byte) => byte !== 0);
      return;
    }
    const words = new Int32Array(chunk.buffer, chunk.byteOffset, chunk.length >> 2);
    const length = words[ChunkField.LENGTH] >>> 0;
    const version = words[ChunkField.VERSION];
    if (length === 0) return;
    if (length > CHUNK_BYTES - CHUNK_HEADER_BYTES || !isLikiVersion(version)) return void damagedOffsets.push(offset);

    const time = (words[ChunkField.TIME + 1] >>> 0) * 2 ** 32 + (words[ChunkField.TIME] >>> 0);
    // A chunk from the past may be an old buffer written out again.
    if (time < latestTime) records.sequences.settle();
    latestTime = time;
    highestVersion = Math.max(highestVersion, version);
    isCut = CHUNK_HEADER_BYTES + length > chunk.length;
    const end = Math.min(words.length, (CHUNK_HEADER_BYTES + length) >> 2);
    if (records.read(words, CHUNK_HEADER_BYTES / 4, end, layoutOf(version))) lastSoundOffset = offset;
    else if (!isCut) damagedOffsets.push(offset);
  });
  if (isCut || member.wasCut() || damagedOffsets.at(-1)! > lastSoundOffset) records.noteBreak();
  records.sequences.settle();

  const warnings: string[] = [];
  if (damagedOffsets.length > 0) {
    warnings.push(
      `${member.name}: ${plural(damagedOffsets.length, 'damaged chunk')}, the first at byte ${damagedOffsets[0]}. ` +
        'Records after the damage in such a chunk are left out.',
    );
  }
  if (isCut && !member.wasCut()) {
    warnings.push(`${member.name} is cut short at ${formatBytes(size)}. Only what came before that was read.`);
  }
  if (highestVersion > NEWEST_VERSION) {
    warnings.push(`The trace has version ${highestVersion}, newer than any known. It was read as ${NEWEST_VERSION}.`);
  }
  return warnings;
}
