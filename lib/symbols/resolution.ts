import type { Mapping } from '@/lib/profile/profile';
import type { Reason, Remedy } from '@/lib/profile/reasons';
import type { CodeObject } from '@/lib/profile/report';

/** What debug information says of an address. Names may be mangled. */
export interface SourcePlace {
  /** The function that holds the address, after inlining. */
  functionName?: string;
  /** The innermost position; a line of 0 is unknown. */
  file: string | null;
  line: number;
  /** The calls inlined at the address, outermost first. */
  inlined: { name: string; callFile: string | null; callLine: number }[];
}

/** What a resolver makes of one address: a name or a reason, and each step on the way. */
export interface Resolution {
  object: CodeObject | null;
  /** May be mangled. */
  name?: string;
  /** From the start of the symbol. */
  offset?: number;
  /** The file and table that gave the name. */
  symbolSource?: { file: string; table: string };
  place?: SourcePlace;
  unverified?: boolean;
  inferred?: boolean;
  /** Present exactly when `name` is not. */
  reason?: Reason;
  /** Where the resolver knows better than the usual remedy for the reason. */
  remedy?: Remedy;
  mapping?: Mapping;
  fileOffset?: number;
  /** The address as the file was linked. Only a kernel's needs a bigint. */
  elfAddress?: number | bigint;
  /** For GPU code: the distance from the start of a kernel, whose name may be mangled. */
  inKernel?: { name: string; offset: number };
}

/** The part of a resolution that a symbol table gives. */
export type FoundSymbol = Required<Pick<Resolution, 'name' | 'symbolSource' | 'unverified'>> &
  Pick<Resolution, 'offset' | 'place'>;
