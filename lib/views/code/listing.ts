// A copy's instructions with their lines and targets: all of a disassembly that no filter changes.
import { joinMarks, type NameMarks } from '@/lib/profile/marks';
import { placeOfCode, UNKNOWN } from '@/lib/profile/report';
import { functionKey } from '@/lib/query/keys';
import { demangle } from '@/lib/symbols/demangle';
import type { FunctionBody } from '@/lib/symbols/machine-code/code-holder';
import { disassemble, type NamedInstruction } from '@/lib/symbols/machine-code/disassemble';
import type { Syntax } from '@/lib/symbols/machine-code/instruction';
import type { CodeCopy, CodeReader } from './code-reader';
import type { InlinedStep } from './lines';

/** What an instruction calls, jumps to or refers to. */
export interface Target extends NameMarks {
  name: string;
  offset: number;
  /** Set where the report has the function. */
  key?: string;
}

export interface ListedInstruction extends Omit<NamedInstruction, 'target'> {
  target?: Target;
  /** The innermost position, and the inlined calls that lead to it. Instructions with the same calls share the list. */
  file: string | null;
  line: number;
  calls: InlinedStep[];
}

export interface Listing {
  body: FunctionBody;
  instructions: ListedInstruction[];
  /** The debug information has lines for it, which the report does not give to this function. */
  withholdsLines: boolean;
}

export type NoListing = 'no-code' | 'too-large' | 'other-processor';

export const LARGEST_FUNCTION = 2 ** 20;

export function listingOf(reader: CodeReader, copy: CodeCopy, syntax: Syntax): Promise<Listing | NoListing> {
  return reader.rememberFor(copy, syntax, () => list(reader, copy, syntax));
}

function remembered<Value>(make: (key: string) => Value): (key: string) => Value {
  const made = new Map<string, Value>();
  return (key) => (made.has(key) ? made : made.set(key, make(key))).get(key)!;
}

async function list({ report }: CodeReader, copy: CodeCopy, syntax: Syntax): Promise<Listing | NoListing> {
  const { holder, start, end } = copy;
  if (end - start > LARGEST_FUNCTION) return 'too-large';
  const body = holder.bodyOf(copy);
  if (!body) return 'no-code';
  const decoded = await disassemble(holder, start, body, syntax);
  if (!decoded) return 'other-processor';

  const host = report.functions.infos[copy.func];
  const neighbours = report.functions.infos.filter(
    ({ object, space }) => object === host.object && space === host.space,
  );
  const sampledKeys = new Set(neighbours.map(({ key }) => key));
  const strippedKeys = new Map(neighbours.flatMap(({ code, key }) => (code ? [[code.start, key] as const] : [])));
  const nameOf = remembered(demangle);
  const callsOf = remembered((text): InlinedStep[] => JSON.parse(text));
  const { unverified, doubt } = host;

  function targetOf({ target, branch }: NamedInstruction): Target | undefined {
    if (target) {
      const name = nameOf(target.name);
      const key = functionKey(host.space, host.object, name);
      const marks = joinMarks({ unverified: target.unverified, otherNames: target.otherNames?.map(nameOf) });
      return { name, offset: target.offset ?? 0, ...marks, ...(sampledKeys.has(key) && { key }) };
    }
    const leaves = branch && (branch.kind === 'call' || branch.target < start || branch.target >= end);
    const stripped = leaves ? holder.extentAt(branch.target) : undefined;
    if (!branch || !stripped || host.object === null) return undefined;
    const name = `${UNKNOWN} ${placeOfCode(host.object, stripped)}`;
    return { name, offset: branch.target - stripped.start, key: strippedKeys.get(stripped.start) };
  }

  let withholdsLines = false;
  const instructions = decoded.map((instruction): ListedInstruction => {
    const found = holder.placeAt(instruction.address);
    withholdsLines ||= !copy.hasLines && !!found?.file;
    const { file = null, line = 0, inlined = [] } = (copy.hasLines && found) || {};
    const calls = inlined.map(({ name, callFile, callLine }) => {
      return { name: nameOf(name), unverified, doubt, file: callFile, line: callLine };
    });
    return { ...instruction, target: targetOf(instruction), file, line, calls: callsOf(JSON.stringify(calls)) };
  });
  return { body, instructions, withholdsLines };
}
