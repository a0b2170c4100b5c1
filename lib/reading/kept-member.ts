import type { Member } from '@/lib/archive/member';
import type { Spool } from '@/lib/archive/spool';
import { asBuffer, sliceSource, type ByteSource } from '@/lib/base/byte-source';
import { formatBytes } from '@/lib/base/format';
import { folderOf } from '@/lib/formats/tags';
import type { SymbolFile, SymbolFileKind } from '@/lib/profile/symbol-file';
import { classifySymbolFile } from '@/lib/symbols/classify';
import { hasSourceName, isBesideSource } from '@/lib/symbols/source/source-names';

/** A member that is no trace, kept for what it may say about one. */
export interface KeptMember {
  path: string;
  name: string;
  isText: boolean;
  source: ByteSource;
  /** Its origin is settled once its capture is known. */
  symbolFile: SymbolFile | null;
}

/** Of a log that holds no symbols, only this much is kept to be read. */
const LONGEST_TEXT = 64 * 2 ** 20;

async function* shortened(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let left = LONGEST_TEXT;
  for await (const chunk of chunks) {
    yield chunk.subarray(0, left);
    left -= chunk.length;
    if (left >= 0) continue;
    return yield Buffer.from(
      `\n[Only the first ${formatBytes(LONGEST_TEXT)} are shown. The rest is in the original.]\n`,
    );
  }
}

/** Half a line would be a path or name that is plausible and wrong. */
function withoutLastPartialLine(source: ByteSource): ByteSource {
  const tailStart = Math.max(0, source.size - 2 ** 16);
  return sliceSource(source, 0, tailStart + asBuffer(source.read(tailStart, 2 ** 16)).lastIndexOf('\n') + 1);
}

export function symbolKindOf(member: Member): SymbolFileKind | null {
  const path = folderOf(member.path) + member.name;
  return classifySymbolFile(path, member.head) ?? (hasSourceName(path) && couldBeSource(member) ? 'source' : null);
}

/** In what was given as source, any text is taken, whatever its language. */
export function sourceKindOf(member: Member): 'source' | null {
  return couldBeSource(member) ? 'source' : null;
}

function couldBeSource({ path, head }: Member): boolean {
  return !head.includes(0) && !isBesideSource(path);
}

export async function keepMember(
  member: Member,
  kind: SymbolFileKind | null,
  spool: Spool,
  warn: (message: string) => void,
): Promise<KeptMember> {
  const { path, name, isText } = member;
  let source = kind ? await member.seekable() : await spool.keep(shortened(member.chunks()));
  if (isText && member.wasCut()) source = withoutLastPartialLine(source);
  // A kernel symbol ends at the next one, so with some missing, their addresses would take their neighbours' names.
  const isUnsafe = kind === 'kallsyms' && member.wasCut();
  if (isUnsafe) warn(`${name} is incomplete, and would give wrong names. It was left out.`);
  const symbolFile =
    kind && !isUnsafe ? { kind, name: folderOf(path) + name, origin: 'attached' as const, source } : null;
  return { path, name, isText, source, symbolFile };
}
