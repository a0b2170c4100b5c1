import { createRequire } from 'node:module';
import type { CodeBytes, Instruction } from './instruction';

/** The part of @alexaltea/capstone-js that is used. It comes without types. */
interface Capstone {
  ARCH_ARM64: number;
  MODE_ARM: number;
  OPT_SKIPDATA: number;
  OPT_ON: number;
  Capstone: new (
    architecture: number,
    mode: number,
  ) => {
    option(option: number, value: number): void;
    disasm(bytes: Uint8Array, address: bigint): { mnemonic: string; op_str: string }[];
    close(): void;
  };
}

const INSTRUCTION_BYTES = 4;
/** Capstone holds 240 bytes for each instruction of a call. */
const BYTES_AT_ONCE = 2 ** 14;
const DIRECT_BRANCH = /^(bl?|bc?\.\w+|[ct]bn?z)$/;
const LAST_NUMBER = /#(0x[0-9a-f]+|\d+)$/;

let loading: Promise<Capstone> | undefined;

function instructionOf(address: number, mnemonic: string, operands: string, origin: bigint): Instruction {
  const instruction = { address, size: INSTRUCTION_BYTES, mnemonic, operands };
  const target = DIRECT_BRANCH.test(mnemonic) ? LAST_NUMBER.exec(operands)?.[1] : undefined;
  if (target === undefined) return instruction;
  return {
    ...instruction,
    operands: operands.replace(LAST_NUMBER, `0x${BigInt(target).toString(16)}`),
    branch: { kind: mnemonic === 'bl' ? 'call' : 'jump', target: Number(BigInt(target) - origin) },
  };
}

export async function decodeArm64({ bytes, start, origin }: CodeBytes): Promise<Instruction[]> {
  loading ??= (createRequire(import.meta.url)('@alexaltea/capstone-js') as () => Promise<Capstone>)();
  const capstone = await loading;
  const decoder = new capstone.Capstone(capstone.ARCH_ARM64, capstone.MODE_ARM);
  const whole = bytes.length - (bytes.length % INSTRUCTION_BYTES);
  const instructions: Instruction[] = [];
  try {
    decoder.option(capstone.OPT_SKIPDATA, capstone.OPT_ON);
    for (let offset = 0; offset < whole; offset += BYTES_AT_ONCE) {
      const batch = bytes.subarray(offset, Math.min(whole, offset + BYTES_AT_ONCE));
      for (const { mnemonic, op_str: operands } of decoder.disasm(batch, origin + BigInt(start + offset))) {
        instructions.push(instructionOf(start + instructions.length * INSTRUCTION_BYTES, mnemonic, operands, origin));
      }
    }
  } finally {
    decoder.close();
  }
  if (whole === bytes.length) return instructions;
  const operands = Array.from(bytes.subarray(whole), (byte) => `0x${byte.toString(16)}`).join(', ');
  return [...instructions, { address: start + whole, size: bytes.length - whole, mnemonic: '.byte', operands }];
}
