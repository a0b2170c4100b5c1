import type { Mapping } from '@/lib/profile/profile';
import type { Reason, Remedy } from '@/lib/profile/reasons';
import type { CodeObject, UnnamedCode } from '@/lib/profile/report';
import { inlinedJavaCalls } from './java-names';
import type { CodeAddress } from './machine-code/code-holder';
import type { Grounds } from './proof';

/** What debug information says of an address. Names may be mangled. */
export interface SourcePlace {
  /** The function that holds the address, after inlining. */
  functionName?: string;
  /** The innermost position; a line of 0 is unknown. */
  file: string | null;
  line: number;
  /** The calls inlined at the address, outermost first. */
  inlined: { name: string; callFile: string | null; callLine: number }[];
  /** Where the address is the last byte of a call: the function that the source calls. */
  callee?: string;
}

/** How far an address could be followed, whether or not that gave a name. A step that was not reached is absent. */
interface Whereabouts {
  object: CodeObject | null;
  mapping?: Mapping;
  fileOffset?: number;
  /** The address as the file was linked. Only a kernel's needs a bigint. */
  elfAddress?: number | bigint;
  /** For GPU code: the distance from the start of a kernel, whose name may be mangled. */
  inKernel?: { name: string; offset: number };
  place?: SourcePlace;
  /** Where to read its instruction. */
  inCode?: CodeAddress;
}

/** A name, and where it was found. */
export interface FoundSymbol {
  /** May be mangled. */
  name: string;
  /** Of different functions that were folded into this code. */
  otherNames?: string[];
  /** From the start of the symbol. */
  offset?: number;
  /** The file and table that gave the name. Absent where the input itself did. */
  symbolSource?: { file: string; table: string };
  place?: SourcePlace;
  inCode?: CodeAddress;
}

export interface Named extends Whereabouts, FoundSymbol {
  status: 'named';
  grounds: Grounds;
  /** The mapping was deduced from its neighbours. */
  inferred?: boolean;
}

export interface Unknown extends Whereabouts {
  status: 'unknown';
  reason: Reason;
  /** Where the resolver knows better than the usual remedy for the reason. */
  remedy?: Remedy;
  code?: UnnamedCode;
}

/** What a resolver makes of one address. */
export type ResolvedFrame = Named | Unknown;

/** One symbol of a JVM's map can stand for a method and the calls inlined into it. */
function withCallsApart(symbol: FoundSymbol, isGenerated: boolean): FoundSymbol {
  const chain = inlinedJavaCalls(symbol.name, isGenerated);
  if (!chain) return symbol;
  const inlined = chain.slice(1).map((name) => ({ name, callFile: null, callLine: 0 }));
  return { ...symbol, name: chain[0], place: { file: null, line: 0, ...symbol.place, inlined } };
}

export function named(object: CodeObject | null, symbol: FoundSymbol, grounds: Grounds): Named {
  const { name, otherNames, offset, symbolSource, place, inCode } = withCallsApart(symbol, object?.kind === 'jit');
  return { status: 'named', object, name, otherNames, grounds, offset, symbolSource, place, inCode };
}

export function unknown(object: CodeObject | null, reason: Reason, remedy?: Remedy): Unknown {
  return { status: 'unknown', object, reason, remedy };
}
