import { asBuffer } from '@/lib/base/byte-source';
import { UnreadLines } from '@/lib/base/lines';
import type { Mapping } from '@/lib/profile/profile';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { HEX_VALUE, NEWLINE, RETURN } from './data-lines';
import { isPreamble, MAPS_LINE, SMAPS_DETAIL } from './line-shapes';

/** A run of mapping lines. */
interface Block {
  start: number;
  end: number;
  firstLine: number;
}

const DASH = 45;
const DELETED = ' (deleted)';
/** As runki, `tail` or a shell prompt puts it above a process's mappings, or as an error puts it in their place. */
const NAMES_PROCESS = /(?:^|[\s'"‘])\/proc\/([^/\s]+)\/(?:task\/\d+\/)?s?maps\b/;
const PID_IN_FILE_NAME = /(?:^|[/_.-])(\d+)[/_.-]s?maps(?:\.txt)?$|s?maps[_.-](\d+)(?:\.txt)?$/;

export function splitDeleted(path: string): { path: string; deleted: boolean } {
  return path.endsWith(DELETED) ? { path: path.slice(0, -DELETED.length), deleted: true } : { path, deleted: false };
}

/** One or many /proc/PID/maps. It is indexed at once, and a process's lines are parsed when they are asked for. */
export class MapsFile {
  private readonly bytes: Buffer;
  private readonly unread: UnreadLines;
  /** Under null are the mappings that stand under no process id. */
  private readonly blocks = new Map<number | null, Block[]>();
  private readonly parsed = { whole: new Map<number | null, Mapping[]>(), code: new Map<number | null, Mapping[]>() };
  private readonly unreadAt = new Set<number>();

  constructor(file: SymbolFile) {
    this.bytes = asBuffer(file.source.read(0, file.source.size));
    this.unread = new UnreadLines(file.name);
    const [, before, after] = PID_IN_FILE_NAME.exec(file.name) ?? [];
    this.index(before || after ? Number(before ?? after) : null);
  }

  get pids(): (number | null)[] {
    return [...this.blocks.keys()];
  }

  get warnings(): string[] {
    return this.unread.warnings();
  }

  /** What matters for naming, sorted: executable mappings, and the other mappings of their files. */
  mappingsOf(pid: number | null): Mapping[] | undefined {
    return this.parse(pid, this.parsed.whole, /[^\r\n]+/g);
  }

  /** Only the executable mappings, which costs a fraction of the whole. */
  codeOf(pid: number | null): Mapping[] | undefined {
    return this.parse(pid, this.parsed.code, /^[ \t]*\S+[ \t]+..x.*/gm);
  }

  /** Whether most processes that both have are mapped elsewhere. Each exec places the vDSO at random. */
  contradicts(other: MapsFile): boolean {
    const shared = this.pids.filter((pid) => pid !== null && this.codeOf(pid)?.length && other.codeOf(pid)?.length);
    const placeOf = (maps: MapsFile, pid: number | null): bigint => {
      const code = maps.codeOf(pid)!;
      return (code.find(({ path }) => path === '[vdso]') ?? code[0]).start;
    };
    return shared.filter((pid) => placeOf(this, pid) !== placeOf(other, pid)).length > shared.length / 2;
  }

  private index(pidOfFile: number | null): void {
    const { bytes } = this;
    const ending = bytes.includes(NEWLINE) ? NEWLINE : RETURN;
    let pid: number | null | undefined = pidOfFile;
    let block: Block | undefined;
    for (let start = 0, line = 1; start < bytes.length; line++) {
      const end = bytes.indexOf(ending, start) + 1 || bytes.length;
      let at = start;
      while (HEX_VALUE[bytes[at]] >= 0) at++;
      const plainly = at - start >= 8 && bytes[at] === DASH;
      const text = plainly ? '' : bytes.toString('utf8', start, end).trim();
      if (plainly || MAPS_LINE.test(text)) {
        if (!block) {
          block = { start, end, firstLine: line };
          if (pid !== undefined) this.blocksOf(pid).push(block);
        }
        block.end = end;
      } else {
        block = undefined;
        const [, subject] = NAMES_PROCESS.exec(text) ?? [];
        if (subject === undefined) {
          if (!isPreamble(text) && !SMAPS_DETAIL.test(text)) this.unread.add(text, line);
        } else if (/^\d+$/.test(subject)) pid = Number(subject);
        // runki also lists /proc/self, which is its own `cat`; a prompt may have `/proc/$PID/maps`.
        else pid = subject.endsWith('self') && !isPreamble(text) ? undefined : pidOfFile;
      }
      start = end;
    }
  }

  private blocksOf(pid: number | null): Block[] {
    if (!this.blocks.has(pid)) this.blocks.set(pid, []);
    return this.blocks.get(pid)!;
  }

  private parse(pid: number | null, cache: Map<number | null, Mapping[]>, lines: RegExp): Mapping[] | undefined {
    const blocks = this.blocks.get(pid);
    if (!blocks || cache.has(pid)) return cache.get(pid);
    const all: Mapping[] = [];
    for (const { start, end, firstLine } of blocks) {
      const text = this.bytes.toString('utf8', start, end);
      for (const { 0: line, index } of text.matchAll(lines)) {
        const mapping = parseMapping(line);
        if (mapping) all.push(mapping);
        else if (!this.unreadAt.has(start + index)) {
          this.unreadAt.add(start + index);
          // Only the first few are shown with their line.
          this.unread.add(line, this.unread.count < 3 ? firstLine + text.slice(0, index).split('\n').length - 1 : 0);
        }
      }
    }
    const codeFiles = new Set(all.filter(({ executable, path }) => executable && path).map(({ path }) => path));
    const kept = all.filter(({ executable, path }) => executable || codeFiles.has(path));
    kept.sort((a, b) => (a.start < b.start ? -1 : a.start > b.start ? 1 : 0));
    // A process that changes its mappings while they are read can list one twice.
    let reached = 0n;
    cache.set(
      pid,
      kept.filter(({ start, end }) => start >= reached && (reached = end) > start),
    );
    return cache.get(pid);
  }
}

function parseMapping(line: string): Mapping | null {
  const fields = MAPS_LINE.exec(line.trim());
  if (!fields) return null;
  const { path, deleted } = splitDeleted(fields[7] ?? '');
  const mapping: Mapping = {
    start: BigInt(`0x${fields[1]}`),
    end: BigInt(`0x${fields[2]}`),
    offset: BigInt(`0x${fields[4]}`),
    executable: fields[3][2] === 'x',
    path,
  };
  if (deleted) mapping.deleted = true;
  if (fields[6] !== '0') [mapping.device, mapping.inode] = [fields[5].toLowerCase(), fields[6]];
  return mapping;
}
