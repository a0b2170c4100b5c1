import type { MemoryHistory } from '@/lib/base/memory-history';
import { lastAtOrBelow } from '@/lib/base/sorted';
import { TripleInterner } from '@/lib/base/triple-interner';
import type { ProcessHistory, ProcessLife } from './process-history';
import { CpuMode } from './records';
import type { Sample } from './sample';
import type { BpfProgram } from './side-records';

/** When and where a sample was taken. */
export interface Moment {
  pid: number;
  tid: number;
  /** A CpuMode. */
  mode: number;
  /** As `Clock.orderOf` gives it. */
  order: number;
  process: ProcessLife;
  /** An index into the profile's threads. */
  thread: number;
  /** Shared by the samples for which an address means the same: those of one process, while no code comes or goes. */
  era: number;
}

/** Looks samples up in the recording's history. A CPU's samples come in runs of one thread, which share the answer. */
export class Moments {
  private readonly eras = new TripleInterner();
  private last: Moment | null = null;
  /** The order at which `last` may stop being true. */
  private lastUntil = -Infinity;

  /** `changeOrders` ascend, and have every change to the tasks and to the BPF programs. */
  constructor(
    private readonly tasks: ProcessHistory,
    private readonly bpfPrograms: MemoryHistory<BpfProgram | null>,
    private readonly changeOrders: Float64Array,
  ) {}

  /** The answer may have an earlier `order`, since which nothing has changed. */
  at({ pid, tid, mode }: Sample, order: number): Moment {
    const { last } = this;
    const isAlike = last !== null && last.tid === tid && last.pid === pid && last.mode === mode;
    return isAlike && order >= last.order && order < this.lastUntil ? last : this.lookUp(pid, tid, mode, order);
  }

  private lookUp(pid: number, tid: number, mode: number, order: number): Moment {
    const { tasks, changeOrders } = this;
    const process = tasks.processAt(pid, tid, order);
    const thread = tasks.threadAt(process, tid, order);
    const mayBeInExec = mode === CpuMode.KERNEL && process.replaced ? 1 : 0;
    const mappings = process.memory.additionsBy(order);
    const era = this.eras.intern(process.index, mappings * 2 + mayBeInExec, this.bpfPrograms.additionsBy(order));
    const nextChange = changeOrders.at(lastAtOrBelow(changeOrders, order) + 1) ?? Infinity;
    this.lastUntil = Math.min(nextChange, process.reusedFrom);
    return (this.last = { pid, tid, mode, order, process, thread, era });
  }
}
