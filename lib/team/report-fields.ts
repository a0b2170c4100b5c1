// What each field of a report may give away. Prose (warnings, remedies, comments, lines of a log) can quote anything,
// so any redaction at all removes it.
import type { Backtrace, DebuggerLog } from '@/lib/profile/debugger';
import { mapTables, type EventTables } from '@/lib/profile/event-kinds';
import { MEMORY_LEVELS, PRECISIONS, type GpuRun } from '@/lib/profile/gpu';
import { FrameFlag, type HostFacts, type Mapping, type Profile } from '@/lib/profile/profile';
import { isReason, REASON_MEANINGS } from '@/lib/profile/reasons';
import type { Names, Report } from '@/lib/profile/report';
import type { Resource, Socket } from '@/lib/profile/resources';
import { redacted, redactedTable, type Fields, type Rule } from './disclosure';
import type { Masker } from './masker';
import type { Redaction } from './redactions';

const harmless = 'harmless';
const removed = (): undefined => undefined;
const blank = (): string => '';
const none = (): never[] => [];
/** Text that an importer took from a fixed set, or checked against a pattern. */
const checked = (text: string): string => text;
const fact = (text: string, mask: Masker): string => mask.fact(text);
const path = (text: string, mask: Masker): string => mask.path(text);
const taskName = (text: string, mask: Masker): string => mask.taskName(text);

function hiddenBy(...redactions: Redaction[]) {
  return <Value>(value: Value, mask: Masker): Value | undefined => mask.unless(redactions, value);
}

/** A build id finds the binary, and so its path, its functions and where they lie. */
const buildId = hiddenBy('paths', 'functions', 'addresses');
const addressHalves: Rule<Uint32Array> = (column, mask) =>
  mask.hides('addresses') ? new Uint32Array(column.length) : column;
/** A container's id is also its host name. */
const containerText: Rule<string> = (text, mask) =>
  mask.hides('commands', 'host') ? mask.alias('container', text) : mask.fact(text);

const HOST: Fields<HostFacts> = {
  hostname: hiddenBy('host'),
  kernelRelease: fact,
  // Both can name the machine and the account that built or booted the kernel.
  kernelVersion: (text, mask) => mask.unless(['host', 'commands'], mask.fact(text)),
  kernelCommandLine: (text, mask) => mask.unless(['host'], mask.commandLine(text)),
  architecture: fact,
  distribution: { id: fact, version: fact, name: fact },
  cpuModel: fact,
  cpuCount: harmless,
  numaNodes: { node: harmless, cpus: harmless },
  clockSource: fact,
};

const MAPPING: Fields<Mapping> = {
  isForeign: harmless,
  bounds: (bounds) => (bounds === 'as-linked' ? bounds : { relroBytes: bounds.relroBytes }),
  ...allHarmless('start', 'end', 'offset', 'executable', 'deleted', 'startsAtText', 'buildIdFrom', 'firstMappedNs'),
  path,
  device: removed,
  inode: removed,
  buildId,
};

/** That of a Unix socket is a path. */
const socketAddress: Rule<string | null, Socket> = (text, mask, { protocol }) =>
  protocol === 'unix' && !mask.hides('host') ? mask.path(text) : mask.peer(text);

const RESOURCES: { [Kind in Resource['kind']]: Fields<Extract<Resource, { kind: Kind }>> } = {
  file: { kind: harmless, path, passedPath: path },
  socket: { kind: harmless, protocol: harmless, local: socketAddress, remote: socketAddress },
  special: { kind: harmless, what: fact },
  unnamed: allHarmless('kind', 'descriptor', 'reason'),
  lock: { kind: harmless, process: harmless, address: (address, mask) => mask.unless(['addresses'], address) ?? null },
};

const GPU: Fields<GpuRun> = {
  ...allHarmless('tool', 'durations', 'hasKernelTable'),
  system: {
    ...allHarmless('computeUnits', 'waveSize', 'ldsBanks', 'clockMHz', 'memoryBandwidth'),
    model: fact,
    architecture: fact,
    rocmVersion: fact,
  },
  // Their names are in the frames.
  kernels: {
    frame: harmless,
    transfer: harmless,
    summary: allHarmless('calls', 'totalNs', 'medianNs', 'minNs', 'maxNs'),
  },
  dispatches: allHarmless('length', 'kernel', 'launch', 'queue', 'startNs', 'durationNs'),
  launches: {
    ...allHarmless('grid', 'group', 'waveSize', 'sharedBytes', 'scratchBytes'),
    ...allHarmless('vectorRegisters', 'accumulationRegisters', 'scalarRegisters'),
  },
  queues: { device: fact, queue: fact },
  counters: { name: fact, values: harmless },
  ceilings: { device: fact, bandwidth: allHarmless(...MEMORY_LEVELS), compute: allHarmless(...PRECISIONS) },
};

const BACKTRACE: Fields<Backtrace> = {
  ...allHarmless('stop', 'line', 'ending'),
  number: checked,
  frames: { frame: harmless, level: harmless, arguments: blank },
  gpu: {
    ...allHarmless('kernelFrame', 'device', 'queue', 'dispatch', 'multiprocessor', 'wave', 'lane'),
    ...allHarmless('block', 'thread', 'gridSize', 'blockSize'),
    lanes: { width: harmless, active: checked, valid: checked },
  },
};

const DEBUGGER: Fields<DebuggerLog> = {
  tool: harmless,
  backtraces: BACKTRACE,
  faults: { ...allHarmless('frame', 'backtrace', 'line'), signal: checked, description: fact, text: blank },
  messages: { kind: harmless, line: harmless, text: blank, subject: () => null },
  kernelEntries: harmless,
  gpuArchitecture: checked,
};

