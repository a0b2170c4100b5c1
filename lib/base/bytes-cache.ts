import { grown } from './columns';
import { TripleInterner } from './triple-interner';

const MOST_ENTRIES = 2 ** 20;

/**
 * Remembers what a run of bytes meant, without making a string of it. Nearly every line or stack of a trace repeats an
 * earlier one, and comparing it is far cheaper than parsing it. When full, it forgets everything.
 */
export class BytesCache<Value> {
  /** (hash, length, context), numbered as `values` and `starts` are. */
  private entries = new TripleInterner();
  private values: (Value | undefined)[] = [];
  /** Each entry's bytes lie in `kept`, so that two runs with one hash are never taken for each other. */
  private starts: number[] = [];
  private kept = new DataView(new ArrayBuffer(0));
  private keptBytes = 0;
  private lastAsked = 0;

  constructor(private readonly mostBytes: number) {}

  /** The same bytes with another `context` are another entry. */
  get(view: DataView, start: number, end: number, context = 0): Value | undefined {
    if (this.keptBytes >= this.mostBytes || this.values.length >= MOST_ENTRIES) this.forget();
    const entry = (this.lastAsked = this.entries.intern(hashOf(view, start, end), end - start, context));
    if (entry < this.values.length && this.holds(entry, view, start, end)) return this.values[entry];
    this.keep(entry, view, start, end);
    return undefined;
  }

  /** Gives a meaning to the bytes that were asked for last. */
  set(value: Value): Value {
    return (this.values[this.lastAsked] = value);
  }

  private holds(entry: number, view: DataView, start: number, end: number): boolean {
    const { kept } = this;
    const shift = this.starts[entry] - start;
    let at = start;
    for (; at + 4 <= end; at += 4) if (view.getInt32(at, true) !== kept.getInt32(at + shift, true)) return false;
    for (; at < end; at++) if (view.getUint8(at) !== kept.getUint8(at + shift)) return false;
    return true;
  }

  private keep(entry: number, view: DataView, start: number, end: number): void {
    this.values[entry] = undefined;
    this.starts[entry] = this.keptBytes;
    const shift = this.keptBytes - start;
    this.keptBytes += end - start;
    if (this.keptBytes > this.kept.byteLength) {
      this.kept = new DataView(grown(new Uint8Array(this.kept.buffer), this.keptBytes * 2).buffer);
    }
    const { kept } = this;
    let at = start;
    for (; at + 4 <= end; at += 4) kept.setInt32(at + shift, view.getInt32(at, true), true);
    for (; at < end; at++) kept.setUint8(at + shift, view.getUint8(at));
  }

  private forget(): void {
    this.entries = new TripleInterner();
    this.values = [];
    this.starts = [];
    this.keptBytes = 0;
  }
}

function hashOf(view: DataView, start: number, end: number): number {
  let hash = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1) ^ (hash >>> 13);
  for (; at < end; at++) hash = Math.imul(hash ^ view.getUint8(at), 0x9e3779b1);
  return hash;
}
