import { Field, type EventList } from './attributes';
import type { Cursor } from '@/lib/base/cursor';

/** The time of records about the state before the recording, which come first. */
export const BEFORE_RECORDING = -Number.MAX_VALUE;

/** Puts samples and other records in one order: by time where all have one, else by their place in the file. */
export class Clock {
  /** The upper half of the first time seen. Taking it off keeps nanoseconds exact in a double. */
  private baseHigh: number | null = null;
  private eventsSeen = 0;
  /** Whether the order is by time. */
  timed = false;

  constructor(private readonly events: EventList) {}

  get baseNs(): number {
    return (this.baseHigh ?? 0) * 2 ** 32;
  }

  /** The time at `at`, from `baseNs`. */
  timeAt(cursor: Cursor, at: number): number {
    const high = cursor.highAt(at);
    const low = cursor.lowAt(at);
    if (high === 0 && low === 0) return BEFORE_RECORDING;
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
