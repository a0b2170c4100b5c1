import { MemoryHistory } from '@/lib/base/memory-history';
import type { KernelLayout, KernelModule, Mapping } from '@/lib/profile/profile';
import { isInjectedCode } from '@/lib/profile/symbol-file';
import { isAnonymousMemory, moduleOfPath } from '../common/perf-conventions';
import { readAttributes, readIds } from './attributes';
import { BEFORE_RECORDING, type Clock } from './clock';
import type { Cursor } from '@/lib/base/cursor';
import { Feature } from './features';
import type { PerfFile } from './header';
import { MappedFiles } from './mapped-files';
import { CpuMode, RecordType } from './records';
import { ProcessHistory, type TaskChange } from './process-history';

/** Bits of `misc`, whose meaning depends on the record. */
const Misc = { MMAP_IS_DATA: 1 << 13, COMM_IS_EXEC: 1 << 13, MMAP_HAS_BUILD_ID: 1 << 14 } as const;
const PROT_EXEC = 4;
const KSYMBOL_BPF = 1;
const KSYMBOL_REMOVED = 1;
const EVENT_UPDATE_NAME = 2;
const ANY_THREAD = 0xffffffff;
const DELETED = ' (deleted)';

export interface BpfProgram {
  name: string;
  /** The lower half of its address. Kernel addresses are too large for a double, and programs lie close together. */
  startLow: number;
  high: number;
}

/** Everything in a recording but its samples, gathered in the first pass. */
export class SideRecords {
  count = 0;
  lostRecords = 0;
  lostSamples = 0;
  throttled = 0;
  deferredCallchains = 0;
  hasSwitches = false;
  /** Whether perf followed threads, and not whole CPUs. Old versions do not say. */
  followsThreads: boolean | undefined;
  private readonly changes: TaskChange[] = [];
  private readonly mappings = new Map<string, Mapping>();
  private readonly generations = new Map<Mapping, number>();
  private readonly kernelMappings: Mapping[] = [];
  private readonly bpfChanges: { time: number; bytes: number; program: BpfProgram; removed: boolean }[] = [];

  constructor(
    private readonly file: PerfFile,
    private readonly clock: Clock,
  ) {}

  read(type: number, misc: number, body: Cursor): void {
    const { events, features } = this.file;
    this.count++;
    switch (type) {
      case RecordType.MMAP:
      case RecordType.MMAP2:
      case RecordType.COMM:
      case RecordType.FORK:
      case RecordType.EXIT:
        if ((misc & CpuMode.MASK) < CpuMode.GUEST_KERNEL) this.readChange(type, misc, body);
        break;
      case RecordType.KSYMBOL:
        this.readKernelSymbol(body);
        break;
      case RecordType.LOST:
        body.skip(8);
        this.lostRecords += body.u64();
        break;
      case RecordType.LOST_SAMPLES:
        this.lostSamples += body.u64();
        break;
      case RecordType.THROTTLE:
        this.throttled++;
        break;
      case RecordType.DEFERRED_CALLCHAIN:
        this.deferredCallchains++;
        break;
      case RecordType.SWITCH:
      case RecordType.SWITCH_ON_CPU:
        this.hasSwitches = true;
        this.followsThreads ??= type === RecordType.SWITCH;
        break;
      case RecordType.THREAD_MAP:
        if (body.u64() > 0) this.followsThreads = body.lowAt(body.skip(8)) !== ANY_THREAD;
        break;
      case RecordType.TRACING_DATA:
        features.read(Feature.TRACING_DATA, body);
        break;
      case RecordType.ATTRIBUTES:
        events.add({ ...readAttributes(body), ids: readIds(body) });
        break;
      case RecordType.BUILD_ID:
        features.readBuildId(misc, body);
        break;
      case RecordType.FEATURE:
        features.read(body.u64(), body);
        break;
      case RecordType.EVENT_UPDATE:
        if (body.u64() === EVENT_UPDATE_NAME) {
          const event = events.withId(body.u64());
          if (event) event.name = body.text();
        }
    }
  }

  tasks(): ProcessHistory {
    return new ProcessHistory(this.changes);
  }

  /** When tasks, their mappings or BPF programs changed, ascending. */
  changeOrders(): Float64Array {
    return Float64Array.from([...this.changes, ...this.bpfChanges], ({ time }) => time).sort();
  }

  /** From the start of a command that perf ran until the exit of its last thread. */
  commandNs(): number | undefined {
    if (!this.followsThreads || !this.clock.timed) return undefined;
    const changes = this.changes.sort((a, b) => a.time - b.time);
    // perf's child has this name until it runs the command.
    const child = changes.find((change) => change.kind === 'comm' && change.name === 'perf-exec');
    const start = changes.find(({ pid, time }) => pid === child?.pid && time > BEFORE_RECORDING);
    return start && changes.at(-1)!.time - start.time;
  }

  /** Gives each mapping what the whole recording says of its file. `startNs` is the time that becomes 0. */
  describeFiles(startNs: number | null): void {
    const files = new MappedFiles(
      this.changes.sort((a, b) => a.time - b.time),
      this.generations,
    );
    for (const mapping of this.mappings.values()) {
      const mappedAt = files.firstMappedAt(mapping);
      if (startNs !== null && mappedAt !== undefined && mappedAt > BEFORE_RECORDING)
        mapping.firstMappedNs = mappedAt - startNs;
      const buildId = this.file.features.buildIdOf(mapping.path + (mapping.deleted ? DELETED : ''));
      if (mapping.buildId || !buildId) continue;
      mapping.buildId = buildId;
      if (mapping.inode !== undefined) mapping.buildIdFrom = files.isContested(mapping) ? 'contested-path' : 'path';
    }
  }

