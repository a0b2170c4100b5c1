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
  kept: KeptMember[];
  owners: FileOwners;
  damage: Damage[];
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
  return new InputError(`${what.join(' ')}\nTickscope reads ${needed}.`);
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

  const owners = new FileOwners(
    tracePaths,
    kept.map(({ path }) => path),
  );
  const companionsOf = (capturePath: string): Companion[] =>
    keptFor(capturePath, kept, owners).map(({ member }) => ({ ...member, name: owners.plainName(member.name) }));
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
  return { captures, kept, owners, damage: [...damage, ...notes, ...unusable], isDamaged: damage.length > 0 };
}

/** Those in the capture's own folder come first. */
function keptFor(
  capturePath: string,
  kept: KeptMember[],
  owners: FileOwners,
): { member: KeptMember; isOwn: boolean }[] {
  return kept
    .map((member) => ({ member, relation: owners.relation(member.path, capturePath) }))
    .flatMap(({ member, relation }) => (relation ? [{ member, isOwn: relation === 'own' }] : []))
    .sort((a, b) => Number(b.isOwn) - Number(a.isOwn));
}

function assemble({ profile, path }: Capture, pass: Pass, keepTexts: boolean): CaptureWithFiles {
  const members = keptFor(path, pass.kept, pass.owners);
  const folder = folderOf(path);
  const concerns = (damaged: string, capturePath: string): boolean => `${capturePath}/`.startsWith(`${damaged}/`);
  // Damage that lies in another capture's archive is that one's to tell; damage that is nobody's is everybody's.
  const damage = pass.damage.filter(
    (item) => concerns(item.path, path) || !pass.captures.some((other) => concerns(item.path, other.path)),
  );
  profile.warnings.unshift(...damage.map(({ message }) => message));
  return {
    profile,
    symbolFiles: members.flatMap(({ member: { symbolFile }, isOwn }) =>
      symbolFile ? [{ ...symbolFile, origin: isOwn ? ('capture' as const) : ('attached' as const) }] : [],
    ),
    texts: members
      .filter(({ member }) => keepTexts && member.isText)
      .map(({ member, isOwn }) => ({ path: member.path.slice(isOwn ? folder.length : 0), source: member.source })),
  };
}

function nameApart(captures: Capture[]): void {
  const taken = new Set<string>();
  for (const { profile } of captures) {
    const { name } = profile;
    for (let copy = 2; taken.has(profile.name); copy++) profile.name = `${name}~${copy}`;
    taken.add(profile.name);
  }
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
