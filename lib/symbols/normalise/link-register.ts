// A POWER function returns through the link register, and saves it in its caller's frame only if it calls on. The
// kernel cannot tell which of the two holds at a sample, so a call chain has both: the instruction, the register, that
// slot of the stack, and then the sure callers.
import { FrameFlag, NONE, type Profile } from '@/lib/profile/profile';
import type { FrameRules } from '../unwind/frame-rules';
import type { StackEditor } from './stack-editor';

export interface CodeFacts {
  /** A number that the frames of one function share; NONE without a name. */
  functionOf(frame: number): number;
  /** POWER's call frame information at a frame's address, where its binary was supplied. */
  rulesAt(frame: number): FrameRules | null;
}

const STACK_POINTER = 1;

export function isPowerPc({ host }: Profile): boolean {
  return /^p(ower)?pc/.test(host.architecture ?? '');
}

/**
 * The callers of a stack's leaf, without the stale ones. Undefined where the leaf is not followed by a link register.
 * `rewritten` has what each shorter stack has become.
 */
export function trueCallers(
  { stacks, frames }: Profile,
  stack: number,
  { functionOf, rulesAt }: CodeFacts,
  rewritten: Int32Array,
  editor: StackEditor,
): number | undefined {
  const leaf = stacks.frame[stack];
  const isReturn = (frame: number): boolean => (frames.flags[frame] & FrameFlag.RETURN_ADDRESS) !== 0;
  const isCaller = (at: number): boolean =>
    at !== NONE && isReturn(stacks.frame[at]) && frames.space[stacks.frame[at]] === frames.space[leaf];
  const atRegister = stacks.parent[stack];
  if (isReturn(leaf) || !isCaller(atRegister)) return undefined;
  const register = stacks.frame[atRegister];
  const atSlot = stacks.parent[atRegister];
  const slot = isCaller(atSlot) ? stacks.frame[atSlot] : NONE;
  const sure = slot === NONE ? atSlot : stacks.parent[atSlot];

  // The kernel writes 0 for one of its own addresses that it can see is wrong.
  const isAddress = (frame: number): boolean =>
    frame !== NONE && (frames.addressLow[frame] | frames.addressHigh[frame]) !== 0;
  const inOneFunction = (a: number, b: number): boolean =>
    a === b || (functionOf(a) !== NONE && functionOf(a) === functionOf(b));
  // Once a call has returned, the register points back into the function that made it.
  let keepsRegister = isAddress(register) && !inOneFunction(register, leaf);
  // The slot repeats the register once that is saved. Until then it can hold an earlier call of the same caller.
  let keepsSlot = isAddress(slot) && !(keepsRegister && inOneFunction(slot, register));
  const rules = rulesAt(leaf);
  if (rules) {
    const { frame } = rules;
    const hasOwnFrame = frame.kind !== 'register' || frame.register !== STACK_POINTER || frame.offset !== 0;
    const isSaved = rules.registers[rules.returnRegister]?.kind === 'frame';
    if (hasOwnFrame) keepsRegister = !isSaved;
    // Without a frame of the leaf's own, the slot is a level further up, and sure.
    keepsSlot = isAddress(slot) && (isSaved || !hasOwnFrame);
  }

  let callers = sure === NONE ? NONE : rewritten[sure];
  if (keepsSlot) callers = editor.stack(callers, keepsRegister && !rules ? editor.doubted(slot, 'stale-slot') : slot);
  return keepsRegister ? editor.stack(callers, register) : callers;
}
