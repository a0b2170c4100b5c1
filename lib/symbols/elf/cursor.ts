import { asBuffer } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';

export const HALF = 2 ** 32;

/** Reads fields one after another, and throws InputError past the end. 64-bit values are exact up to 2^53. */
export class Cursor {
  readonly bytes: Buffer;
  /** Set when a read went past the end, which for a partial read means that more is needed. */
  ranOut = false;
  private readonly view: DataView;

  /** `originHigh` is the upper half that `address` takes off, so that a kernel's addresses fit a double. */
  constructor(
    bytes: Uint8Array,
    readonly littleEndian: boolean,
    public at = 0,
    private readonly originHigh = 0,
  ) {
    this.bytes = asBuffer(bytes);
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get done(): boolean {
    return this.at >= this.bytes.length;
  }

  /** Moves past `length` bytes, and returns where they start. */
  skip(length: number): number {
    const start = this.at;
    if (!(start >= 0 && length >= 0 && start + length <= this.bytes.length)) {
      this.ranOut = true;
      throw new InputError('a record runs past the end of its section');
    }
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
    return this.halves(0);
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
    return size === 8 ? this.halves(this.originHigh) : this.unsigned(size);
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
    return this.skip(this.bytes.indexOf(0, this.at) + 1 - this.at || -1);
  }

  string(): string {
    const start = this.skipString();
    return this.bytes.toString('utf8', start, this.at - 1);
  }

  private halves(originHigh: number): number {
    const first = this.u32();
    const second = this.u32();
    return this.littleEndian ? (second - originHigh) * HALF + first : (first - originHigh) * HALF + second;
  }
}
