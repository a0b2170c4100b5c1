import { formatBytes } from '@/lib/base/format';
import { DISK_OPERATIONS, InterruptKind, SOFT_INTERRUPTS } from '@/lib/profile/event-kinds';
import type { NameMarks } from '@/lib/profile/marks';
import { NONE } from '@/lib/profile/profile';
import { nameOfResource } from '@/lib/profile/report';
import type { Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { eventOf } from '@/lib/query/selection';
import { callNames } from '../syscalls/select-calls';
import { callsOfFrame, describeCall, type StackedFunction } from './stack-calls';
import { TONE_NAMES, TONES, Tone, type LaneName, type ToneName } from './describe';
import { allTracks, type Track } from './track-ids';

/** What is written on a slice. */
export interface SliceLabel {
  tone: ToneName;
  name: string;
  /** On a CPU: the thread that ran, and its process, which gives the slice its colour. */
  thread?: { track: string; process: number };
  /** A call's file, socket or lock. */
  resource?: NameMarks & { name: string };
  /** A sample's leaf. */
  leaf?: StackedFunction;
}

interface Labeller {
  /** Slices of one tone with the same key have the same label. */
  keyOf(source: number, tone: number): number;
  describe(source: number, tone: number): Partial<SliceLabel>;
}

const BY_TONE_ALONE: Labeller = { keyOf: () => 0, describe: () => ({}) };
/** More than any number of a call, or a kind of interrupt or request. */
const KINDS = 2 ** 16;

function ranOnCpu(report: IndexedReport): Labeller {
  return {
    keyOf: (thread, tone) => (tone === Tone.running ? thread : 0),
    describe(thread, tone) {
      if (tone !== Tone.running) return {};
      const { id, name } = allTracks(report).threads[thread];
      return { name, thread: { track: id, process: report.profile.threads[thread].process } };
    },
  };
}

function calls(report: IndexedReport): Labeller {
  const { number, resource } = report.profile.tables.syscalls!.columns;
  return {
    keyOf: (row) => (resource[row] + 1) * KINDS + number[row],
    describe: (row) => ({
      name: report.remember(callNames)[number[row]] ?? `syscall ${number[row]}`,
      ...(resource[row] !== NONE && { resource: nameOfResource(report, resource[row]) }),
    }),
  };
}

function samples(report: IndexedReport, filter: Filter): Labeller {
  const { stack } = eventOf(report.profile, filter).samples;
  const { stacks } = report.profile;
  const leafOf = (row: number): number => (stack[row] === NONE ? NONE : stacks.frame[stack[row]]);
  return {
    keyOf: (row) => (leafOf(row) === NONE ? 0 : report.names.frames.func[leafOf(row)] + 1),
    describe: (row) =>
      leafOf(row) === NONE ? {} : { leaf: describeCall(report, callsOfFrame(report, leafOf(row))[0]) },
  };
}

function interrupts({ profile }: IndexedReport): Labeller {
  const { columns, texts } = profile.tables.interrupts!;
  const { kind, number, name } = columns;
  function nameOf(row: number): string {
    if (kind[row] === InterruptKind.SOFT) return SOFT_INTERRUPTS[number[row]] ?? `vector ${number[row]}`;
    if (kind[row] === InterruptKind.CROSS_CPU) return 'call from another CPU';
    return texts.name?.[name[row]] ?? `interrupt ${number[row]}`;
  }
  return {
    keyOf: (row) => (number[row] * KINDS + name[row] + 1) * 4 + kind[row],
    describe: (row) => ({ name: nameOf(row) }),
  };
}

function requests({ profile }: IndexedReport): Labeller {
  const { operation, bytes } = profile.tables.requests!.columns;
  return {
    keyOf: (row) => bytes[row] * KINDS + operation[row],
    describe: (row) => ({ name: DISK_OPERATIONS[operation[row]] + (bytes[row] ? ` ${formatBytes(bytes[row])}` : '') }),
  };
}

function labellerOf(report: IndexedReport, filter: Filter, { kind }: Track, lane: LaneName): Labeller {
  if (kind === 'disk') return requests(report);
  if (lane === 'calls') return calls(report);
  if (lane === 'samples') return samples(report, filter);
  if (lane === 'hard' || lane === 'soft') return interrupts(report);
  return kind === 'cpu' ? ranOnCpu(report) : BY_TONE_ALONE;
}

/** The distinct labels of one answer. */
export class SliceLabels {
  readonly list: SliceLabel[] = [];
  private readonly indexes = new Map<string, Map<number, number>>();

  constructor(
    private readonly report: IndexedReport,
    private readonly filter: Filter,
  ) {}

  /** For a lane that has slices: gives each an index into `list`. */
  indexer(track: Track, lane: LaneName): (source: number, tone: number) => number {
    const { keyOf, describe } = labellerOf(this.report, this.filter, track, lane);
    const family = track.kind === 'disk' ? 'disk' : `${track.kind} ${lane}`;
    const known = this.indexes.get(family) ?? new Map<number, number>();
    this.indexes.set(family, known);
    return (source, tone) => {
      const key = keyOf(source, tone) * TONES.length + tone;
      let index = known.get(key);
      if (index === undefined) {
        index = this.list.push({ tone: TONES[tone], name: TONE_NAMES[TONES[tone]], ...describe(source, tone) }) - 1;
        known.set(key, index);
      }
      return index;
    };
  }
}
