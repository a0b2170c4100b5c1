export const SYNTAXES = ['att', 'intel'] as const;
/** Only x86 has more than one. */
export type Syntax = (typeof SYNTAXES)[number];

/** Addresses are relative to the code's origin, as those of an ELF file are. */
export interface Instruction {
  address: number;
  size: number;
  /** With its prefixes, such as `lock`. */
  mnemonic: string;
  operands: string;
  /** Where a direct jump or call leads. The operands end in that address. */
  branch?: { kind: 'jump' | 'call'; target: number };
  /** The place in memory from which an indirect jump or call takes its target, where that is fixed. */
  slot?: number;
}

export interface CodeBytes {
  bytes: Uint8Array;
  start: number;
  /** What to add to addresses to get those that are printed. */
  origin: bigint;
}

/** Every byte is in exactly one instruction. Bytes that mean nothing are listed as data. */
export type Decoder = (code: CodeBytes, syntax: Syntax) => Instruction[] | Promise<Instruction[]>;
