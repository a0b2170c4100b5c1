// Tracepoints as the kernel writes them, in ftrace's buffers and in perf's samples.
import { BytesCache } from '@/lib/base/bytes-cache';
import { asBuffer } from '@/lib/base/byte-source';
import { ARGUMENT_COUNT } from '@/lib/profile/calls';
import { InterruptKind } from '@/lib/profile/event-kinds';
import { NONE } from '@/lib/profile/profile';
import { numberOfNamedCall } from './call-numbers';
import { stateLetters, type FormatField, type TracepointFormat } from './format';
import { operationOf, switchKindOf, type Meaning } from './meanings';
import { Origin, rawNumber, type TracepointEvents } from './tracepoint-events';

/** Bits of `common_flags`: in a hard interrupt, a soft one, or an NMI. */
const IN_INTERRUPT = 0x08 | 0x10 | 0x40;
const CACHED_TEXTS = 2 ** 16;

/** How to read one tracepoint's records. */
export interface RecordLayout {
  leastBytes: number;
  tid: FormatField;
  flags: FormatField;
  readFields(): void;
}

/** Thrown while a layout is made. */
class MissingField extends Error {}

export class RecordReader {
  /** The caller sets the time, CPU and stack before each `read`. */
  readonly origin = new Origin();
  private readonly texts = new BytesCache<string>(CACHED_TEXTS);
  private bytes: Uint8Array = new Uint8Array();
  private view: DataView = new DataView(this.bytes.buffer);
  private start = 0;
  private end = 0;

  constructor(
    private readonly events: TracepointEvents,
    private readonly littleEndian: boolean,
  ) {}

  /** Null if the format lacks a field that the meaning needs. */
  layoutOf(format: TracepointFormat, meaning: Meaning): RecordLayout | null {
    let leastBytes = 0;
    const field = (...names: string[]): FormatField => {
      const found = names.map((name) => format.fields.get(name)).find(Boolean);
      if (!found?.size) throw new MissingField();
      leastBytes = Math.max(leastBytes, found.offset + Math.max(found.size, found.locates ? 4 : 0));
      return found;
    };
    try {
      const [tid, flags] = [field('common_pid'), field('common_flags')];
      const readFields = this.fieldReader(format, meaning, field);
      return { leastBytes, tid, flags, readFields };
    } catch (error) {
      if (error instanceof MissingField) return null;
      throw error;
    }
  }

  /** Returns the kernel's id of the running thread, or NONE if the record is too short. */
  read(layout: RecordLayout, bytes: Uint8Array, start: number, end: number): number {
    if (end - start < layout.leastBytes) return NONE;
    if (bytes !== this.bytes) {
      this.bytes = bytes;
      this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    }
    this.start = start;
    this.end = end;
    const tid = this.signed(layout.tid);
    if (tid < 0) return NONE;
    this.origin.id = this.events.lives.idOf(tid);
    this.origin.isInInterrupt = (this.signed(layout.flags) & IN_INTERRUPT) !== 0;
    layout.readFields();
    return tid;
  }