const PROFILE: Fields<Profile> = {
  ...allHarmless('collector', 'stateRule'),
  format: checked,
  name: (name, mask) => mask.alias('capture', name),
  host: HOST,
  hostCounters: {
    ...allHarmless('sockets', 'isNumaOff'),
    steal: allHarmless('cpu', 'stolenNs'),
    tcp: allHarmless('sent', 'retransmitted', 'isPartial', 'timeouts', 'listenOverflows'),
    nodeMemory: allHarmless('node', 'totalBytes', 'freeBytes', 'reclaimableBytes'),
  },
  recording: {
    ...allHarmless(
      'durationNs',
      'startedAtMs',
      'monotonicStartNs',
      'frequencyHz',
      'sampledNs',
      'commandNs',
      'limitedTo',
      'records',
      'lostRecords',
    ),
    losses: allHarmless('cpu', 'fromNs', 'toNs'),
    callGaps: allHarmless('fromNs', 'toNs', 'pid'),
    command: removed,
    comment: removed,
  },
  warnings: none,
  events: {
    // A probe's event is named after the binary and function that it sits in.
    name: (name, mask) =>
      /^u?probe|^sdt_/.test(name) && mask.hides('functions', 'paths') ? mask.alias('event', name) : mask.fact(name),
    weightUnit: fact,
    isPreferred: harmless,
    samples: allHarmless('length', 'state', 'stack', 'thread', 'timeNs', 'cpu', 'count', 'weight'),
  },
  stacks: allHarmless('length', 'frame', 'parent'),
  frames: {
    ...allHarmless('length', 'space', 'addressSpace', 'label'),
    addressLow: addressHalves,
    addressHigh: addressHalves,
    flags: (flags, mask) => (mask.hides('addresses') ? flags.map((each) => each | FrameFlag.NO_ADDRESS) : flags),
  },
  labels: {
    ...allHarmless('line', 'inlined', 'jit', 'monotonicNs', 'unverified', 'addressKind'),
    // The name may be mangled, where no pattern finds what it holds; views show the one in `names.functions`.
    name: () => null,
    otherNames: removed,
    object: path,
    buildId,
    offset: hiddenBy('addresses'),
    file: path,
    reason: (reason) => (isReason(reason) ? reason : undefined),
  },
  threads: { tid: harmless, process: harmless, name: taskName },
  processes: {
    pid: harmless,
    parentPid: harmless,
    name: taskName,
    commandLine: (line, mask) => mask.commandLine(line),
    user: (user, mask) => mask.unless(['commands'], mask.fact(user)),
    container: { id: containerText, name: containerText },
  },
  addressSpaces: {
    ...allHarmless('process', 'doubt', 'past'),
    basis: allHarmless('calls', 'mapsOfPid'),
    mappings: (mappings, mask) =>
      mask.hides('addresses') ? null : mappings.map((each) => redacted(each, MAPPING, mask)),
  },
  kernel: {
    buildId,
    anchor: (anchor, mask) => mask.unless(['addresses'], { symbol: mask.fact(anchor.symbol), address: anchor.address }),
    modules: {
      size: harmless,
      lacksSymbols: harmless,
      name: (name, mask) => mask.moduleName(name),
      base: hiddenBy('addresses'),
      buildId,
      taint: checked,
    },
  },
  tables: (tables, mask) => mapTables(tables, (table, kind) => redactedTable(table, kind, mask)) as EventTables,
  resources: (resources, mask) =>
    resources.map((each) => redacted(each, RESOURCES[each.kind] as Fields<Resource>, mask)),
  devices: { number: checked, name: fact, mapperName: path, members: harmless },
  savedStacks: () => null,
  gpu: GPU,
  debugger: DEBUGGER,
};

const NAMES: Fields<Names> = {
  frames: allHarmless('func', 'inlinedCall', 'file', 'line'),
  functions: {
    ...allHarmless('space', 'object', 'unverified', 'doubt', 'inferred'),
    name: (_, mask, func) => mask.functionName(func),
    mangledName: (mangled, mask, func) => (mask.functionName(func) === func.name ? mangled : undefined),
    otherNames: (names, mask, func) => names.map((name) => mask.functionName({ ...func, name })),
    code: (code, mask) => mask.unless(['addresses'], { ...code, build: mask.alias('symbols', code.build) }),
    unknown: ({ reason }) => ({
      reason,
      remedy: { summary: `${REASON_MEANINGS[reason]}. Whoever shared this report can see the remedy.`, commands: [] },
    }),
  },
  locks: {
    ...allHarmless('resource', 'unverified', 'doubt'),
    name: (name, mask) => (mask.hides('functions') ? mask.alias('lock', name) : mask.fact(name)),
    otherNames: removed,
  },
  inlinedCalls: allHarmless('func', 'parent', 'callFile', 'callLine'),
  sourceFiles: (paths, mask) => paths.map((each) => mask.path(each)),
  objects: {
    ...allHarmless('kind', 'deleted', 'isForeign', 'processes'),
    path: (text, mask, { kind }) => (kind === 'module' ? mask.moduleName(text) : mask.path(text)),
    device: removed,
    inode: removed,
    buildId,
    candidates: { status: harmless, match: harmless, file: (file, mask) => mask.alias('symbols', file), detail: blank },
  },
  repairs: allHarmless('timerFrames', 'movedToUser', 'lostLeaves', 'putOffTicks', 'cutLeaves'),
  warnings: none,
};

/** Aliases can merge functions, so the index is worked out again. */
export const REPORT: Fields<Report> = { profile: PROFILE, names: NAMES, queryIndex: removed };

function allHarmless<Name extends string>(...names: Name[]): Record<Name, typeof harmless> {
  return Object.fromEntries(names.map((name) => [name, harmless])) as Record<Name, typeof harmless>;
}
