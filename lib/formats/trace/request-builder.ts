import { allRows, GrowingTable } from '@/lib/base/columns';
import { sortRows } from '@/lib/base/sorted';
import { TripleInterner } from '@/lib/base/triple-interner';
import { DiskOperation, EVENT_KINDS, Seen, type RequestEvents } from '@/lib/profile/event-kinds';
import { EventBuilder } from '@/lib/profile/event-table';
import type { Losses } from '@/lib/profile/losses';
import { NONE } from '@/lib/profile/profile';
import { renumberThreads, type ThreadAt } from './renumber-threads';

export const RequestStep = { INSERT: 0, ISSUE: 1, REQUEUE: 2, COMPLETE: 3 } as const;

const MOST_REQUEUES = 255;

/** A request between two of its steps. */
interface Pending {
  /** The row of the step at which it was first seen. */
  first: number;
  /** The row of its latest issue, or NONE while it is queued. */
  issue: number;
  requeues: number;
}

/** The requests at one place, each list with the oldest first. A trace without completions only ever adds to `issued`. */
type Place = Record<'queued' | 'issued', Pending[]>;

/** Follows block requests from queue to completion. They are known only by device, operation and sector. */
export class RequestBuilder {
  private devices = new TripleInterner();
  private readonly steps = new GrowingTable({
    step: new Uint8Array(),
    timeNs: new Float64Array(),
    cpu: new Uint16Array(),
    thread: new Int32Array(),
    device: new Int32Array(),
    operation: new Uint8Array(),
    sector: new Float64Array(),
    bytes: new Uint32Array(),
  });

  /** `major << 20 | minor` of each device, in the order in which the table numbers them. */
  get deviceNumbers(): number[] {
    return Array.from(this.devices.first.subarray(0, this.devices.count), (number) => number >>> 0);
  }

  /** `step` is a RequestStep, `device` is `major << 20 | minor`, and `operation` a DiskOperation. `thread` may be NONE. */
  add(
    step: number,
    timeNs: number,
    cpu: number,
    thread: number,
    device: number,
    operation: number,
    sector: number,
    bytes: number,
  ): void {
    // Device 0 stands for a driver's own commands, which belong to no disk.
    if (device === 0) return;
    const row = this.steps.addRow();
    const { columns } = this.steps;
    columns.step[row] = step;
    columns.timeNs[row] = timeNs;
    columns.cpu[row] = cpu;
    columns.thread[row] = thread;
    columns.device[row] = this.devices.intern(device, 0, 0);
    columns.operation[row] = operation;
    columns.sector[row] = sector;
    columns.bytes[row] = bytes;
  }

  /** For a source whose operations can be read only at the end: `meaning` turns what `add` was given into a DiskOperation. */
  settleOperations(meaning: (given: number, bytes: number) => number): void {
    const { operation, bytes } = this.steps.columns;
    for (let row = 0; row < this.steps.length; row++) operation[row] = meaning(operation[row], bytes[row]);
  }

  renumberThreads(threadAt: ThreadAt): void {
    renumberThreads(this.steps, threadAt);
  }

  /** For steps that cannot be paired. */
  clear(): void {
    this.steps.length = 0;
    this.devices = new TripleInterner();
  }

  finish(startNs: number, losses: Losses): RequestEvents | undefined {
    const { step, timeNs, device, operation, sector, bytes } = this.steps.columns;
    const table = new EventBuilder(EVENT_KINDS.requests);
    // Several can be under way at one place, and flushes have no place at all. The oldest goes first.
    const pendingAt = new Map<string, Place>();
    const add = (request: Pending | null, completion: number): void =>
      this.addRequest(table, request, completion, startNs, losses);
    const join = (list: Pending[], request: Pending): void => {
      list.splice(list.findLastIndex(({ first }) => timeNs[first] <= timeNs[request.first]) + 1, 0, request);
    };

    for (const row of sortRows(allRows(this.steps.length), timeNs)) {
      // A write of no sectors only stands for its flush.
      if (operation[row] === DiskOperation.WRITE && bytes[row] === 0) continue;
      const key = `${device[row]} ${operation[row]} ${operation[row] === DiskOperation.FLUSH ? 0 : sector[row]}`;
      const place = pendingAt.get(key) ?? { queued: [], issued: [] };
      const { queued, issued } = place;
      // One that waits across a loss may have had its next step there. Left in line, it would shift every later pair.
      const isStale = ({ first, issue }: Pending): boolean =>
        losses.onAnyCpu.overlaps(timeNs[issue === NONE ? first : issue] - startNs, timeNs[row] - startNs);
      while (queued.length > 0 && isStale(queued[0])) queued.shift();
      while (issued.length > 0 && isStale(issued[0])) issued.shift();

      if (step[row] === RequestStep.INSERT) {
        // A request that was handed back is queued again.
        if (!queued[0]?.requeues) queued.push({ first: row, issue: NONE, requeues: 0 });
      } else if (step[row] === RequestStep.COMPLETE) add(issued.shift() ?? null, row);
      else {
        const isIssue = step[row] === RequestStep.ISSUE;
        const { first, requeues } = (isIssue ? queued : issued).shift() ?? { first: row, requeues: 0 };
        if (isIssue) join(issued, { first, issue: row, requeues });
        else join(queued, { first, issue: NONE, requeues: requeues + 1 });
      }
      if (queued.length + issued.length > 0) pendingAt.set(key, place);
      else pendingAt.delete(key);
    }
    for (const { issued } of pendingAt.values()) for (const request of issued) add(request, NONE);
    return table.inTimeOrder(startNs);
  }

  private addRequest(
    table: EventBuilder<typeof EVENT_KINDS.requests>,
    request: Pending | null,
    completion: number,
    startNs: number,
    losses: Losses,
  ): void {
    const { timeNs, cpu, thread, device, operation, bytes } = this.steps.columns;
    const at = request?.issue ?? completion;
    // Its completion may be among the lost records.
    if (completion === NONE && losses.onAnyCpu.overlaps(timeNs[at] - startNs, Infinity)) return;
    const row = table.add(timeNs[at], cpu[at], request ? thread[request.first] : NONE);
    const { columns } = table;
    columns.device[row] = device[at];
    columns.operation[row] = operation[at];
    columns.bytes[row] = bytes[at];
    columns.seen[row] = (request ? Seen.ENTRY : 0) | (completion === NONE ? 0 : Seen.EXIT);
    if (completion !== NONE) {
      columns.durationNs[row] = timeNs[completion] - timeNs[at];
      columns.endCpu[row] = cpu[completion];
    }
    if (request) {
      columns.queueNs[row] = timeNs[at] - timeNs[request.first];
      columns.requeues[row] = Math.min(request.requeues, MOST_REQUEUES);
    }
  }
}
