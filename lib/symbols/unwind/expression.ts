import { InputError } from '@/lib/base/errors';
import { Cursor } from '@/lib/base/cursor';

/** What an expression can look at. NaN stands for a value that was not saved, and spreads to the result. */
export interface ThreadState {
  registers: Float64Array;
  wordAt(address: number): number;
}

/** DW_OP_*. */
const Op = {
  DEREFERENCE: 0x06,
  DUPLICATE: 0x12,
  DROP: 0x13,
  OVER: 0x14,
  SWAP: 0x16,
  PLUS_CONSTANT: 0x23,
  LITERAL_0: 0x30,
  REGISTER_0: 0x70,
  NOP: 0x96,
} as const;

const CONSTANTS: Record<number, ((cursor: Cursor) => number) | undefined> = {
  0x08: (cursor) => cursor.u8(),
  0x09: (cursor) => cursor.i8(),
  0x0a: (cursor) => cursor.u16(),
  0x0b: (cursor) => (cursor.u16() << 16) >> 16,
  0x0c: (cursor) => cursor.u32(),
  0x0d: (cursor) => cursor.i32(),
  0x0e: (cursor) => cursor.u64(),
  0x0f: (cursor) => cursor.i64(),
  0x10: (cursor) => cursor.uleb(),
  0x11: (cursor) => cursor.sleb(),
};

/** Addresses are wider than JavaScript's 32-bit operators. */
const OPERATORS: Record<number, ((a: bigint, b: bigint) => bigint | boolean) | undefined> = {
  0x1a: (a, b) => a & b,
  0x1c: (a, b) => a - b,
  0x1e: (a, b) => a * b,
  0x21: (a, b) => a | b,
  0x22: (a, b) => a + b,
  0x24: (a, b) => a << (b & 63n),
  0x25: (a, b) => a >> (b & 63n),
  0x27: (a, b) => a ^ b,
  0x29: (a, b) => a === b,
  0x2a: (a, b) => a >= b,
  0x2b: (a, b) => a > b,
  0x2c: (a, b) => a <= b,
  0x2d: (a, b) => a < b,
  0x2e: (a, b) => a !== b,
};

/** The DWARF expressions of PLT stubs, signal frames and realigned stacks. NaN for anything else. */
export function evaluate(program: Uint8Array, thread: ThreadState, stack: number[]): number {
  const cursor = new Cursor(program, true);
  const pop = (): number => stack.pop() ?? NaN;
  try {
    while (!cursor.done) {
      const op = cursor.u8();
      const [constant, operator] = [CONSTANTS[op], OPERATORS[op]];
      if (constant) stack.push(constant(cursor));
      else if (operator) {
        const [b, a] = [pop(), pop()];
        stack.push(Number.isInteger(a) && Number.isInteger(b) ? Number(operator(BigInt(a), BigInt(b))) : NaN);
      } else if (op >= Op.LITERAL_0 && op < Op.LITERAL_0 + 32) stack.push(op - Op.LITERAL_0);
      else if (op >= Op.REGISTER_0 && op < Op.REGISTER_0 + 32)
        stack.push(thread.registers[op - Op.REGISTER_0] + cursor.sleb());
      else if (op === Op.DEREFERENCE) stack.push(thread.wordAt(pop()));
      else if (op === Op.PLUS_CONSTANT) stack.push(pop() + cursor.uleb());
      else if (op === Op.DUPLICATE || op === Op.OVER) stack.push(stack.at(op === Op.OVER ? -2 : -1) ?? NaN);
      else if (op === Op.SWAP) stack.push(pop(), pop());
      else if (op === Op.DROP) pop();
      else if (op !== Op.NOP) return NaN;
    }
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return NaN;
  }
  return pop();
}
