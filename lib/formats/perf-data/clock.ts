import { Field, type EventList } from './attributes';
import type { Cursor } from '@/lib/base/cursor';

/** Puts samples and other records in one order: by time where all have one, else by their place in the file. */
export class Clock {
  /** The upper half of the first time seen. Taking it off keeps nanoseconds exact in a double. */
  private baseHigh: number | null = null;
  private eventsSeen = 0;
  private timed = false;

  constructor(private readonly events: EventList) {}

  get baseNs(): number {
    return (this.baseHigh ?? 0) * 2 ** 32;
  }

  /** The time at `at`, from `baseNs`. Records about the state before the recording have time 0, and come first. */
  timeAt(cursor: Cursor, at: number): number {
    const high = cursor.highAt(at);
    const low = cursor.lowAt(at);
    if (high === 0 && low === 0) return -Number.MAX_VALUE;
    return (high - (this.baseHigh ??= high)) * 2 ** 32 + low;
  }

  orderOf(time: number | null, recordNumber: number): number {
    const { all } = this.events;
    if (all.length !== this.eventsSeen) {
      this.eventsSeen = all.length;
      this.timed = all.every((event) => event.hasTrailer && event.sampleType & Field.TIME);
    }
    return this.timed && time !== null ? time : recordNumber;
  }
}
