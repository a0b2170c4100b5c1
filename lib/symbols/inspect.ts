import { UsageError } from '@/lib/base/errors';
import { formatAddress } from '@/lib/base/format';
import {
  frameAddress,
  FrameFlag,
  NONE,
  Space,
  SPACE_NAMES,
  type AddressSpace,
  type Profile,
  type SpaceName,
} from '@/lib/profile/profile';
import { joinMarks, type NameMarks } from '@/lib/profile/marks';
import { REASON_MEANINGS, type Reason, type Remedy } from '@/lib/profile/reasons';
import type { CodeObject, Report } from '@/lib/profile/report';
import { StackBuilder } from '@/lib/profile/stack-builder';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { demangle } from './demangle';
import { FrameResolver } from './frame-resolver';
import { locateGpuAddress } from './gpu/locate';
import { describeCall, type DescribedCall } from './layouts/describe-call';
import { doubtAbout, type Grounds } from './proof';
import { remedyFor } from './remedies';
import type { Named, ResolvedFrame, Unknown } from './resolved-frame';

export type AddressQuery =
  | { frame: number }
  /**
   * `address` is hex, with or without `0x`; for GPU code also `+OFFSET` or `KERNEL+OFFSET`.
   * Without `pid`, a user address is of the first process that maps it or has a frame there, or else of none.
   */
  | { space: SpaceName; address: string; pid?: number; returnAddress?: boolean };

export type InspectionStep = 'address' | 'process' | 'mapping' | 'file' | 'symbol';

/** Each step from an address to its name, as plain JSON. Addresses are hex; a step that was not reached is null. */
export interface Inspection {
  space: SpaceName;
  /** Null where the input gave only a name. */
  address: string | null;
  /** A return address is looked up minus one, and the steps below are of that byte. */
  returnAddress: boolean;
  process: { pid: number | null; name: string } | null;
  mapping: { start: string; end: string; offset: string | null; path: string; deleted: boolean } | null;
  /** Where replay gave the mapping: the calls that it rests on, and the process whose maps were used, if any. */
  basis: { calls: DescribedCall[]; mapsOfPid: number | null } | null;
  object: { kind: CodeObject['kind']; path: string | null; buildId: string | null } | null;
  fileOffset: string | null;
  elfAddress: string | null;
  /** For GPU code: the same address, relative to its kernel. */
  inKernel: { kernel: string; offset: string } | null;
  symbol:
    | (NameMarks & {
        name: string;
        mangledName: string | null;
        offset: string | null;
        /** The symbol file and its table; null where the input itself gave the name. */
        file: string | null;
        table: string | null;
        unverified: boolean;
        inferred: boolean;
      })
    | null;
  /** The innermost position. */
  source: { file: string | null; line: number } | null;
  /** Outermost first, each with the place that it is called from. */
  inlined: { name: string; callFile: string | null; callLine: number }[];
  stopped: { step: InspectionStep; reason: Reason; meaning: string; remedy: Remedy } | null;
}

const STOPS_AT: Record<Reason, InspectionStep> = {
  'no-stack': 'address',
  'no-kallsyms': 'file',
  'kallsyms-hidden': 'file',
  'not-in-kallsyms': 'symbol',
  'no-maps': 'process',
  'process-exited': 'process',
  unmapped: 'mapping',
  vdso: 'file',
  jit: 'file',
  'symbols-mismatch': 'file',
  'deleted-file': 'file',
  'no-symbols': 'file',
  'symbol-gap': 'symbol',
  'unresolved-upstream': 'address',
};

/** For an address that someone typed, where the usual remedy would ask for what the report has, or blame a stack. */
const NOT_A_FRAME: Partial<Record<Reason, string>> = {
  'not-in-kallsyms':
    'No sample has this address, and the kernel symbols at hand show no code there. It is data or unused memory, unless it is of a module or BPF program that they lack.',
  unmapped:
    'No frame has this address, and no known mapping of this process holds it. Check the address, its space and the pid.',
};
const IN_NO_PROCESS = 'No process whose maps the report has had code at this address. Check the address and its space.';

type FrameTables = Pick<Profile, 'frames' | 'labels'>;

