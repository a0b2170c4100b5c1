import { asBuffer } from '@/lib/base/byte-source';

/** A record or section that is shorter than its own fields say. One instance, because damage can repeat often. */
export const TOO_SHORT = new RangeError('It is shorter than its fields.');

const TWO_TO_32 = 2 ** 32;

/** Reads fields one after another, in the recording's byte order. Throws TOO_SHORT rather than pass `end`. */
export class Cursor {
  at = 0;
  end: number;
  private readonly bytes: Buffer;
  private readonly view: DataView;
  private readonly lowHalf: number;

  constructor(
    bytes: Uint8Array,
    readonly littleEndian: boolean,
  ) {
    this.bytes = asBuffer(bytes);
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.end = bytes.length;
    this.lowHalf = littleEndian ? 0 : 4;
  }

  /** Passes over `length` bytes, and returns where they start. */
  skip(length: number): number {
    const start = this.at;
    if (!(length >= 0 && length <= this.end - start)) throw TOO_SHORT;
    this.at += length;
    return start;
  }

  u8(): number {
    return this.bytes[this.skip(1)];
  }

  u16(): number {
    return this.view.getUint16(this.skip(2), this.littleEndian);
  }

  u32(): number {
    return this.view.getUint32(this.skip(4), this.littleEndian);
  }

  i32(): number {
    return this.u32() | 0;
  }

  /** Exact up to 2^53. */
  u64(): number {
    return this.u64At(this.skip(8));
  }

  big(): bigint {
    return this.view.getBigUint64(this.skip(8), this.littleEndian);
  }

  /** The `…At` methods read a 64-bit field that `skip` has already passed over. */
  u64At(at: number): number {
    return this.highAt(at) * TWO_TO_32 + this.lowAt(at);
  }

  lowAt(at: number): number {
    return this.view.getUint32(at + this.lowHalf, this.littleEndian);
  }

  highAt(at: number): number {
    return this.view.getUint32(at + 4 - this.lowHalf, this.littleEndian);
  }

  take(length: number): Buffer {
    const start = this.skip(length);
    return this.bytes.subarray(start, start + length);
  }

  /** A cursor over the next `length` bytes. */
  section(length: number): Cursor {
    return new Cursor(this.take(length), this.littleEndian);
  }

  /** Text up to the first zero in the next `length` bytes. */
  text(length = this.end - this.at): string {
    const field = this.take(length);
    const zero = field.indexOf(0);
    return field.toString('utf8', 0, zero < 0 ? length : zero);
  }

  /** Text after a 32-bit length. */
  countedText(): string {
    return this.text(this.u32());
  }
}

/** Runs `read`, and says whether its data was long enough. */
export function readsWhole(read: () => void): boolean {
  try {
    read();
    return true;
  } catch (error) {
    if (error !== TOO_SHORT) throw error;
    return false;
  }
}
