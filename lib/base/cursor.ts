import { asBuffer } from './byte-source';
import { InputError } from './errors';

export const HALF = 2 ** 32;

/** A product with HALF is a double even where it is 0, and makes one of every length and position computed from it. */
function joined(high: number, low: number): number {
  return high === 0 ? low : high * HALF + low;
}

/** A record or section that is shorter than its own fields say. One instance, because damage can repeat often. */
export const TOO_SHORT = new InputError('a record runs past the end of its section');

/** Reads binary fields one after another, and throws TOO_SHORT rather than pass `end`. 64-bit values are exact up to 2^53. */
export class Cursor {
  readonly bytes: Buffer;
  end: number;
  readonly view: DataView;
  /** Where in a 64-bit field its low half lies. */
  private readonly lowHalf: number;

  /** `originHigh` is the upper half that `address` takes off, so that a kernel's addresses fit a double. */
  constructor(
    bytes: Uint8Array,
    readonly littleEndian: boolean,
    public at = 0,
    private readonly originHigh = 0,
  ) {
    this.bytes = asBuffer(bytes);
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.end = bytes.length;
    this.lowHalf = littleEndian ? 0 : 4;
  }

  get done(): boolean {
    return this.at >= this.end;
  }

  /** Moves past `length` bytes, and returns where they start. */
  skip(length: number): number {
    const start = this.at;
    if (!(start >= 0 && length >= 0 && start + length <= this.end)) throw TOO_SHORT;
    this.at = start + length;
    return start;
  }

  u8(): number {
    return this.bytes[this.skip(1)];
  }

  i8(): number {
    return this.view.getInt8(this.skip(1));
  }

  u16(): number {
    return this.view.getUint16(this.skip(2), this.littleEndian);
  }

  u32(): number {
    return this.view.getUint32(this.skip(4), this.littleEndian);
  }

  i32(): number {
    return this.view.getInt32(this.skip(4), this.littleEndian);
  }

  u64(): number {
    return this.u64At(this.skip(8));
  }

  big(): bigint {
    return this.view.getBigUint64(this.skip(8), this.littleEndian);
  }

  /** The `…At` methods read a 64-bit field that `skip` has already passed over. */
  u64At(at: number): number {
    return joined(this.highAt(at), this.lowAt(at));
  }

  lowAt(at: number): number {
    return this.view.getUint32(at + this.lowHalf, this.littleEndian);
  }

  highAt(at: number): number {
    return this.view.getUint32(at + 4 - this.lowHalf, this.littleEndian);
  }

  i64(): number {
    return Number(this.view.getBigInt64(this.skip(8), this.littleEndian));
  }

  unsigned(size: number): number {
    if (size === 4) return this.u32();
    if (size === 8) return this.u64();
    if (size < 1 || size > 3) throw new InputError(`a field is said to have ${size} bytes`);
    const start = this.skip(size);
    return this.littleEndian ? this.bytes.readUIntLE(start, size) : this.bytes.readUIntBE(start, size);
  }

  /** An address, relative to the file's `addressOrigin`. */
  address(size: number): number {
    if (size !== 8) return this.unsigned(size);
    const at = this.skip(8);
    return joined(this.highAt(at) - this.originHigh, this.lowAt(at));
  }

  uleb(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.u8();
      if (scale < 2 ** 64) value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  sleb(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.u8();
      if (scale < 2 ** 64) value += (byte < 0x80 && byte & 0x40 ? byte - 0x80 : byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  take(length: number): Buffer {
    const start = this.skip(length);
    return this.bytes.subarray(start, start + length);
  }

  /** Moves past a NUL-terminated string, and returns where it starts. */
  skipString(): number {
    const zero = this.bytes.indexOf(0, this.at);
    if (zero < 0) throw TOO_SHORT;
    return this.skip(zero + 1 - this.at);
  }

  string(): string {
    const start = this.skipString();
    return this.bytes.toString('utf8', start, this.at - 1);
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