/** Follows one address through the resolver. Without `files`, a frame of the report still gives all that the report knows. */
export function inspectAddress(report: Report, files: SymbolFile[], query: AddressQuery): Inspection {
  const { profile } = report;
  const resolver = new FrameResolver(profile, files);
  const { tables, frame } =
    'frame' in query
      ? ownFrame(profile, query.frame)
      : query.space === 'gpu'
        ? locateGpuAddress(profile, resolver.gpu, query.address, query.returnAddress)
        : frameFor(profile, query);
  const steps = resolver.resolve(tables, frame);
  const resolved = tables === profile ? withReportsNames(report, frame, steps) : steps;

  const { flags, space, addressSpace } = tables.frames;
  const { process: processIndex, basis } = (profile.addressSpaces[addressSpace[frame]] ?? {}) as Partial<AddressSpace>;
  const process = processIndex === undefined ? undefined : profile.processes[processIndex];
  const { object, mapping, place } = resolved;
  const hex = (value: number | bigint | undefined): string | null =>
    value === undefined ? null : formatAddress(value);
  const stoppedAt = (unknown: Unknown): Inspection['stopped'] => {
    const isInNoProcess = tables !== profile && space[frame] === Space.USER && !process && hasMappings(profile);
    const reason = isInNoProcess ? 'unmapped' : unknown.reason;
    const summary = isInNoProcess ? IN_NO_PROCESS : tables !== profile && NOT_A_FRAME[reason];
    const remedy = summary ? { summary, commands: [] } : unknown.remedy;
    const seen = object ? { ...object, processes: processIndex === undefined ? [] : [processIndex] } : undefined;
    const meaning = REASON_MEANINGS[reason];
    return { step: STOPS_AT[reason], reason, meaning, remedy: remedy ?? remedyFor(reason, seen, profile) };
  };
  return {
    space: SPACE_NAMES[space[frame]],
    address: flags[frame] & FrameFlag.NO_ADDRESS ? null : formatAddress(frameAddress(tables.frames, frame)),
    returnAddress: (flags[frame] & FrameFlag.RETURN_ADDRESS) !== 0,
    process: process ? { pid: process.pid, name: process.name } : null,
    mapping: mapping
      ? {
          start: formatAddress(mapping.start),
          end: formatAddress(mapping.end),
          offset: mapping.bounds ? null : formatAddress(mapping.offset),
          path: mapping.path,
          deleted: !!mapping.deleted,
        }
      : null,
    basis: basis
      ? { calls: basis.calls.map((call) => describeCall(profile, call)), mapsOfPid: basis.mapsOfPid ?? null }
      : null,
    object: object && { kind: object.kind, path: object.path, buildId: object.buildId ?? null },
    fileOffset: hex(resolved.fileOffset),
    elfAddress: hex(resolved.elfAddress),
    inKernel: steps.inKernel
      ? { kernel: demangle(steps.inKernel.name), offset: formatAddress(steps.inKernel.offset) }
      : null,
    symbol: resolved.status === 'named' ? describeSymbol(resolved) : null,
    source: place && (place.file !== null || place.line > 0) ? { file: place.file, line: place.line } : null,
    inlined: place?.inlined.map((call) => ({ ...call, name: demangle(call.name) })) ?? [],
    stopped: resolved.status === 'unknown' ? stoppedAt(resolved) : null,
  };
}

function describeSymbol(named: Named): Inspection['symbol'] {
  const { name: symbol, otherNames, offset, symbolSource, grounds, inferred } = named;
  const name = demangle(symbol);
  const doubt = doubtAbout(grounds) ?? undefined;
  return {
    name,
    mangledName: name === symbol ? null : symbol,
    offset: offset === undefined ? null : formatAddress(offset),
    file: symbolSource?.file ?? null,
    table: symbolSource?.table ?? null,
    ...joinMarks({ unverified: !!doubt, doubt, otherNames: otherNames?.map((other) => demangle(other)) }),
    inferred: !!inferred,
  };
}

function ownFrame(profile: Profile, frame: number): { tables: FrameTables; frame: number } {
  if (!Number.isInteger(frame) || frame < 0 || frame >= profile.frames.length) {
    throw new UsageError(`The report has no frame ${frame}.`);
  }
  return { tables: profile, frame };
}

