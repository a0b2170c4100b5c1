import { firstNotBefore } from '@/lib/base/sorted';
import { asBuffer } from '@/lib/base/byte-source';
import { grown } from '@/lib/base/columns';
import { UnreadLines } from '@/lib/base/lines';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { isAssemblerLabel, Visibility, type Alias } from '../aliases';
import { HEX_VALUE, NEWLINE, RETURN, SPACE, TAB } from './data-lines';
import { isPreamble, KALLSYMS_LINE } from './line-shapes';

const [DOLLAR, DOT, OPEN_BRACKET, CLOSE_BRACKET] = [36, 46, 91, 93];
/** Flipping it makes signed halves sort as unsigned ones do, and those need no boxing while the code is still cold. */
const TOP_BIT = 1 << 31;
const TEXT_TYPES: Record<string, number | undefined> = {
  T: Visibility.GLOBAL,
  W: Visibility.WEAK,
  w: Visibility.WEAK,
  t: Visibility.LOCAL,
};

/** /proc/kallsyms or a System.map. Symbols are known by their position in address order, and stay bytes until asked for. */
export class Kallsyms {
  length = 0;
  readonly warnings: string[];
  /** The first is the empty name of the kernel itself. */
  readonly moduleNames = [''];
  private readonly bytes: Buffer;
  /** With TOP_BIT flipped. */
  private high: Int32Array;
  private low: Int32Array;
  /** Where the type letter is; the name follows it. */
  private typeAt: Uint32Array;
  private module: Uint16Array;
  private readonly order: Uint32Array;
  private lastModule = { start: 0, length: 0, index: 0 };

  constructor(file: SymbolFile) {
    this.bytes = asBuffer(file.source.read(0, file.source.size));
    const capacity = 16 + Math.floor(this.bytes.length / 30);
    this.high = new Int32Array(capacity);
    this.low = new Int32Array(capacity);
    this.typeAt = new Uint32Array(capacity);
    this.module = new Uint16Array(capacity);
    const unread = new UnreadLines(file.name);
    const ending = this.bytes.includes(NEWLINE) ? NEWLINE : RETURN;
    for (let start = 0, line = 1; start < this.bytes.length; line++) {
      const before = this.length;
      start = this.addPlainLines(start);
      line += this.length - before;
      const end = this.bytes.indexOf(ending, start) + 1 || this.bytes.length;
      if (!this.addLine(start, end)) {
        const text = this.bytes.toString('utf8', start, end).trim();
        // Old kernels hide addresses as "(null)"; nm lists undefined symbols without one.
        if (!isPreamble(text) && !KALLSYMS_LINE.test(text) && !/^[Uw] \S+$/.test(text)) unread.add(text, line);
      }
      start = end;
    }
    this.warnings = unread.warnings();
    this.order = this.sort();
  }

  /** Whether it was read under `kptr_restrict`. */
  get hidden(): boolean {
    return this.length === 0 || this.addressAt(this.length - 1) === 0n;
  }

  addressAt(position: number): bigint {
    const row = this.order[position];
    return (BigInt((this.high[row] ^ TOP_BIT) >>> 0) << 32n) | BigInt((this.low[row] ^ TOP_BIT) >>> 0);
  }

  moduleAt(position: number): string {
    return this.moduleNames[this.module[this.order[position]]];
  }

  /** The last symbol at or below the address, or -1. */
  positionOf(address: bigint): number {
    if (address < 0n || address >> 64n > 0n) return -1;
    const [high, low] = [Number(address >> 32n) ^ TOP_BIT, Number(address & 0xffffffffn) ^ TOP_BIT];
    const isAtOrBelow = (row: number): boolean =>
      this.high[row] < high || (this.high[row] === high && this.low[row] <= low);
    return firstNotBefore(this.length, (at) => isAtOrBelow(this.order[at])) - 1;
  }

  /** The text symbols that share the address of `position`, which is the last of them. */
  textNamesAt(position: number): Alias[] {
    const aliases: Alias[] = [];
    for (let at = position; at >= 0 && this.compare(this.order[at], this.order[position]) === 0; at--) {
      const typeAt = this.typeAt[this.order[at]];
      const visibility = TEXT_TYPES[String.fromCharCode(this.bytes[typeAt])];
      if (visibility !== undefined) aliases.push({ name: this.nameAfter(typeAt), visibility });
    }
    return aliases;
  }

  /** The lowest address in the run of one module's symbols that `position` is in. */
  moduleStartAt(position: number): bigint {
    const module = this.module[this.order[position]];
    while (position > 0 && this.module[this.order[position - 1]] === module) position--;
    return this.addressAt(position);
  }

