import { formatAddress, formatBytes, formatCount, plural } from '@/lib/base/format';
import { lastAtOrBelow } from '@/lib/base/sorted';
import { FrameFlag } from '@/lib/profile/profile';
import type { FunctionInfo } from '@/lib/query/function-index';
import { choiceParameter } from '@/lib/query/parameters';
import { measureOf, select, type Measure, type Selection } from '@/lib/query/selection';
import { hasSyntaxes } from '@/lib/symbols/machine-code/disassemble';
import { SYNTAXES, type Syntax } from '@/lib/symbols/machine-code/instruction';
import { declareView } from '../view';
import { CodeReader, type CodeCopy } from './code-reader';
import type { InlinedStep } from './lines';
import {
  LARGEST_FUNCTION,
  listingOf,
  type ListedInstruction,
  type Listing,
  type NoListing,
  type Target,
} from './listing';
import { whyNoCode } from './missing-code';
import { addHeat, byHeat, FUNCTION_KEY, noHeat, occurrencesOf, type Heat, type Occurrences } from './occurrences';

export interface InstructionRow {
  /** As linked. For generated code, where it ran. */
  address: string;
  mnemonic: string;
  operands: string;
  target?: Target;
  /** For a jump within the listing: the index of the instruction that it leads to. */
  jumpTo?: number;
  /** Instructions before it were left out, which are not of the inlined function. */
  followsGap?: boolean;
  /** Absent without samples. A call's total holds the samples in what it called. */
  heat?: Heat;
  /** The innermost position: an index into `files` or -1, and a line or 0. */
  file: number;
  line: number;
  /** An index into `ways`. */
  way: number;
}

export interface ListedCopy extends Heat {
  /** The function itself, or one that it was inlined into. */
  function: FunctionInfo;
  /** The file that the code is from, and whether that could not be proved to be the one that ran. */
  suppliedAs: string;
  unverified: boolean;
  hasSyntaxes: boolean;
  instructions: InstructionRow[];
}

export interface Disassembly {
  measure: Measure;
  /** The hottest first. */
  copies: ListedCopy[];
  files: string[];
  /** Chains of inlined calls from the function, the outermost first. */
  ways: InlinedStep[][];
  /** Why some or all of the samples have no instruction, and which file to attach. */
  missing: string | null;
  notes: string[];
}

const MOST_COPIES = 20;
const MOST_INSTRUCTIONS = 100_000;

export const CODE_PARAMETERS = { function: FUNCTION_KEY, syntax: choiceParameter(SYNTAXES) };

export const disassemblyView = declareView(
  { parameters: CODE_PARAMETERS, usesSymbolFiles: true, showsCode: true },
  (report, query, files) => {
    const occurrences = occurrencesOf(report, query.function);
    if ('unavailable' in occurrences) return occurrences;
    return disassemblyOf(select(report, query.filter), occurrences, CodeReader.of(report, files), query.syntax);
  },
);

export interface HotCopy {
  copy: CodeCopy;
  heat: Heat;
  listing: Listing | NoListing;
}

/** The copies that have selected samples, the hottest first, and as many as are shown. */
export async function hotCopies(
  selection: Selection,
  occurrences: Occurrences,
  reader: CodeReader,
  syntax: Syntax | null,
): Promise<{ copies: HotCopy[]; leftOut: number; unplaced: Heat }> {
  const frames = reader.framesOf(occurrences);
  const heats = new Map<CodeCopy, Heat>();
  const unplaced = noHeat();
  addHeat(selection, occurrences, (frame) => {
    const copy = frames.get(frame)?.copy;
    if (copy && !heats.has(copy)) heats.set(copy, noHeat());
    const places = [copy ? heats.get(copy)! : unplaced];
    return { places, own: places };
  });
  const copies: HotCopy[] = [];
  let instructionCount = 0;
  for (const [copy, heat] of [...heats].sort(([, a], [, b]) => byHeat(a, b))) {
    if (copies.length === MOST_COPIES || instructionCount > MOST_INSTRUCTIONS) break;
    const listing = await listingOf(reader, copy, syntax ?? 'att');
    if (typeof listing !== 'string') instructionCount += listing.instructions.length;
    copies.push({ copy, heat, listing });
  }
  return { copies, leftOut: heats.size - copies.length, unplaced };
}

/** The inlined calls at an instruction that lie within the function. Null where it is not of the function at all. */
export function callsWithin(
  { report }: CodeReader,
  { marks, func }: Occurrences,
  copy: CodeCopy,
  { calls }: ListedInstruction,
): InlinedStep[] | null {
  if (marks[copy.func]) return calls;
  const depth = calls.findIndex(({ name }) => name === report.functions.infos[func].name);
  return depth < 0 ? null : calls.slice(depth + 1);
}

/** Gives each distinct value a number. */
class Numbering<Value> {
  readonly values: Value[] = [];
  private readonly numbers = new Map<unknown, number>();

  numberOf(key: unknown, value: Value): number {
    if (!this.numbers.has(key)) this.numbers.set(key, this.values.push(value) - 1);
    return this.numbers.get(key)!;
  }
}

