import { baseName } from '@/lib/base/format';

import type { NameMarks } from './marks';
import type { Profile, SpaceName } from './profile';
import type { Reason, Remedy } from './reasons';
import { resourceLabel } from './resources';

export const UNKNOWN = 'UNKNOWN';

/** A capture with symbols applied: all that views and exports read. */
export interface Report {
  /**
   * The normalised profile: timer frames dropped, states settled, saved stacks unwound, mappings filled in.
   * Every sample has a stack whose leaf is on its own side; where none was recorded, that leaf is a `no-stack` frame.
   */
  profile: Profile;
  names: Names;
  /** Only ever a shortcut, for a large stored report. Its contents are the business of lib/query. */
  queryIndex?: { version: number };
}

export interface Names {
  /** Columns with a row for each of `profile.frames`. */
  frames: {
    /** Index into `functions`. For inlined code, the function it was inlined into. */
    func: Int32Array;
    /** The innermost call inlined at this address: an index into `inlinedCalls`, or NONE. */
    inlinedCall: Int32Array;
    /** The innermost source position: an index into `sourceFiles` or NONE, and a line or 0. */
    file: Int32Array;
    line: Int32Array;
  };
  functions: NamedFunction[];
  inlinedCalls: InlinedCall[];
  sourceFiles: string[];
  objects: CodeObject[];
  /** The locks that a data symbol names. Not in format version 1. */
  locks?: NamedLock[];
  repairs: Repairs;
  /** About symbols and repairs. Those about reading the input are in `profile.warnings`. */
  warnings: string[];
}

/** One for each (space, object, name). Frames without a name share one for each (space, object, reason, code). */
export interface NamedFunction extends NameMarks {
  /** Demangled, or UNKNOWN. */
  name: string;
  /** Only where it differs from `name`. */
  mangledName?: string;
  space: SpaceName;
  /** Index into `objects`, or NONE. */
  object: number;
  /** Present exactly when the frames have no name. */
  unknown?: { reason: Reason; remedy: Remedy };
  /** For a function whose bounds are known and whose name is not. One without them is listed before it. */
  code?: UnnamedCode;
  /** The mapping was deduced from its neighbours, as when text is moved to huge pages. */
  inferred?: boolean;
}

export interface NamedLock extends NameMarks {
  /** Index into `profile.resources`. */
  resource: number;
  /** Such as `journal_lock`, or `pool+0x28` for a member of a structure. */
  name: string;
}

/** A function of a stripped file, by its addresses as linked. */
export interface UnnamedCode {
  start: number;
  end: number;
  /** Tells the file that gave the bounds from other builds: its build id, or else its checksum. */
  build: string;
  /** That file could not be proved to be the one that was there at the time. */
  unverified: boolean;
}

export interface InlinedCall {
  /** The inlined function: an index into `functions`. */
  func: number;
  /** The inlined call that this one sits in, or NONE when it sits directly in the frame's function. */
  parent: number;
  /** Where it was called from: an index into `sourceFiles` or NONE, and a line or 0. */
  callFile: number;
  callLine: number;
}

export type ObjectKind = 'kernel' | 'module' | 'file' | 'vdso' | 'jit' | 'gpu';

/** How a symbol file was tied to an object. `path` proves nothing, so its names are unverified. */
export type MatchKind = 'capture' | 'build-id' | 'debuglink' | 'same-boot' | 'process-id' | 'path' | 'upstream';

/** A binary, library, kernel, module or JIT region that frames fall in. */
export interface CodeObject {
  kind: ObjectKind;
  /** The mapped path without " (deleted)", `vmlinux`, a module's name or `[vdso]`. Null for JIT code. */
  path: string | null;
  deleted?: boolean;
  /** The path is of another mount namespace than the host's. */
  isForeign?: boolean;
  device?: string;
  inode?: string;
  buildId?: string;
  /** Indexes into `profile.processes`. */
  processes: number[];
  /** Each file that was tried for it. Its names come from those that are `used`. */
  candidates: Candidate[];
}

export interface Candidate {
  /** The symbol file's name. */
  file: string;
  status: 'used' | 'superseded' | 'refused';
  match: MatchKind | null;
  /** What it supplied, such as ".symtab, DWARF", or why it was not used. */
  detail: string;
}

/** What normalising found wrong with the collector's stacks, in samples. */
export interface Repairs {
  /** Stacks that began in the collector's own timer. */
  timerFrames: number;
  /** Of those, the ones logged as SYS that had interrupted user code. */
  movedToUser: number;
  /** Samples with no frame on their own side. */
  lostLeaves: number;
  /** Ticks whose timer was put off, as to ksoftirqd, and so interrupted nothing. Not in format version 1. */
  putOffTicks?: number;
  /** Kernel samples whose leaf is a caller, because the collector drops too many frames. Not in format version 1. */
  cutLeaves?: number;
}

/** "libsqlite3.so+0x94430". */
export function placeOfCode(object: string | null | undefined, { start }: Pick<UnnamedCode, 'start'>): string {
  return `${baseName(object ?? '')}+0x${start.toString(16)}`;
}

export function objectPathOf(names: Names, func: NamedFunction): string | null {
  return names.objects[func.object]?.path ?? null;
}

/** A path, a peer, or a lock's name or address, with any marks of that name. */
export function nameOfResource({ profile, names }: Report, resource: number): NameMarks & { name: string } {
  const lock = names.locks?.find((each) => each.resource === resource);
  if (!lock) return { name: resourceLabel(profile.resources[resource]) };
  return { name: lock.name, unverified: lock.unverified, doubt: lock.doubt };
}

export function warningsOf(report: Report): string[] {
  return [...report.profile.warnings, ...report.names.warnings];
}
