import type { HostFacts } from '@/lib/profile/profile';
import { readIds, type EventList } from './attributes';
import { TOO_SHORT, type Cursor } from '@/lib/base/cursor';
import type { TracepointFormat } from '../tracepoints/format';
import { CpuMode } from './records';
import { readTracingData } from './tracing-data';

export const Feature = {
  TRACING_DATA: 1,
  BUILD_IDS: 2,
  HOSTNAME: 3,
  RELEASE: 4,
  ARCHITECTURE: 6,
  CPU_COUNT: 7,
  CPU_MODEL: 8,
  COMMAND: 11,
  EVENT_NAMES: 12,
  NUMA: 14,
  FOLDER_FORMAT: 24,
  CLOCK: 29,
} as const;

export const USED_FEATURES = new Set<number>(Object.values(Feature));

const BUILD_ID_HAS_SIZE = 1 << 15;
const MOST_CPUS = 2 ** 16;

/** What perf noted about the machine and the run, beside the records. */
export class Features {
  readonly host: HostFacts = {};
  command?: string;
  /** One moment on the samples' clock and on the wall clock. */
  clock?: { sampleNs: number; wallNs: number };
  /** `perf record --threads` keeps its samples in other files. */
  isFolder = false;
  formats = new Map<number, TracepointFormat>();
  /** Null where two different files had the same path. */
  private readonly buildIds = new Map<string, string | null>();

  constructor(private readonly events: EventList) {}

  buildIdOf(path: string): string | undefined {
    return this.buildIds.get(path) ?? undefined;
  }

  /** The kernel's entry is under the path of its vmlinux where perf found one. */
  kernelBuildId(): string | undefined {
    const path = [...this.buildIds.keys()].find((name) => /^\[kernel\.kallsyms|(^|\/)vmlinux[^/]*$/.test(name));
    return path && this.buildIdOf(path);
  }

  read(feature: number, cursor: Cursor): void {
    const { host } = this;
    switch (feature) {
      case Feature.TRACING_DATA:
        // In pipe mode this feature is empty, and a record of its own has the data.
        if (!cursor.done) this.formats = readTracingData(cursor);
        break;
      case Feature.BUILD_IDS:
        while (cursor.at < cursor.end) {
          cursor.skip(4);
          const misc = cursor.u16();
          this.readBuildId(misc, cursor.section(cursor.u16() - 8));
        }
        break;
      case Feature.HOSTNAME:
        host.hostname = cursor.countedText();
        break;
      case Feature.RELEASE:
        host.kernelRelease = cursor.countedText();
        break;
      case Feature.ARCHITECTURE:
        host.architecture = cursor.countedText();
        break;
      case Feature.CPU_COUNT:
        // Available and online, in an order that perf's versions disagree on.
        host.cpuCount = Math.min(cursor.u32(), cursor.u32(), MOST_CPUS);
        break;
      case Feature.CPU_MODEL:
        host.cpuModel = cursor.countedText();
        break;
      case Feature.COMMAND:
        this.command = repeated(cursor, () => cursor.countedText()).join(' ');
        break;
      case Feature.EVENT_NAMES:
        this.readEventNames(cursor);
        break;
      case Feature.NUMA:
        host.numaNodes = readNumaNodes(cursor);
        break;
      case Feature.FOLDER_FORMAT:
        this.isFolder = true;
        break;
      case Feature.CLOCK:
        cursor.skip(8);
        this.clock = { wallNs: cursor.u64(), sampleNs: cursor.u64() };
    }
  }

  readBuildId(misc: number, cursor: Cursor): void {
    cursor.skip(4);
    const field = cursor.take(24);
    const path = cursor.text();
    if ((misc & CpuMode.MASK) >= CpuMode.GUEST_KERNEL) return;
    // Before Linux 5.11, shorter ids were padded with zeros to 20 bytes.
    const id =
      misc & BUILD_ID_HAS_SIZE
        ? field.toString('hex', 0, Math.min(20, field[20]))
        : field.toString('hex', 0, 20).replace(/(0{8}){1,5}$/, '');
    if (id) this.buildIds.set(path, this.buildIds.has(path) && this.buildIds.get(path) !== id ? null : id);
  }

  private readEventNames(cursor: Cursor): void {
    const count = cursor.u32();
    const attributeBytes = cursor.u32();
    for (let index = 0; index < count; index++) {
      cursor.skip(attributeBytes);
      const idCount = cursor.u32();
      const name = cursor.countedText();
      const event = this.events.withId(readIds(cursor.section(idCount * 8))[0]) ?? this.events.all[index];
      if (event && name) event.name = name;
    }
  }
}

/** A 32-bit count, then that many items. */
function repeated<T>(cursor: Cursor, read: () => T): T[] {
  const items: T[] = [];
  for (let left = cursor.u32(); left > 0; left--) items.push(read());
  return items;
}

function readNumaNodes(cursor: Cursor): HostFacts['numaNodes'] {
  let total = 0;
  return repeated(cursor, () => {
    const node = cursor.u32();
    cursor.skip(16);
    const cpus: number[] = [];
    for (const [, first, last = first] of cursor.countedText().matchAll(/(\d{1,5})(?:-(\d{1,5}))?/g)) {
      for (let cpu = Number(first); cpu <= Number(last); cpu++) {
        if (++total > MOST_CPUS) throw TOO_SHORT;
        cpus.push(cpu);
      }
    }
    return { node, cpus };
  });
}