export async function disassemblyOf(
  selection: Selection,
  occurrences: Occurrences,
  reader: CodeReader,
  syntax: Syntax | null,
): Promise<Disassembly> {
  const { report } = selection;
  const { copies, leftOut, unplaced } = await hotCopies(selection, occurrences, reader, syntax);
  const listed = copies.flatMap(({ listing, ...rest }) => (typeof listing === 'string' ? [] : { listing, ...rest }));
  const { heats, astray } = heatOfInstructions(selection, occurrences, reader, listed);
  const [files, ways] = [new Numbering<string>(), new Numbering<InlinedStep[]>()];

  function rowsOf(copy: CodeCopy, { instructions }: Listing): InstructionRow[] {
    const own = instructions.flatMap((instruction) => {
      const calls = callsWithin(reader, occurrences, copy, instruction);
      // A return address is looked up in the middle of its call, which a damaged line table may give to another.
      return calls || heats.has(instruction) ? { instruction, calls: calls ?? [] } : [];
    });
    const indexAt = new Map(own.map(({ instruction }, index) => [instruction.address, index]));
    return own.map(({ instruction, calls }, index) => {
      const { address, mnemonic, operands, target, branch, file, line } = instruction;
      const previous = own[index - 1]?.instruction;
      return {
        address: formatAddress(copy.holder.origin + BigInt(address)),
        mnemonic,
        operands,
        target,
        jumpTo: branch?.kind === 'jump' ? indexAt.get(branch.target) : undefined,
        followsGap: (previous && previous.address + previous.size < address) || undefined,
        heat: heats.get(instruction),
        file: file === null ? -1 : files.numberOf(file, file),
        line,
        way: ways.numberOf(instruction.calls, calls),
      };
    });
  }

  const lacks = new Set(copies.map(({ listing }) => listing));
  const reasons: [applies: boolean, string][] = [
    [lacks.has('no-code') || unplaced.totalSamples > 0, whyNoCode(report, occurrences.func)],
    [lacks.has('other-processor'), 'Only code for x86 and arm64 is disassembled.'],
    [lacks.has('too-large'), `A function of more than ${formatBytes(LARGEST_FUNCTION)} is not disassembled.`],
  ];
  const missing = reasons.flatMap(([applies, reason]) => (applies ? reason : [])).join(' ');
  const isKernel = report.functions.infos[occurrences.func].space === 'kernel';
  const notes: [applies: boolean, string][] = [
    [
      leftOut > 0,
      `${plural(leftOut, 'cooler copy', 'cooler copies')} of the function ${leftOut === 1 ? 'is' : 'are'} left out.`,
    ],
    [
      isKernel && listed.length > 0,
      'This is the code as it is in the file. The kernel patches some of it as it runs: tracing calls, static branches and alternatives.',
    ],
    [
      astray.selfSamples > 0 && !isKernel,
      `${formatCount(astray.selfSamples)} of the samples lie inside an instruction, and count for it. The file may be of another build, or have data among its code.`,
    ],
    [
      listed.some(({ listing }) => listing.withholdsLines),
      'Lines are left out: the input itself named this code, or several functions share it and its lines are another’s.',
    ],
  ];
  return {
    measure: measureOf(selection),
    copies: listed.map(({ copy, heat, listing }) => ({
      function: report.functions.infos[copy.func],
      ...heat,
      suppliedAs: listing.body.file,
      unverified: listing.body.unverified,
      hasSyntaxes: hasSyntaxes(listing.body.machine),
      instructions: rowsOf(copy, listing),
    })),
    files: files.values,
    ways: ways.values,
    missing: missing ? (listed.length > 0 ? `Some samples are in code that is not shown. ${missing}` : missing) : null,
    notes: notes.flatMap(([applies, note]) => (applies ? note : [])),
  };
}

/** `astray` is of the leaves whose address is not the start of an instruction. */
function heatOfInstructions(
  selection: Selection,
  occurrences: Occurrences,
  reader: CodeReader,
  listed: { copy: CodeCopy; listing: Listing }[],
): { heats: Map<ListedInstruction, Heat>; astray: Heat } {
  const frames = reader.framesOf(occurrences);
  const { flags } = selection.report.profile.frames;
  const byCopy = new Map(
    listed.map(({ copy, listing: { instructions } }) => [
      copy,
      { instructions, starts: instructions.map(({ address }) => address) },
    ]),
  );
  const heats = new Map<ListedInstruction, Heat>();
  const astray = noHeat();
  addHeat(selection, occurrences, (frame) => {
    const found = frames.get(frame);
    const code = found && byCopy.get(found.copy);
    if (!code) return { places: [], own: [] };
    const instruction = code.instructions[lastAtOrBelow(code.starts, found.address)];
    if (!heats.has(instruction)) heats.set(instruction, noHeat());
    const places = [heats.get(instruction)!];
    const isAstray = instruction.address !== found.address && !(flags[frame] & FrameFlag.RETURN_ADDRESS);
    return { places, own: isAstray ? [...places, astray] : places };
  });
  return { heats, astray };
}
