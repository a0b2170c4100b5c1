import { firstNotBefore } from '@/lib/base/sorted';
import { NONE } from '@/lib/profile/profile';
import { Register, REGISTER_COUNT, type SavedStacks } from '@/lib/profile/saved-stacks';
import { evaluate, type ThreadState } from './expression';
import type { FrameRules, Rule } from './frame-rules';

/** The registers of one sample, stepped from caller to caller over its saved stack. */
export class SavedThread implements ThreadState {
  registers = new Float64Array(REGISTER_COUNT);
  /** The address space of the code at the instruction pointer. */
  addressSpace = NONE;
  /** The last step needed a word beyond those that were saved. */
  ranOffEnd = false;
  private spare = new Float64Array(REGISTER_COUNT);
  private stackStart = 0;
  private stackEnd = 0;
  private firstWord = 0;
  private endWord = 0;
  /** The address space of the word read last. */
  private wordSpace = NONE;

  constructor(private readonly saved: SavedStacks) {}

  load(sample: number, addressSpace: number): void {
    const { registers, savedBytes, wordsEnd } = this.saved;
    this.registers.set(registers.subarray(sample * REGISTER_COUNT, (sample + 1) * REGISTER_COUNT));
    this.addressSpace = addressSpace;
    this.stackStart = this.registers[Register.RSP];
    this.stackEnd = this.stackStart + savedBytes[sample];
    this.firstWord = sample === 0 ? 0 : wordsEnd[sample - 1];
    this.endWord = wordsEnd[sample];
  }

  wordAt(address: number): number {
    const { slot, value, addressSpace } = this.saved.words;
    const wanted = (address - this.stackStart) / 8;
    if (address + 8 > this.stackEnd) this.ranOffEnd = true;
    const word = firstNotBefore(this.endWord, (at) => slot[at] < wanted, this.firstWord);
    if (word === this.endWord || slot[word] !== wanted) return NaN;
    this.wordSpace = addressSpace[word];
    return value[word];
  }

  /** Becomes the caller. False where the rules lead to no code, or not up the stack. */
  step(rules: FrameRules): boolean {
    const { registers, spare: caller } = this;
    this.ranOffEnd = false;
    const frame = this.follow(rules.frame, NaN, NaN);
    this.wordSpace = this.addressSpace;
    const returnRule = rules.registers[rules.returnRegister];
    const returnAddress = returnRule ? this.follow(returnRule, frame, NaN) : NaN;
    const returnSpace = this.wordSpace;
    // Only a function that has taken its return address off the stack, as vfork does, has an empty frame.
    const climbs =
      frame > registers[Register.RSP] ||
      (frame === registers[Register.RSP] && returnAddress !== registers[Register.RIP]);
    if (!climbs || !(returnAddress > 0) || returnSpace === NONE) return false;
    for (let number = 0; number < REGISTER_COUNT; number++) {
      const rule = rules.registers[number];
      const kept = number === Register.RSP ? frame : registers[number];
      caller[number] = rule ? this.follow(rule, frame, kept) : kept;
    }
    caller[Register.RIP] = returnAddress;
    [this.registers, this.spare] = [caller, registers];
    this.addressSpace = returnSpace;
    return true;
  }

  private follow(rule: Rule, frame: number, current: number): number {
    if (rule.kind === 'undefined') return NaN;
    if (rule.kind === 'register') return this.registers[rule.register] + rule.offset;
    const result =
      rule.kind === 'frame' ? frame + rule.offset : evaluate(rule.program, this, Number.isNaN(frame) ? [] : [frame]);
    if (!rule.saved) return result;
    // In an epilogue the rules still point at registers that have been popped, and so hold their values again.
    return result < this.stackStart ? current : this.wordAt(result);
  }
}
