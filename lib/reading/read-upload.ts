import { Spool } from '@/lib/archive/spool';
import { walk, type Damage, type Input } from '@/lib/archive/walk';
import { isZip } from '@/lib/archive/zip';
import { asBuffer, type ByteSource } from '@/lib/base/byte-source';
import { InputError, LimitError } from '@/lib/base/errors';
import { formatList } from '@/lib/base/format';
import type { Capture, Companion } from '@/lib/formats/importer';
import { importers } from '@/lib/formats/importers';
import { isPerfData } from '@/lib/formats/perf-data/header';
import { folderOf, isRunkiText } from '@/lib/formats/tags';
import type { Profile } from '@/lib/profile/profile';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { FileOwners } from './file-owners';
import { Found } from './found';
import { keepMember, symbolKindOf, type KeptMember } from './kept-member';
import { nameApart } from './name-apart';

export type { Input };

export interface CaptureWithFiles {
  profile: Profile;
  symbolFiles: SymbolFile[];
  /** The text members that came with it, by their path from its folder. Empty without `keepTexts`. */
  texts: { path: string; source: ByteSource }[];
}

export interface Upload {
  /** Never empty, and no two have the same name. */
  captures: CaptureWithFiles[];
  /** Whether any of its packing was cut or garbled. */
  isDamaged: boolean;
  /** Frees what the captures' byte sources read from. */
  close(): void;
}

export interface ReadOptions {
  onProgress?(fraction: number): void;
  keepTexts?: boolean;
}

/** What one pass over an upload gathered. */
interface Pass {
  captures: Capture[];
  owners: FileOwners<KeptMember>;
  /** Damage in a capture's archive is that one's to tell; damage that is nobody's is everybody's. */
  damage: (Damage & { isNobodys: boolean })[];
  isDamaged: boolean;
}

function noTraceError(inputs: Input[], found: Found, damage: Damage[]): InputError {
  const name = formatList(inputs.map((input) => input.name));
  const subject = inputs.length === 1 ? name : `The input (${name})`;
  const needed = formatList(
    importers.map(({ description }) => description),
    Infinity,
  );
  // Damage comes first: it may be why there is no trace.
  const what = [...damage.slice(0, 1).map(({ message }) => message), `${subject} ${found.describe(name, 'trace')}.`];
  return new InputError(`${what.join('\n')}\nTickscope reads ${needed}.`);
}

async function readMembers(inputs: Input[], spool: Spool, options: ReadOptions): Promise<Pass> {
  const readers = importers.map((importer) => importer.begin());
  const tracePaths: string[] = [];
  const kept: KeptMember[] = [];
  const unusable: Damage[] = [];
  const notes: Damage[] = [];
  const found = new Found();
  const setAside = (path: string, error: unknown): void => {
    if (!(error instanceof InputError) || error instanceof LimitError) throw error;
    unusable.push({ path, message: error.message });
  };

  const damage = await walk(inputs, {
    spool,
    onProgress: options.onProgress,
    async visit(member) {
      const { path } = member;
      const isKnownCompanion = member.isText && isRunkiText(member.name);
      const reader = isKnownCompanion ? undefined : readers.find((candidate) => candidate.accepts(member));
      if (reader) {
        tracePaths.push(path);
        return reader.read(member).catch((error) => setAside(path, error));
      }
      const kind = symbolKindOf(member);
      found.add(member, kind);
      if (kind || member.isText)
        kept.push(await keepMember(member, kind, spool, (message) => notes.push({ path, message })));
    },
  });

  const owners = new FileOwners(tracePaths, kept);
  const companionsOf = (capturePath: string): Companion[] =>
    owners.filesOf(capturePath).map(({ file }) => ({ ...file, name: owners.plainName(file.name) }));
  const captures = readers.flatMap((reader) => {
    try {
      return reader.finish(companionsOf);
    } catch (error) {
      setAside(inputs[0].name, error);
      return [];
    }
  });
  if (captures.length === 0) {
    const [failure] = unusable;
    if (!failure) throw noTraceError(inputs, found, damage);
    throw new InputError([...damage.slice(0, 1), failure].map(({ message }) => message).join('\n'));
  }
  const told = [...damage, ...notes, ...unusable].map((item) => ({
    ...item,
    isNobodys: !captures.some((capture) => concerns(item, capture)),
  }));
  return { captures, owners, damage: told, isDamaged: damage.length > 0 };
}

/** Whether damage to an archive or file lies on the way to a capture. */
function concerns(damage: Damage, { path }: Capture): boolean {
  return `${path}/`.startsWith(`${damage.path}/`);
}

function assemble(capture: Capture, pass: Pass, keepTexts: boolean): CaptureWithFiles {
  const { profile, path } = capture;
  const members = pass.owners.filesOf(path);
  const folder = folderOf(path);
  const damage = pass.damage.filter((item) => item.isNobodys || concerns(item, capture));
  profile.warnings.unshift(...damage.map(({ message }) => message));
  return {
    profile,
    symbolFiles: members.flatMap(({ file: { symbolFile }, isOwn }) =>
      symbolFile ? [{ ...symbolFile, origin: isOwn ? ('capture' as const) : ('attached' as const) }] : [],
    ),
    texts: members
      .filter(({ file }) => keepTexts && file.isText)
      .map(({ file, isOwn }) => ({ path: file.path.slice(isOwn ? folder.length : 0), source: file.source })),
  };
}

/** Whether a file that begins so is read by offset, so that a stream of it could only be copied. */
export function needsSeeking(start: ByteSource): boolean {
  const head = asBuffer(start.read(0, Math.min(start.size, 512)));
  return isZip(head) || isPerfData(head);
}

/** Reads every capture in the inputs, in one pass. Throws InputError if there is none. */
export async function readUpload(inputs: Input[], options: ReadOptions = {}): Promise<Upload> {
  const spool = new Spool();
  try {
    const pass = await readMembers(inputs, spool, options);
    // A debugger's log beside a recording is the lesser of the two.
    pass.captures.sort((a, b) => Number(a.profile.debugger !== null) - Number(b.profile.debugger !== null));
    nameApart(pass.captures);
    const captures = pass.captures.map((capture) => assemble(capture, pass, options.keepTexts ?? false));
    return { captures, isDamaged: pass.isDamaged, close: () => spool.close() };
  } catch (error) {
    spool.close();
    throw error;
  }
}