  /** By the lower half of the address. Null where a program was unloaded. */
  bpfPrograms(): MemoryHistory<BpfProgram | null> {
    const history = new MemoryHistory<BpfProgram | null>();
    for (const { time, bytes, program, removed } of this.bpfChanges.sort((a, b) => a.time - b.time)) {
      history.add(program.startLow, program.startLow + bytes, removed ? null : program, time);
    }
    return history;
  }

  kernelLayout(): KernelLayout {
    const { features } = this.file;
    const layout: KernelLayout = { buildId: features.kernelBuildId(), modules: [] };
    const modules = new Map<string, KernelModule>();
    for (const { path, start, end, offset, buildId } of this.kernelMappings) {
      const symbol = /^\[kernel\.kallsyms\](.*)$/.exec(path)?.[1];
      const name = moduleOfPath(path) ?? /^\[([\w-]+)\]$/.exec(path)?.[1].replaceAll('-', '_');
      if (symbol !== undefined) {
        layout.buildId ??= buildId;
        // The offset field holds the symbol's address, or 0 where kptr_restrict hid it.
        if (symbol && offset !== 0n) layout.anchor = { symbol, address: offset };
      } else if (name && start !== 0n) {
        modules.set(name, {
          name,
          base: start,
          size: Number(end - start),
          buildId: buildId ?? features.buildIdOf(path),
        });
      }
    }
    return { ...layout, modules: [...modules.values()] };
  }

  private orderOf(body: Cursor): number {
    const trailer = this.file.events.trailerOf(body);
    return this.clock.orderOf(trailer && this.clock.timeAt(body, trailer.timeAt), this.count);
  }

  private readChange(type: number, misc: number, body: Cursor): void {
    const time = this.orderOf(body);
    const pid = body.i32();
    if (type === RecordType.FORK || type === RecordType.EXIT) {
      const [parentPid, tid, parentTid, synthetic] = [body.i32(), body.i32(), body.i32(), body.u64() === 0];
      if (type === RecordType.EXIT) this.changes.push({ kind: 'exit', time, pid, tid });
      else this.changes.push({ kind: 'fork', time, pid, tid, parentPid, parentTid, synthetic });
      return;
    }
    const tid = body.i32();
    if (type === RecordType.COMM) {
      const isMarked = (misc & Misc.COMM_IS_EXEC) !== 0;
      const exec = isMarked || this.file.events.all.some((event) => event.marksExec) ? isMarked : null;
      this.changes.push({ kind: 'comm', time, pid, tid, name: body.text(), exec });
      return;
    }
    const { generation, ...mapping } = readMapping(type, misc, body);
    if ((misc & CpuMode.MASK) === CpuMode.KERNEL) this.kernelMappings.push(mapping);
    else if (mapping.executable)
      this.changes.push({ kind: 'mmap', time, pid, tid, mapping: this.shared(mapping, generation) });
  }

  /** One object for equal mappings, so that mapping the same thing again changes nothing. */
  private shared(mapping: Mapping, generation = 0): Mapping {
    const key = [...Object.values(mapping), generation].join('\0');
    if (!this.mappings.has(key)) {
      this.mappings.set(key, mapping);
      this.generations.set(mapping, generation);
    }
    return this.mappings.get(key)!;
  }

  private readKernelSymbol(body: Cursor): void {
    const time = this.orderOf(body);
    const at = body.skip(8);
    const [bytes, kind, flags, name] = [body.u32(), body.u16(), body.u16(), body.text()];
    if (kind !== KSYMBOL_BPF) return;
    const program = { name, startLow: body.lowAt(at), high: body.highAt(at) };
    this.bpfChanges.push({ time, bytes, program, removed: (flags & KSYMBOL_REMOVED) !== 0 });
  }
}

function readMapping(type: number, misc: number, body: Cursor): Mapping & { generation?: number } {
  const start = body.big();
  const executable = !(misc & Misc.MMAP_IS_DATA);
  const mapping: Mapping = { start, end: start + body.big(), offset: body.big(), executable, path: '' };
  if (type === RecordType.MMAP2) {
    const identity = body.section(24);
    if (misc & Misc.MMAP_HAS_BUILD_ID) {
      const size = identity.u8();
      identity.skip(3);
      if (size > 0) mapping.buildId = identity.take(size).toString('hex');
    } else {
      const device = [identity.u32(), identity.u32()].map((part) => part.toString(16).padStart(2, '0')).join(':');
      const inode = identity.big();
      if (inode !== 0n) Object.assign(mapping, { device, inode: String(inode), generation: identity.u64() });
    }
    // Some versions of perf leave the protection out of the records that they make up.
    const protection = body.u32();
    if (protection !== 0) mapping.executable = (protection & PROT_EXEC) !== 0;
    body.skip(4);
  }
  const path = body.text();
  // perf inject gives the file's mode for the protection.
  if (isInjectedCode(path)) mapping.executable = true;
  if (isAnonymousMemory(path)) return { start, end: mapping.end, offset: 0n, executable: mapping.executable, path: '' };
  return path.endsWith(DELETED)
    ? { ...mapping, path: path.slice(0, -DELETED.length), deleted: true }
    : { ...mapping, path };
}
