import { joinMarks, type NameMarks } from '@/lib/profile/marks';
import { NONE } from '@/lib/profile/profile';
import type { IndexedReport } from '@/lib/query/indexed-report';
import type { Selection } from '@/lib/query/selection';
import { addHeat, byHeat, noHeat, type FramePlaces, type Heat, type Occurrences } from './occurrences';

/** An inlined function, and the place of its call. */
export interface InlinedStep extends NameMarks {
  name: string;
  file: string | null;
  line: number;
}

/** Self is of the innermost line at a sample's address. A line that holds an inlined call has it in its total. */
export interface LineRow extends Heat {
  file: string;
  /** 0 for code that the compiler ascribes to no line. */
  line: number;
  /** One of the frames at it. */
  frame: number;
  /** The hottest ways to it from the function, each through its inlined calls, the outermost first. */
  ways: (Heat & { calls: InlinedStep[] })[];
}

const MOST_WAYS = 5;

/** The inlined calls at a frame that lie within the function: where that is itself inlined, only those inside it. */
function callsWithin({ names, functions }: IndexedReport, marks: Uint8Array, frame: number): InlinedStep[] {
  const { frames, inlinedCalls, sourceFiles } = names;
  const chain = [];
  for (let call = frames.inlinedCall[frame]; call !== NONE; call = inlinedCalls[call].parent) {
    chain.unshift(inlinedCalls[call]);
  }
  const first = marks[frames.func[frame]] ? 0 : chain.findIndex(({ func }) => marks[func]) + 1;
  return chain.slice(first).map(({ func, callFile, callLine }) => {
    const info = functions.infos[func];
    return { name: info.name, ...joinMarks(info), file: sourceFiles[callFile] ?? null, line: callLine };
  });
}

/** The lines of a function that have samples, the hottest first. It takes nothing but the report. */
export function linesOf(selection: Selection, occurrences: Occurrences): LineRow[] {
  const { report } = selection;
  const { frames, sourceFiles } = report.names;
  const rows = new Map<string, LineRow>();
  const ways = new Map<string, LineRow['ways'][number]>();

  /** A line, and the one way to it. */
  function placesAt(frame: number, file: string | null, line: number, calls: InlinedStep[]): Heat[] {
    if (file === null) return [];
    const key = `${line}:${file}`;
    if (!rows.has(key)) rows.set(key, { file, line, ...noHeat(), frame, ways: [] });
    const wayKey = key + JSON.stringify(calls);
    if (!ways.has(wayKey)) {
      ways.set(wayKey, { ...noHeat(), calls });
      rows.get(key)!.ways.push(ways.get(wayKey)!);
    }
    return [rows.get(key)!, ways.get(wayKey)!];
  }

  function placesOf(frame: number): FramePlaces {
    const calls = callsWithin(report, occurrences.marks, frame);
    const own = placesAt(frame, sourceFiles[frames.file[frame]] ?? null, frames.line[frame], calls);
    const callSites = calls.flatMap(({ file, line }, depth) => placesAt(frame, file, line, calls.slice(0, depth)));
    return { places: [...own, ...callSites], own };
  }

  // Many frames share a position: those of a line's instructions, and the same in each process.
  const byPosition = new Map<string, FramePlaces>();
  addHeat(selection, occurrences, (frame) => {
    const position = `${frames.func[frame]} ${frames.inlinedCall[frame]} ${frames.file[frame]} ${frames.line[frame]}`;
    if (!byPosition.has(position)) byPosition.set(position, placesOf(frame));
    return byPosition.get(position)!;
  });
  return [...rows.values()].sort(byHeat).map((row) => ({ ...row, ways: row.ways.sort(byHeat).slice(0, MOST_WAYS) }));
}
