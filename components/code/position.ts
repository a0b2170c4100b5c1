import type { Disassembly, InstructionRow } from '@/lib/views/code/disassembly';

/** A line of source. */
export interface Position {
  file: string;
  line: number;
}

/** The lines that an instruction comes from: the innermost, and then those of the inlined calls that lead to it. */
export function positionsOf({ files, ways }: Disassembly, { file, line, way }: InstructionRow): Position[] {
  const all = [{ file: files[file] ?? null, line }, ...ways[way].toReversed()];
  return all.flatMap((position) => (position.file === null ? [] : { file: position.file, line: position.line }));
}

export function isSamePosition(a: Position | null, b: Position | null): boolean {
  return !!a && a.file === b?.file && a.line === b.line;
}
