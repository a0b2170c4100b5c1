import { formatBytes, formatList } from '@/lib/base/format';
import { LARGEST_SOURCE, type SymbolFile } from '@/lib/profile/symbol-file';
import { judgeSource, type NoSource, type SourceText, type WantedSource } from './source-text';

/** A tree can have thousands of files of one name, such as `mod.rs`. Only the likeliest are read. */
const MOST_CANDIDATES = 50;

/** From the file's name outwards. Debug information that was made on Windows has backslashes. */
const partsOf = (path: string): string[] => path.split(/[\\/]+/).reverse();

function sharedParts(a: string, b: string): number {
  const [first, second] = [partsOf(a), partsOf(b)];
  const differs = first.findIndex((part, index) => part !== second[index]);
  return differs < 0 ? first.length : differs;
}

function judge(wanted: WantedSource, { name, source }: SymbolFile): SourceText | NoSource {
  if (source.size > LARGEST_SOURCE) return { missing: `${name} is larger than ${formatBytes(LARGEST_SOURCE)}.` };
  return judgeSource(wanted, name, source.read(0, source.size));
}

/** The supplied source files. It reads nothing else: a path in debug information is whatever its author wrote. */
export class SourceCatalog {
  private readonly byName = new Map<string, SymbolFile[]>();

  /** `knownPaths` are all those that the report's debug information refers to. */
  constructor(
    files: SymbolFile[],
    private readonly knownPaths: string[],
  ) {
    // Of two with one path, the later replaces the earlier, unless a checksum asks for that one.
    for (const file of files.filter(({ kind }) => kind === 'source').reverse()) {
      const [name] = partsOf(file.name);
      if (!this.byName.get(name)?.push(file)) this.byName.set(name, [file]);
    }
  }

  find(wanted: WantedSource): SourceText | NoSource {
    const [name] = partsOf(wanted.path);
    const ranked = (this.byName.get(name) ?? [])
      .map((file) => ({ file, shared: sharedParts(file.name, wanted.path), depth: partsOf(file.name).length }))
      .sort((a, b) => b.shared - a.shared || a.depth - b.depth)
      .slice(0, MOST_CANDIDATES);
    if (ranked.length === 0) return { missing: `${name} has not been supplied.` };
    if (wanted.md5) {
      for (const { file } of ranked) {
        const text = judge(wanted, file);
        if ('lines' in text) return text;
      }
      return judge(wanted, ranked[0].file);
    }

    const namesakes = this.knownPaths.filter((path) => path.endsWith(name));
    const free = ranked.filter(({ file, shared }) => namesakes.every((path) => sharedParts(file.name, path) <= shared));
    const best = free.at(0);
    if (!best) return { missing: `${ranked[0].file.name} is another file of this name.` };
    const text = judge(wanted, best.file);
    const rivals = free.filter(({ file, shared, depth }) => {
      if (shared !== best.shared || depth !== best.depth || file.name === best.file.name) return false;
      const other = judge(wanted, file);
      return 'lines' in other && (!('lines' in text) || other.lines.join('\n') !== text.lines.join('\n'));
    });
    if (rivals.length === 0) return text;
    const names = formatList([best, ...rivals].map(({ file }) => file.name));
    return { missing: `${names} fit equally well. Supply the right one alone.` };
  }
}
