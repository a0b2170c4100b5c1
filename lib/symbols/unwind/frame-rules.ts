import { InputError } from '@/lib/base/errors';
import { REGISTER_COUNT } from '@/lib/profile/saved-stacks';
import { Cursor } from '@/lib/base/cursor';

/** A CIE: what the entries of many functions share. */
export interface CommonEntry {
  codeFactor: number;
  dataFactor: number;
  returnRegister: number;
  hasAugmentation: boolean;
  pointerEncoding: number;
  /** Its functions return from a signal handler, so the "return address" is the interrupted instruction itself. */
  isSignal: boolean;
  program: Uint8Array;
}

/** An FDE: one function's range of ELF addresses, and the program that gives its rules. */
export interface FrameEntry {
  start: number;
  end: number;
  common: CommonEntry;
  program: Uint8Array;
}

/** How to get a value of the caller. `saved` means that the result is only the value's address on the stack. */
export type Rule =
  | { kind: 'undefined' }
  | { kind: 'frame'; offset: number; saved: boolean }
  | { kind: 'register'; register: number; offset: number }
  | { kind: 'expression'; program: Uint8Array; saved: boolean };

export interface FrameRules {
  /** The canonical frame address: the caller's stack pointer. */
  frame: Rule;
  /** By DWARF register number. One without a rule keeps its value. */
  registers: (Rule | undefined)[];
  returnRegister: number;
  isSignal: boolean;
}

/** DW_CFA_*. The first three keep an operand in their low six bits. */
const Op = {
  ADVANCE: 0x40,
  OFFSET: 0x80,
  RESTORE: 0xc0,
  NOP: 0x00,
  ADVANCE_1: 0x02,
  ADVANCE_2: 0x03,
  ADVANCE_4: 0x04,
  OFFSET_EXTENDED: 0x05,
  RESTORE_EXTENDED: 0x06,
  UNDEFINED: 0x07,
  SAME_VALUE: 0x08,
  REGISTER: 0x09,
  REMEMBER_STATE: 0x0a,
  RESTORE_STATE: 0x0b,
  DEFINE_FRAME: 0x0c,
  FRAME_REGISTER: 0x0d,
  FRAME_OFFSET: 0x0e,
  FRAME_EXPRESSION: 0x0f,
  EXPRESSION: 0x10,
  OFFSET_SIGNED: 0x11,
  DEFINE_FRAME_SIGNED: 0x12,
  FRAME_OFFSET_SIGNED: 0x13,
  VALUE_OFFSET: 0x14,
  VALUE_OFFSET_SIGNED: 0x15,
  VALUE_EXPRESSION: 0x16,
  ARGUMENTS_SIZE: 0x2e,
  NEGATIVE_OFFSET: 0x2f,
} as const;

/** Runs the entry's program up to `address`. Throws InputError where it is damaged. */
export function rulesAt(entry: FrameEntry, address: number): FrameRules {
  const { common } = entry;
  const machine = new RuleMachine(common);
  machine.run(common.program, Infinity);
  machine.initial = [...machine.registers];
  machine.run(entry.program, address - entry.start);
  const { frame, registers } = machine;
  return { frame, registers, returnRegister: common.returnRegister, isSignal: common.isSignal };
}

class RuleMachine {
  frame: Rule = { kind: 'undefined' };
  registers: FrameRules['registers'] = [];
  initial: FrameRules['registers'] = [];
  /** These outlast a rule by expression, which a later instruction may turn back into one by register. */
  private frameRegister = 0;
  private frameOffset = 0;
  private readonly remembered: object[] = [];

  constructor(private readonly common: CommonEntry) {}

  run(program: Uint8Array, distance: number): void {
    const cursor = new Cursor(program, true);
    for (let location = 0; location <= distance && !cursor.done;) {
      const byte = cursor.u8();
      const op = byte & 0xc0 || byte;
      if (op === Op.ADVANCE) location += (byte & 0x3f) * this.common.codeFactor;
      else if (op >= Op.ADVANCE_1 && op <= Op.ADVANCE_4)
        location += cursor.unsigned(1 << (op - Op.ADVANCE_1)) * this.common.codeFactor;
      else this.step(op, byte & 0x3f, cursor);
    }
  }

  private step(op: number, operand: number, cursor: Cursor): unknown {
    const { dataFactor } = this.common;
    const fromFrame = (factored: number, saved: boolean): Rule => ({
      kind: 'frame',
      offset: factored * dataFactor,
      saved,
    });
    const expression = (saved: boolean): Rule => ({ kind: 'expression', program: cursor.take(cursor.uleb()), saved });
    const restore = (register: number): void => this.set(register, this.initial[register]);
    switch (op) {
      case Op.NOP:
        return;
      case Op.ARGUMENTS_SIZE:
        return cursor.uleb();
      case Op.OFFSET:
        return this.set(operand, fromFrame(cursor.uleb(), true));
      case Op.OFFSET_EXTENDED:
      case Op.VALUE_OFFSET:
        return this.set(cursor.uleb(), fromFrame(cursor.uleb(), op === Op.OFFSET_EXTENDED));
      case Op.OFFSET_SIGNED:
      case Op.VALUE_OFFSET_SIGNED:
        return this.set(cursor.uleb(), fromFrame(cursor.sleb(), op === Op.OFFSET_SIGNED));
      case Op.NEGATIVE_OFFSET:
        return this.set(cursor.uleb(), fromFrame(-cursor.uleb(), true));
      case Op.RESTORE:
        return restore(operand);
      case Op.RESTORE_EXTENDED:
        return restore(cursor.uleb());
      case Op.UNDEFINED:
        return this.set(cursor.uleb(), { kind: 'undefined' });
      case Op.SAME_VALUE:
        return this.set(cursor.uleb(), undefined);
      case Op.REGISTER:
        return this.set(cursor.uleb(), { kind: 'register', register: cursor.uleb(), offset: 0 });
      case Op.EXPRESSION:
      case Op.VALUE_EXPRESSION:
        return this.set(cursor.uleb(), expression(op === Op.EXPRESSION));
      case Op.REMEMBER_STATE: {
        const { frame, frameRegister, frameOffset } = this;
        return this.remembered.push({ frame, frameRegister, frameOffset, registers: [...this.registers] });
      }
      case Op.RESTORE_STATE:
        return Object.assign(this, this.remembered.pop());
      case Op.DEFINE_FRAME:
        return this.defineFrame(cursor.uleb(), cursor.uleb());
      case Op.DEFINE_FRAME_SIGNED:
        return this.defineFrame(cursor.uleb(), cursor.sleb() * dataFactor);
      case Op.FRAME_REGISTER:
        return this.defineFrame(cursor.uleb(), this.frameOffset);
      case Op.FRAME_OFFSET:
        return this.defineFrame(this.frameRegister, cursor.uleb());
      case Op.FRAME_OFFSET_SIGNED:
        return this.defineFrame(this.frameRegister, cursor.sleb() * dataFactor);
      case Op.FRAME_EXPRESSION:
        return (this.frame = expression(false));
      default:
        throw new InputError(`instruction 0x${op.toString(16)} is unknown`);
    }
  }

  /** Rules for vector registers are of no use here. */
  private set(register: number, rule: Rule | undefined): void {
    if (register < REGISTER_COUNT || register === this.common.returnRegister) this.registers[register] = rule;
  }

  private defineFrame(register: number, offset: number): void {
    this.frameRegister = register;
    this.frameOffset = offset;
    this.frame = { kind: 'register', register, offset };
  }
}
