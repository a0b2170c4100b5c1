import { grown } from '@/lib/base/columns';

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

const FIRST_CAPACITY = 256;

export class SavedStacksBuilder {
  private wordCount = 0;
  private readonly table: SavedStacks = {
    length: 0,
    event: new Int32Array(FIRST_CAPACITY),
    row: new Int32Array(FIRST_CAPACITY),
    registers: new Float64Array(FIRST_CAPACITY * REGISTER_COUNT),
    savedBytes: new Int32Array(FIRST_CAPACITY),
    wordsEnd: new Uint32Array(FIRST_CAPACITY),
    words: {
      slot: new Uint16Array(FIRST_CAPACITY),
      value: new Float64Array(FIRST_CAPACITY),
      addressSpace: new Int32Array(FIRST_CAPACITY),
    },
  };

  /** Adds a word to the sample that `endSample` will close. */
  addWord(slot: number, value: number, addressSpace: number): void {
    const { words } = this.table;
    const at = this.wordCount++;
    if (at === words.slot.length) {
      words.slot = grown(words.slot, at * 2);
      words.value = grown(words.value, at * 2);
      words.addressSpace = grown(words.addressSpace, at * 2);
    }
    words.slot[at] = slot;
    words.value[at] = value;
    words.addressSpace[at] = addressSpace;
  }

  endSample(event: number, row: number, registers: ArrayLike<number>, savedBytes: number): void {
    const { table } = this;
    const at = table.length++;
    if (at === table.event.length) {
      table.event = grown(table.event, at * 2);
      table.row = grown(table.row, at * 2);
      table.registers = grown(table.registers, at * 2 * REGISTER_COUNT);
      table.savedBytes = grown(table.savedBytes, at * 2);
      table.wordsEnd = grown(table.wordsEnd, at * 2);
    }
    table.event[at] = event;
    table.row[at] = row;
    table.registers.set(registers, at * REGISTER_COUNT);
    table.savedBytes[at] = savedBytes;
    table.wordsEnd[at] = this.wordCount;
  }

  finish(): SavedStacks | null {
    const { length, event, row, registers, savedBytes, wordsEnd, words } = this.table;
    if (length === 0) return null;
    return {
      length,
      event: event.subarray(0, length),
      row: row.subarray(0, length),
      registers: registers.subarray(0, length * REGISTER_COUNT),
      savedBytes: savedBytes.subarray(0, length),
      wordsEnd: wordsEnd.subarray(0, length),
      words: {
        slot: words.slot.subarray(0, this.wordCount),
        value: words.value.subarray(0, this.wordCount),
        addressSpace: words.addressSpace.subarray(0, this.wordCount),
      },
    };
  }
}
