import { PairMap } from './pair-map';

const STEP_BYTES = 8;

function rotated(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}

/** So that a change in a word's top byte cannot be undone by the next word. */
function spread(word: number): number {
  return rotated(Math.imul(word, 0xcc9e2d51), 15);
}

const oneStep = new DataView(new ArrayBuffer(STEP_BYTES));

/** A short run with zeros after it. Valid until the next call. */
function padded(view: DataView, start: number, end: number): DataView {
  for (let at = 0; at < STEP_BYTES; at++) oneStep.setUint8(at, start + at < end ? view.getUint8(start + at) : 0);
  return oneStep;
}

/**
 * Remembers a number from -1 up for a run of bytes, without making a string of it: nearly every line or stack of a trace
 * repeats an earlier one. A run is known by 64 bits of hash, which saves keeping and comparing it, so a look-up waits
 * for memory only once. When the cache is full it forgets everything, so that its memory does not grow with the input.
 */
export class BytesNumbers {
  private readonly byHash = new PairMap();
  /** The hash of the bytes that were asked for last. */
  private readonly asked = new Int32Array(2);

  constructor(private readonly mostEntries: number) {}

  get count(): number {
    return this.byHash.count;
  }

  /** The same bytes with another `context` are another entry. */
  get(view: DataView, start: number, end: number, context = 0): number | undefined {
    const length = end - start;
    if (length < STEP_BYTES) this.hash(padded(view, start, end), 0, STEP_BYTES, context, length);
    else this.hash(view, start, end, context, length);
    return this.stored();
  }

  /** Asks for the last bytes again, as another entry that also has this `context`. They are not read a second time. */
  narrow(context: number): number | undefined {
    const { asked } = this;
    asked[1] = Math.imul(asked[1] + 1, 0x85ebca6b) ^ spread(context);
    asked[0] += asked[1];
    return this.stored();
  }

  /** Gives a number to the bytes that were asked for last, which had none. */
  set(number: number): number {
    if (this.count === this.mostEntries) this.byHash.clear();
    return this.byHash.add(this.asked[0], this.asked[1], number);
  }

  /** Each half of the hash takes one of a step's two words, and is then added to the other half. */
  private hash(view: DataView, start: number, end: number, context: number, length: number): void {
    let first = Math.imul(context, 0x27d4eb2f);
    let second = Math.imul(length, 0xc2b2ae35) ^ context;
    const lastStep = end - STEP_BYTES;
    for (let next = start; next < end; next += STEP_BYTES) {
      // The last step overlaps the one before it, so that no bytes are left over.
      const at = next < lastStep ? next : lastStep;
      first = Math.imul(first ^ spread(view.getInt32(at, true)), 0x9e3779b1);
      second = Math.imul(second ^ spread(view.getInt32(at + 4, true)), 0x85ebca6b);
      first = (rotated(first, 13) + second) | 0;
      second = (rotated(second, 17) + first) | 0;
    }
    this.asked[0] = first;
    this.asked[1] = second;
  }

  private stored(): number | undefined {
    return this.byHash.get(this.asked[0], this.asked[1]);
  }
}

/** The same for any value. */
export class BytesCache<Value> {
  private readonly indexes: BytesNumbers;
  private readonly values: Value[] = [];
  private lastIndex: number | undefined;

  constructor(private readonly mostEntries: number) {
    this.indexes = new BytesNumbers(mostEntries);
  }

  get(view: DataView, start: number, end: number, context = 0): Value | undefined {
    this.lastIndex = this.indexes.get(view, start, end, context);
    return this.lastIndex === undefined ? undefined : this.values[this.lastIndex];
  }

  /** Gives a meaning to the bytes that were asked for last. */
  set(value: Value): Value {
    this.lastIndex ??= this.indexes.set(this.indexes.count % this.mostEntries);
    return (this.values[this.lastIndex] = value);
  }
}
