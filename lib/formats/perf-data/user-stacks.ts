import { plural } from '@/lib/base/format';
import { NONE } from '@/lib/profile/profile';
import { Register, REGISTER_COUNT, SavedStacksBuilder } from '@/lib/profile/saved-stacks';
import type { EventAttributes } from './attributes';
import type { CallChains } from './call-chain';
import type { Cursor } from '@/lib/base/cursor';
import type { Moment } from './moments';
import type { Sample } from './sample';

/** perf's number for each x86-64 register, in DWARF's order. */
const X86_64_REGISTERS = [0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8];
/** perf's number for the instruction pointer. */
const INSTRUCTION_POINTERS: [architecture: RegExp, register: number][] = [
  [/^(x86_64|i\d86)$/, 8],
  [/^(aarch64|arm64|ppc)/, 32],
  [/^arm/, 15],
  [/^s390/, 33],
  [/^(riscv|loongarch|mips)/, 0],
];
/** A word this near above the stack pointer is taken for a pointer into the stack. */
const STACK_REACH_BYTES = 2 ** 26;
const USER_ADDRESS_LIMIT = 2 ** 47;
const LOWEST_CODE_ADDRESS = 4096;

/** Keeps what `--call-graph dwarf` saved of each sample's user stack. */
export class UserStacks {
  readonly builder = new SavedStacksBuilder();
  private readonly registers = new Float64Array(REGISTER_COUNT);
  private readonly instructionPointer: number;
  private unsupported = 0;

  constructor(
    private readonly chains: CallChains,
    private readonly architecture = 'x86_64',
  ) {
    this.instructionPointer = INSTRUCTION_POINTERS.find(([pattern]) => pattern.test(architecture))?.[1] ?? NONE;
  }

  /** Where the sample has the user's instruction pointer, or NONE. */
  ipPosition(sample: Sample, event: EventAttributes): number {
    return registerPosition(sample, event, this.instructionPointer);
  }

  save(body: Cursor, sample: Sample, event: EventAttributes, moment: Moment, eventIndex: number, row: number): void {
    if (this.architecture !== 'x86_64' || !sample.is64Bit) {
      this.unsupported++;
      return;
    }
    const { registers, builder } = this;
    X86_64_REGISTERS.forEach((register, number) => {
      const at = registerPosition(sample, event, register);
      registers[number] = at === NONE ? NaN : body.u64At(at);
    });
    const stackPointer = registers[Register.RSP];
    for (let slot = 0; slot < sample.stackBytes >> 3; slot++) {
      const value = body.u64At(sample.stackAt + slot * 8);
      if (value < LOWEST_CODE_ADDRESS || value >= USER_ADDRESS_LIMIT) continue;
      const space = this.chains.spaceOfCode(value, moment);
      const isOnStack = value >= stackPointer && value < stackPointer + STACK_REACH_BYTES;
      if (space !== NONE || isOnStack) builder.addWord(slot, value, space);
    }
    builder.endSample(eventIndex, row, registers, sample.stackBytes);
  }

  warnings(file: string): string[] {
    if (this.unsupported === 0) return [];
    return [
      `${file}: the saved stacks of ${plural(this.unsupported, 'sample')} are not of x86-64 code, so they have no ` +
        'user callers. Upload the output of perf script instead, or record with --call-graph fp.',
    ];
  }
}

function registerPosition(sample: Sample, event: EventAttributes, register: number): number {
  const index = sample.registersAt === NONE ? NONE : event.userRegisters.indexOf(register);
  return index === NONE ? NONE : sample.registersAt + index * 8;
}
