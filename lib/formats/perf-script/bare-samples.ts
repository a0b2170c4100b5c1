import { BytesNumbers } from '@/lib/base/bytes-cache';
import { NONE, Space } from '@/lib/profile/profile';
import type { EventRows } from './samples';

const EVENT_BITS = 4;
const STACK_SHIFT = EVENT_BITS + 1;
const LARGEST_STACK = 2 ** (30 - STACK_SHIFT);

/**
 * What the end of a line stood for, where that line was a whole sample. Text without call chains has tens of millions
 * of these, so the stack, the event and the space are packed into one number, which takes one trip to memory.
 */
export class BareSamples {
  // Of the line that was found last.
  stack = NONE;
  space: number = Space.USER;
  event!: EventRows;
  private readonly known: BytesNumbers;
  private readonly events: EventRows[] = [];

  constructor(mostLines: number) {
    this.known = new BytesNumbers(mostLines);
  }

  find(view: DataView, start: number, end: number): boolean {
    const packed = this.known.get(view, start, end);
    if (packed === undefined) return false;
    this.stack = packed >> STACK_SHIFT;
    this.event = this.events[(packed >> 1) & ((1 << EVENT_BITS) - 1)];
    this.space = packed & 1 ? Space.KERNEL : Space.USER;
    return true;
  }

  /** For the line that was last not found. */
  remember(event: EventRows, stack: number, space: number): void {
    if (!this.events.includes(event) && this.events.length < 1 << EVENT_BITS) this.events.push(event);
    const eventIndex = this.events.indexOf(event);
    if (eventIndex < 0 || stack > LARGEST_STACK) return;
    this.known.set((stack << STACK_SHIFT) | (eventIndex << 1) | Number(space === Space.KERNEL));
  }
}