/** The report's own frame for the address if it has one, and else a table that holds only a new one. */
function frameFor(
  profile: Profile,
  query: Exclude<AddressQuery, { frame: number }>,
): { tables: FrameTables; frame: number } {
  const [, digits] = /^(?:0x)?0*([0-9a-f]{1,16})$/i.exec(query.address.trim()) ?? [];
  if (!digits)
    throw new UsageError(`"${query.address}" is not an address. Give up to 16 hex digits, such as 0x55d0c0de1234.`);
  const address = BigInt(`0x${digits}`);
  const space = SPACE_NAMES.indexOf(query.space);
  const flags = query.returnAddress ? FrameFlag.RETURN_ADDRESS : 0;
  const addressSpace = space === Space.USER ? addressSpaceFor(profile, address, query.pid) : NONE;

  const { frames } = profile;
  const low = Number(address & 0xffffffffn);
  for (let frame = frames.addressLow.indexOf(low); frame >= 0; frame = frames.addressLow.indexOf(low, frame + 1)) {
    const inSpace =
      frames.space[frame] === space && (space !== Space.USER || frames.addressSpace[frame] === addressSpace);
    if (inSpace && frames.flags[frame] === flags && frameAddress(frames, frame) === address)
      return { tables: profile, frame };
  }
  const builder = new StackBuilder();
  return { frame: builder.frameAt(address, builder.context(space, flags, addressSpace)), tables: builder.finish() };
}

function hasMappings({ addressSpaces }: Profile): boolean {
  return addressSpaces.some(({ mappings }) => mappings);
}

function addressSpaceFor(
  { addressSpaces, processes, frames }: Profile,
  address: bigint,
  pid: number | undefined,
): number {
  const spaces = [...addressSpaces.keys()].filter((space) => {
    return pid === undefined || processes[addressSpaces[space].process].pid === pid;
  });
  if (spaces.length === 0 && pid !== undefined)
    throw new UsageError(`The report has no user frames of process ${pid}.`);
  // Where several things were at the address in turn, the newest space is likeliest to hold the last.
  const holding = (pid === undefined ? spaces : spaces.toReversed()).find((space) => {
    return addressSpaces[space].mappings?.some(
      ({ start, end, executable }) => executable && address >= start && address < end,
    );
  });
  if (holding !== undefined) return holding;
  const candidates = new Set(spaces);
  const low = Number(address & 0xffffffffn);
  const sampled = frames.addressSpace.find(
    (space, frame) =>
      frames.addressLow[frame] === low && candidates.has(space) && frameAddress(frames, frame) === address,
  );
  if (sampled !== undefined) return sampled;
  const isOneProcess = new Set(spaces.map((space) => addressSpaces[space].process)).size === 1;
  if (pid === undefined && !isOneProcess) return NONE;
  return spaces.find((space) => addressSpaces[space].mappings) ?? spaces[0];
}

/** What the report shows for a frame is the last word; resolving it again only adds the steps between. */
function withReportsNames({ names }: Report, frame: number, steps: ResolvedFrame): ResolvedFrame {
  const { name, mangledName, otherNames, object, unknown, unverified, doubt, inferred } =
    names.functions[names.frames.func[frame]];
  const inlined: Inspection['inlined'] = [];
  for (let at = names.frames.inlinedCall[frame]; at !== NONE; at = names.inlinedCalls[at].parent) {
    const { func, callFile, callLine } = names.inlinedCalls[at];
    inlined.unshift({ name: names.functions[func].name, callFile: names.sourceFiles[callFile] ?? null, callLine });
  }
  const place = { file: names.sourceFiles[names.frames.file[frame]] ?? null, line: names.frames.line[frame], inlined };
  const { mapping, fileOffset, elfAddress } = steps;
  const known = { object: names.objects[object] ?? null, mapping, fileOffset, elfAddress };
  if (unknown) return { status: 'unknown', ...known, ...unknown, place };
  const symbol = steps.status === 'named' && demangle(steps.name) === name ? steps : { name: mangledName ?? name };
  const file = unverified ? (doubt ?? 'likely-file') : 'same-build';
  const grounds: Grounds = { file, mapping: 'recorded', symbol: 'covers' };
  return { ...symbol, ...known, status: 'named', otherNames, place, grounds, inferred };
}
