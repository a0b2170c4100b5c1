import { formatAddress } from '@/lib/base/format';
import { Machine } from '../elf/elf-file';
import { decodeArm64 } from './arm64';
import type { CodeHolder, CodeRelocation, FunctionBody, TargetSymbol } from './code-holder';
import type { Decoder, Instruction, Syntax } from './instruction';
import { decodeX86 } from './x86';

export interface NamedInstruction extends Instruction {
  /** The function that it calls or jumps to; in a module, also the data that it refers to. */
  target?: TargetSymbol;
}

const DECODERS: Record<number, Decoder | undefined> = {
  [Machine.X86_64]: (code, syntax) => decodeX86(64, code, syntax),
  [Machine.I386]: (code, syntax) => decodeX86(32, code, syntax),
  [Machine.AARCH64]: decodeArm64,
};

export function hasSyntaxes(machine: number): boolean {
  return machine === Machine.X86_64 || machine === Machine.I386;
}

/** The instructions of the function at `start`. Null for a processor that has no decoder. */
export async function disassemble(
  holder: CodeHolder,
  start: number,
  body: FunctionBody,
  syntax: Syntax,
): Promise<NamedInstruction[] | null> {
  const instructions = await DECODERS[body.machine]?.({ bytes: body.bytes, start, origin: holder.origin }, syntax);
  if (!instructions) return null;
  const end = start + body.bytes.length;
  let next = 0;
  return instructions.map((decoded) => {
    while (body.relocations[next]?.address < decoded.address) next++;
    const relocation = body.relocations.at(next);
    const isRelocated = relocation && relocation.address < decoded.address + decoded.size;
    const instruction: NamedInstruction = isRelocated ? relocated(decoded, relocation, body, holder.origin) : decoded;
    const { branch, slot } = instruction;
    if (instruction.target) return instruction;
    const leaves = branch && (branch.kind === 'call' || branch.target < start || branch.target >= end);
    const target = leaves ? holder.symbolAt(branch.target) : slot === undefined ? null : holder.importAt?.(slot);
    return target ? { ...instruction, target } : instruction;
  });
}

/** In a module, the address that the bytes give is a placeholder, and would name the wrong function. */
function relocated(
  instruction: Instruction,
  { address, name, addend, symbolAddress }: CodeRelocation,
  { machine, unverified }: FunctionBody,
  origin: bigint,
): NamedInstruction {
  const { branch, size, mnemonic, operands } = instruction;
  const plain = { address: instruction.address, size, mnemonic, operands };
  if (!branch) return { ...plain, target: { name, unverified } };
  const withTarget = (text: string): string => plain.operands.replace(/\b\w+$/, text).trimEnd();
  // i386 keeps the addend in the code, where the decoder has taken it for the target.
  if (symbolAddress === undefined || machine === Machine.I386) {
    return { ...plain, operands: withTarget(''), target: { name, unverified } };
  }
  // x86 counts from the end of the instruction, and the addend makes up for that.
  const target = symbolAddress + addend + (machine === Machine.X86_64 ? plain.address + plain.size - address : 0);
  return { ...plain, operands: withTarget(formatAddress(origin + BigInt(target))), branch: { ...branch, target } };
}
