import { NONE, type Loss } from '@/lib/profile/profile';
import type { Page } from './pages';

/** A page holds 4,080 bytes, and no record is split. */
const FULL_PAGE_BYTES = 3900;

/**
 * Finds where pages of one CPU's buffer are missing, which runki does not mark.
 *
 * A page that is read before it is full comes in parts, each stamped with the time of the last record before it. runki
 * drops a part whose stamp is that of the part before, and the stamps show where.
 *
 * An overrun shows only as a page that starts with another thread than the last one ended with. Once that has happened,
 * any long silence after a full page is doubted too: one thread may have run on both sides of it.
 */
export class MissingPages {
  /** The kernel's id of the thread on the CPU, or NONE. */
  running = NONE;
  lastNs = -Infinity;
  private readonly sure: Loss[] = [];
  private readonly possible: Loss[] = [];
  private hasOverrun = false;
  /** That of the last record. */
  private page: Page | null = null;

  /** Without `logsSwitches`, a change of thread says nothing. */
  constructor(
    private readonly cpu: number,
    private readonly logsSwitches: boolean,
  ) {}

  /** `next` is the thread that runs after the record. */
  noteRecord(page: Page, timeNs: number, tid: number, next: number): void {
    if (this.page && page !== this.page) this.compare(this.page, page, timeNs, tid);
    this.page = page;
    this.running = next;
    this.lastNs = timeNs;
  }

  /** Those that reach into the span. */
  within(fromNs: number, toNs: number): Loss[] {
    const losses = this.hasOverrun ? [...this.sure, ...this.possible] : this.sure;
    return losses.filter((loss) => loss.toNs > fromNs && loss.fromNs < toNs);
  }

  /** At the first record of `page`. */
  private compare(before: Page, page: Page, timeNs: number, tid: number): void {
    const { cpu, lastNs, running } = this;
    const gap = { cpu, fromNs: lastNs, toNs: timeNs };
    const wasFull = before.bytes >= FULL_PAGE_BYTES;
    const isLaterPart = timeNs > page.timeNs;
    const wasDropped = isLaterPart ? page.timeNs > lastNs : lastNs === before.timeNs && !wasFull;
    // Some kernels log no switch away from the idle task.
    const breaksChain = this.logsSwitches && running !== 0 && running !== tid;
    this.hasOverrun ||= breaksChain && !wasDropped;
    if (page.followsOverrun || wasDropped || breaksChain) this.sure.push(gap);
    else if (wasFull && timeNs - lastNs > lastNs - before.timeNs) this.possible.push(gap);
  }
}
