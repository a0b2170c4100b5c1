import { GrowingTable } from '@/lib/base/columns';

/** x86-64 registers by DWARF number: the sixteen general ones, then the instruction pointer. */
export const Register = { RBP: 6, RSP: 7, RIP: 16 } as const;
export const REGISTER_COUNT = 17;

/**
 * User registers and stack words saved with samples (x86-64), to be unwound once the binaries are at hand.
 * Until then the root of such a sample's stack is the user instruction that was running.
 * Only words that point into code or into the stack are kept: unwinding needs no others, and they may be secrets.
 * User addresses have 47 bits, so doubles hold them exactly.
 */
export interface SavedStacks {
  length: number;
  /** The sample: an index into `events`, and a row of that event. */
  event: Int32Array;
  row: Int32Array;
  /** REGISTER_COUNT for each sample; NaN where one was not saved. */
  registers: Float64Array;
  /** How many bytes were saved, from the stack pointer up. */
  savedBytes: Int32Array;
  /** Where each sample's words end in `words`. They start where those of the sample before end. */
  wordsEnd: Uint32Array;
  words: {
    /** Distance from the stack pointer in words, ascending within a sample. */
    slot: Uint16Array;
    value: Float64Array;
    /** For a pointer into code, the address space that held that code at the time. Otherwise NONE. */
    addressSpace: Int32Array;
  };
}

export class SavedStacksBuilder {
  private readonly samples = new GrowingTable({
    event: new Int32Array(),
    row: new Int32Array(),
    savedBytes: new Int32Array(),
    wordsEnd: new Uint32Array(),
  });
  private readonly registers = new GrowingTable({ registers: new Float64Array() });
  private readonly words = new GrowingTable({
    slot: new Uint16Array(),
    value: new Float64Array(),
    addressSpace: new Int32Array(),
  });

  /** Adds a word to the sample that `endSample` will close. */
  addWord(slot: number, value: number, addressSpace: number): void {
    const at = this.words.addRow();
    const { columns } = this.words;
    columns.slot[at] = slot;
    columns.value[at] = value;
    columns.addressSpace[at] = addressSpace;
  }

  endSample(event: number, row: number, registers: ArrayLike<number>, savedBytes: number): void {
    const at = this.samples.addRow();
    const { columns } = this.samples;
    columns.event[at] = event;
    columns.row[at] = row;
    columns.savedBytes[at] = savedBytes;
    columns.wordsEnd[at] = this.words.length;
    for (let register = 0; register < REGISTER_COUNT; register++) {
      const entry = this.registers.addRow();
      this.registers.columns.registers[entry] = registers[register];
    }
  }

  finish(): SavedStacks | null {
    const { length } = this.samples;
    if (length === 0) return null;
    return { length, ...this.samples.finish(), ...this.registers.finish(), words: this.words.finish() };
  }
}