  /** The address of one of the kernel's own symbols. It searches the text, so it is for a few anchors only. */
  addressOf(name: string): bigint | undefined {
    const { bytes } = this;
    for (let at = bytes.indexOf(name); at >= 0; at = bytes.indexOf(name, at + 1)) {
      if (bytes[at - 1] > SPACE || bytes[at + name.length] > SPACE) continue;
      const around = bytes.toString('latin1', Math.max(0, at - 64), at);
      const [, address] = /(?:^|\s)([0-9a-f]{8,16})\s+\S\s+$/i.exec(around) ?? [];
      const inModule = /^[ \t]+\[/.test(bytes.toString('latin1', at + name.length, at + name.length + 16));
      if (address && !inModule) return BigInt(`0x${address}`);
    }
    return undefined;
  }

  private nameAfter(typeAt: number): string {
    const { bytes } = this;
    let start = typeAt + 1;
    while (bytes[start] <= SPACE) start++;
    let end = start;
    while (bytes[end] > SPACE) end++;
    return bytes.toString('utf8', start, end);
  }

  /** Takes a run of the 64-bit kernel's own lines, as it wrote them, in one tight loop. Returns where the run ends. */
  private addPlainLines(start: number): number {
    const { bytes, high, low, typeAt } = this;
    const hex = HEX_VALUE;
    const size = bytes.length;
    let row = this.length;
    for (; row < high.length && start + 20 < size; row++) {
      let upper = 0;
      let lower = 0;
      let digits = 0;
      for (let at = start; at < start + 8; at++) {
        const first = hex[bytes[at]];
        const second = hex[bytes[at + 8]];
        digits |= first | second;
        upper = (upper << 4) | first;
        lower = (lower << 4) | second;
      }
      if (digits < 0 || bytes[start + 16] !== SPACE || bytes[start + 18] !== SPACE) break;
      if (bytes[start + 17] <= SPACE || bytes[start + 19] <= DOT) break;
      let end = start + 20;
      while (end < size - 1 && bytes[end] > SPACE) end++;
      if (bytes[end] !== NEWLINE) break;
      high[row] = upper ^ TOP_BIT;
      low[row] = lower ^ TOP_BIT;
      typeAt[row] = start + 17;
      start = end + 1;
    }
    this.length = row;
    return start;
  }

  /** Takes any one line; false if it is no symbol. */
  private addLine(start: number, end: number): boolean {
    const { bytes } = this;
    while (end > start && bytes[end - 1] <= SPACE) end--;
    while (start < end && bytes[start] <= SPACE) start++;
    let at = start;
    let high = 0;
    let low = 0;
    for (let digit; at < end && (digit = HEX_VALUE[bytes[at]]) >= 0; at++) {
      high = (high << 4) | (low >>> 28);
      low = (low << 4) | digit;
    }
    if ((at - start !== 16 && at - start !== 8) || at + 3 >= end || bytes[at] > SPACE) return false;
    while (bytes[at] <= SPACE) at++;
    if (at + 2 >= end || (bytes[at + 1] !== SPACE && bytes[at + 1] !== TAB)) return false;
    if ((bytes[at + 2] === DOLLAR || bytes[at + 2] === DOT) && isAssemblerLabel(this.nameAfter(at))) return true;

    if (this.length === this.high.length) this.grow();
    const row = this.length++;
    this.high[row] = high ^ TOP_BIT;
    this.low[row] = low ^ TOP_BIT;
    this.typeAt[row] = at;
    if (bytes[end - 1] === CLOSE_BRACKET) this.module[row] = this.moduleBefore(end - 1, at);
    return true;
  }

  /** A module's lines stand together, so its name is decoded only where it changes. */
  private moduleBefore(close: number, limit: number): number {
    const { bytes, lastModule } = this;
    let start = close;
    while (start > limit && bytes[start - 1] !== OPEN_BRACKET) start--;
    const length = close - start;
    let same = length === lastModule.length;
    for (let at = 0; same && at < length; at++) same = bytes[start + at] === bytes[lastModule.start + at];
    if (same) return lastModule.index;
    const name = bytes.toString('utf8', start, close);
    const known = this.moduleNames.indexOf(name);
    if (known < 0 && this.moduleNames.length > 0xffff) return 0;
    this.lastModule = { start, length, index: known >= 0 ? known : this.moduleNames.push(name) - 1 };
    return this.lastModule.index;
  }

  private grow(): void {
    const capacity = this.length * 2;
    this.high = grown(this.high, capacity);
    this.low = grown(this.low, capacity);
    this.typeAt = grown(this.typeAt, capacity);
    this.module = grown(this.module, capacity);
  }

  private compare(a: number, b: number): number {
    return this.high[a] - this.high[b] || this.low[a] - this.low[b];
  }

  /** The kernel's own symbols come first and in order: only the rest is sorted, and then merged in from the back. */
  private sort(): Uint32Array {
    const { length, high, low } = this;
    const order = new Uint32Array(length);
    let sorted = 0;
    for (; sorted < length; sorted++) {
      const before = sorted - 1;
      if (sorted > 0 && (high[sorted] === high[before] ? low[sorted] < low[before] : high[sorted] < high[before]))
        break;
      order[sorted] = sorted;
    }
    const rest = Array.from({ length: length - sorted }, (_, at) => sorted + at).sort((a, b) => this.compare(a, b));
    for (let to = length - 1, first = sorted - 1, second = rest.length - 1; second >= 0; to--) {
      order[to] = first >= 0 && this.compare(first, rest[second]) > 0 ? first-- : rest[second--];
    }
    return order;
  }
}
