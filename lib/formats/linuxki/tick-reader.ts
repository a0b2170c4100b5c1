import { NONE, Space, State } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { RecordField, type Layout } from './layout';
import { depthOfStack, firstAddress, newStackLists, type StackReader } from './stack-reader';
import { pidOf, type TracedThreads } from './traced-threads';

/** Their records stay in the processor's cache until they are read again. */
const BATCH_TICKS = 64;

function sampleState(preemptCount: number, tid: number): number {
  if (preemptCount === -1) return State.USER;
  if ((preemptCount & 0x03ff0000) >> 16 > 1 || (preemptCount & 0xff00) !== 0) return State.INTR;
  return tid === 0 ? State.IDLE : State.SYS;
}

/**
 * Turns hardclock records into samples, a batch at a time. On a host with many threads and stacks, each look-up of one
 * waits for memory, and those of a batch wait together.
 */
export class TickReader {
  readonly samples = new SampleBuilder({ time: true, cpu: true });
  private count = 0;
  private readonly batch = {
    timeNs: new Float64Array(BATCH_TICKS),
    cpu: new Int32Array(BATCH_TICKS),
    state: new Uint8Array(BATCH_TICKS),
    tid: new Int32Array(BATCH_TICKS),
    pid: new Int32Array(BATCH_TICKS),
    thread: new Int32Array(BATCH_TICKS),
  };
  private readonly lists = newStackLists(BATCH_TICKS);

  constructor(
    private readonly tasks: TracedThreads,
    private readonly stacks: StackReader,
  ) {}

  /** Returns false if the record is too short. Call `flush` before `words` changes. */
  read(words: Int32Array, at: number, end: number, timeNs: number, layout: Layout): boolean {
    const body = at + layout.commonWords;
    const depth = depthOfStack(words, body + 2, end, layout);
    if (depth === NONE) return false;
    const { batch, lists } = this;
    const tick = this.count++;
    const state = sampleState(words[body], words[at + RecordField.TID]);
    batch.timeNs[tick] = timeNs;
    batch.cpu[tick] = words[at + RecordField.CPU];
    batch.state[tick] = state;
    batch.tid[tick] = words[at + RecordField.TID];
    batch.pid[tick] = pidOf(words, at, layout);
    lists.start[tick] = firstAddress(body + 2, layout);
    lists.depth[tick] = depth;
    lists.firstSpace[tick] = state === State.USER ? Space.USER : Space.KERNEL;
    if (this.count === BATCH_TICKS) this.flush(words);
    return true;
  }

  flush(words: Int32Array): void {
    const { count, tasks, lists, samples } = this;
    const { timeNs, cpu, state, tid, pid, thread } = this.batch;
    tasks.prefetch(tid, pid, count);
    for (let tick = 0; tick < count; tick++) thread[tick] = tasks.thread(tid[tick], pid[tick]);
    for (let tick = 0; tick < count; tick++) lists.addressSpace[tick] = tasks.addressSpaceOf(thread[tick]);
    this.stacks.readAll(words, lists, count);
    for (let tick = 0; tick < count; tick++) {
      samples.add(state[tick], lists.stack[tick], thread[tick], timeNs[tick], cpu[tick]);
    }
    this.count = 0;
  }
}