  private fieldReader(
    format: TracepointFormat,
    meaning: Meaning,
    field: (...names: string[]) => FormatField,
  ): () => void {
    const { events, origin } = this;
    switch (meaning.of) {
      case 'switch': {
        const [name, state, nextTid, nextName] = ['prev_comm', 'prev_state', 'next_pid', 'next_comm'].map((each) =>
          field(each),
        );
        const letters = stateLetters(format);
        const kinds = new Map<number, number>();
        return () => {
          const bits = this.signed(state) & 0xffff;
          if (!kinds.has(bits))
            kinds.set(bits, switchKindOf(letters.map(([bit, letter]) => (bits & bit ? letter : '')).join('')));
          events.lives.noteName(origin.id, this.text(name), origin.timeNs);
          events.addSwitch(origin, kinds.get(bits)!, this.mentioned(nextTid, nextName));
        };
      }
      case 'wakeup': {
        const [tid, name] = [field('pid'), field('comm')];
        return () => events.addWakeup(origin, meaning.record, this.mentioned(tid, name));
      }
      case 'call-entry': {
        const numberOf = this.numberReader(meaning.call, field);
        const parts = meaning.call ? namedArguments(format).map((name) => field(name)) : arrayParts(field('args'));
        return () => {
          for (let at = 0; at < ARGUMENT_COUNT; at++)
            events.arguments[at] = at < parts.length ? this.word(parts[at]) : 0;
          events.enterCall(origin, numberOf());
        };
      }
      case 'call-exit': {
        const [numberOf, result] = [this.numberReader(meaning.call, field), field('ret')];
        return () => events.exitCall(origin, numberOf(), this.signed(result));
      }
      case 'request': {
        const [device, sector, sectors, rwbs] = ['dev', 'sector', 'nr_sector', 'rwbs'].map((each) => field(each));
        return () => {
          const operation = operationOf(this.text(rwbs));
          events.addRequest(origin, meaning.step, this.word(device), operation, this.word(sector), this.word(sectors));
        };
      }
      case 'interrupt-entry': {
        const number = field('irq', 'vec', 'vector');
        const name = meaning.kind === InterruptKind.HARD ? field('name') : undefined;
        return () => events.enterInterrupt(origin, meaning.kind, this.signed(number), name && this.text(name));
      }
      case 'interrupt-exit': {
        const number = field('irq', 'vec', 'vector');
        return () => events.exitInterrupt(origin, meaning.kind, this.signed(number));
      }
    }
  }

  private numberReader(call: string | undefined, field: (name: string) => FormatField): () => number {
    if (call === undefined) {
      const id = field('id');
      return () => rawNumber(this.signed(id));
    }
    const number = numberOfNamedCall(call);
    if (number === undefined) throw new MissingField();
    return () => number;
  }

  /** Another thread than the running one. */
  private mentioned(tid: FormatField, name: FormatField): number {
    const { lives } = this.events;
    const id = lives.idOf(this.signed(tid));
    lives.noteName(id, this.text(name), this.origin.timeNs);
    return id;
  }

  /** Exact up to 2⁵³. */
  private signed({ offset, size }: FormatField): number {
    const { view, littleEndian } = this;
    const at = this.start + offset;
    if (size === 4) return view.getInt32(at, littleEndian);
    if (size !== 8) return size === 2 ? view.getInt16(at, littleEndian) : view.getInt8(at);
    const high = view.getInt32(littleEndian ? at + 4 : at, littleEndian);
    return high * 2 ** 32 + view.getUint32(littleEndian ? at : at + 4, littleEndian);
  }

  /** Unsigned in 32 bits, where addresses use the top bit. Signed in 64, where only that keeps small negatives exact. */
  private word(field: FormatField): number {
    return field.size === 4 ? this.signed(field) >>> 0 : this.signed(field);
  }

  private text({ offset, size, locates }: FormatField): string {
    const { bytes, view, texts } = this;
    let start = this.start + offset;
    let limit = start + size;
    if (locates) {
      const place = view.getUint32(start, this.littleEndian);
      start = Math.min(this.end, (locates === 'from-field' ? start + 4 : this.start) + (place & 0xffff));
      limit = Math.min(this.end, start + (place >>> 16));
    }
    let end = start;
    while (end < limit && bytes[end] !== 0) end++;
    return texts.get(view, start, end) ?? texts.set(asBuffer(bytes).toString('utf8', start, end));
  }
}

function arrayParts({ offset, size }: FormatField): FormatField[] {
  const each = Math.floor(size / ARGUMENT_COUNT);
  if (each === 0) throw new MissingField();
  return Array.from({ length: ARGUMENT_COUNT }, (_, at) => ({ offset: offset + at * each, size: each }));
}

/** They follow the call's number. Newer kernels add copies of what some point at. */
function namedArguments({ fields }: TracepointFormat): string[] {
  const own = [...fields].filter(([name, { locates }]) => !name.startsWith('common_') && !locates);
  return own.slice(1, 1 + ARGUMENT_COUNT).map(([name]) => name);
}
