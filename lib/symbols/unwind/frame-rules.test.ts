import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InputError } from '@/lib/base/errors';
import { Register } from '@/lib/profile/saved-stacks';
import { evaluate } from './expression';
import { rulesAt } from './frame-rules';

const bytes = (hex: string) => Buffer.from(hex.replaceAll(' ', ''), 'hex');
const common = {
  codeFactor: 1,
  dataFactor: -8,
  returnRegister: Register.RIP,
  hasAugmentation: true,
  pointerEncoding: 0x1b,
  isSignal: false,
  program: bytes('0c0708 9001'),
};
const rulesOf = (program: Uint8Array, distance: number) =>
  rulesAt({ start: 0x1000, end: 0x2000, common, program }, 0x1000 + distance);
const threadAt = (instruction: number) => ({
  registers: Object.assign(new Float64Array(17).fill(NaN), {
    [Register.RSP]: 0x7ffc00001000,
    [Register.RIP]: instruction,
  }),
  wordAt: () => NaN,
});

describe('call frame rules', () => {
  // push rbp; mov rbp, rsp; …; an early return at 20; more of the body from 21.
  const program = bytes('41 0e10 8602 43 0d06 50 0a 0c0708 c6 41 0b');

  it.each([
    [0, Register.RSP, 8, undefined],
    [1, Register.RSP, 16, -16],
    [19, Register.RBP, 16, -16],
    [20, Register.RSP, 8, undefined],
    [21, Register.RBP, 16, -16],
  ])('follow a prologue and an early return, at byte %i', (distance, register, offset, savedAt) => {
    const rules = rulesOf(program, distance);
    expect(rules.frame).toEqual({ kind: 'register', register, offset });
    expect(rules.registers[Register.RBP]).toEqual(savedAt && { kind: 'frame', offset: savedAt, saved: true });
  });

  it('find the frame of a PLT stub before and after its push', () => {
    const expression = bytes('7708 8000 3f 1a 3b 2a 33 24 22');
    const frames = [0x7f0000001030, 0x7f000000103b].map((instruction) =>
      evaluate(expression, threadAt(instruction), []),
    );
    expect(frames).toEqual([0x7ffc00001008, 0x7ffc00001010]);
  });

  it('give rules or a message, and a number, for any bytes', () => {
    const property = fc.property(fc.uint8Array({ maxLength: 40 }), (random) => {
      expect(evaluate(random, threadAt(1), [])).toBeTypeOf('number');
      try {
        return rulesOf(random, 50).registers.length <= 17;
      } catch (error) {
        return error instanceof InputError;
      }
    });
    fc.assert(property, { seed: 6, numRuns: 1000 });
  });
});
