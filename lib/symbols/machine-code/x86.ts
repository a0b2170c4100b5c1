import { createRequire } from 'node:module';
import type * as Iced from 'iced-x86';
import { formatAddress } from '@/lib/base/format';
import type { CodeBytes, Instruction, Syntax } from './instruction';

/** Most commands disassemble nothing, so the package loads on first use. */
export function loadX86Decoder(): typeof Iced {
  return createRequire(import.meta.url)('iced-x86');
}

/** Numbers as objdump writes them. */
function formatterFor(iced: typeof Iced, syntax: Syntax): Iced.Formatter {
  const { Gas, Intel } = iced.FormatterSyntax;
  return Object.assign(new iced.Formatter(syntax === 'att' ? Gas : Intel), {
    hexPrefix: '0x',
    hexSuffix: '',
    uppercaseHex: false,
    smallHexNumbersInDecimal: false,
    branchLeadingZeros: false,
    showBranchSize: false,
    ripRelativeAddresses: true,
  } satisfies Partial<Iced.Formatter>);
}

export function decodeX86(bits: 32 | 64, { bytes, start, origin }: CodeBytes, syntax: Syntax): Instruction[] {
  const iced = loadX86Decoder();
  const { FlowControl, OpKind } = iced;
  const decoder = new iced.Decoder(bits, bytes, iced.DecoderOptions.None);
  const formatter = formatterFor(iced, syntax);
  const decoded = new iced.Instruction();
  const moveTo = (offset: number): void => {
    decoder.position = offset;
    decoder.ip = BigInt.asUintN(64, origin + BigInt(start + offset));
  };

  function describe(address: number): Instruction {
    const instruction: Instruction = {
      address,
      size: decoded.length,
      mnemonic: formatter.formatMnemonic(decoded),
      operands: formatter.formatAllOperands(decoded),
    };
    const { flowControl } = decoded;
    if (flowControl === FlowControl.Next) return instruction;
    if (decoded.op0Kind === OpKind.NearBranch64 || decoded.op0Kind === OpKind.NearBranch32) {
      const kind = flowControl === FlowControl.Call ? 'call' : 'jump';
      instruction.branch = { kind, target: Number(decoded.nearBranchTarget - origin) };
    } else if (decoded.isIpRelMemoryOperand) instruction.slot = Number(decoded.ipRelMemoryAddress - origin);
    return instruction;
  }

  const instructions: Instruction[] = [];
  try {
    moveTo(0);
    for (let offset = 0; offset < bytes.length; offset += instructions.at(-1)!.size) {
      decoder.decodeOut(decoded);
      if (decoded.isInvalid) {
        // The decoder has taken more bytes than the one that is wrong, and the next instruction may be among them.
        instructions.push({
          address: start + offset,
          size: 1,
          mnemonic: '.byte',
          operands: formatAddress(bytes[offset]),
        });
        moveTo(offset + 1);
      } else instructions.push(describe(start + offset));
    }
    return instructions;
  } finally {
    for (const held of [decoded, formatter, decoder]) held.free();
  }
}
