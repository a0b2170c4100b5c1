import { UsageError } from '@/lib/base/errors';
import { NONE } from '@/lib/profile/profile';
import { hasKey } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { describeKey } from '@/lib/query/keys';
import { textParameter } from '@/lib/query/parameters';
import { counted, type Selection } from '@/lib/query/selection';
import type { Unavailable } from '../view';

/** A key from another view. */
export const FUNCTION_KEY = textParameter('name');

/** Where a function occurs. */
export interface Occurrences {
  key: string;
  /** The first of the report's functions that has the key, and a flag for each that has. */
  func: number;
  marks: Uint8Array;
  /** A flag for each frame that is in the function, or in a copy of it that was inlined. */
  inFrame: Uint8Array;
}

/** `self` and `total` are in the unit of the measure. A sample counts once in a total, however deep a recursion. */
export interface Heat {
  self: number;
  total: number;
  selfSamples: number;
  totalSamples: number;
}

export const noHeat = (): Heat => ({ self: 0, total: 0, selfSamples: 0, totalSamples: 0 });

export function occurrencesOf(report: IndexedReport, key: string | null): Occurrences | Unavailable {
  if (!key) throw new UsageError('function is missing: give the key of a function.');
  if (report.functions.infos.some((info) => hasKey(info, key))) return report.remember(findOccurrences, key);
  const { name, object } = describeKey(key);
  const where = object ? ` in ${object}` : '';
  return { unavailable: `This report has no ${name}${where}. Its symbols may have changed since the link was made.` };
}

function findOccurrences({ names, functions }: IndexedReport, key: string): Occurrences {
  const marks = functions.mark((info) => hasKey(info, key));
  const { func, inlinedCall } = names.frames;
  const inFrame = new Uint8Array(func.length);
  for (let frame = 0; frame < func.length; frame++) {
    inFrame[frame] = marks[func[frame]];
    for (let call = inlinedCall[frame]; call !== NONE; call = names.inlinedCalls[call].parent) {
      inFrame[frame] |= marks[names.inlinedCalls[call].func];
    }
  }
  return { key, func: marks.indexOf(1), marks, inFrame };
}

/** For each stack, itself or its nearest ancestor whose frame is flagged; NONE if there is none. */
export function nearestOf(report: IndexedReport, { inFrame }: Occurrences): Int32Array {
  return report.rememberFor(inFrame, 'nearest', () => findNearest(report, inFrame));
}

function findNearest({ profile: { stacks } }: IndexedReport, inFrame: Uint8Array): Int32Array {
  const nearest = new Int32Array(stacks.length);
  for (let stack = 0; stack < stacks.length; stack++) {
    const parent = stacks.parent[stack];
    nearest[stack] = inFrame[stacks.frame[stack]] ? stack : parent === NONE ? NONE : nearest[parent];
  }
  return nearest;
}

/** What a frame's samples count for: in the total of all `places`, and where it is the leaf, in the self of `own`. */
export interface FramePlaces {
  places: Heat[];
  own: Heat[];
}

/** Adds the selected samples to places in a function. `placesOf` is asked once for each frame that has samples. */
export function addHeat(
  selection: Selection,
  occurrences: Occurrences,
  placesOf: (frame: number) => FramePlaces,
): void {
  const { frame: frameOf, parent } = selection.report.profile.stacks;
  const nearest = nearestOf(selection.report, occurrences);
  const { bins } = selection.index;
  const [values, counts] = [selection.weigh(bins), counted(selection).weigh(bins)];
  const known = new Map<number, FramePlaces>();
  const lastBin = new Map<Heat, number>();
  for (let bin = 0; bin < bins.length; bin++) {
    const leaf = bins.stack[bin];
    if (counts[bin] === 0 || bins.state[bin] >= selection.shownStates || leaf === NONE) continue;
    for (let stack = nearest[leaf]; stack !== NONE; stack = parent[stack] === NONE ? NONE : nearest[parent[stack]]) {
      const frame = frameOf[stack];
      if (!known.has(frame)) known.set(frame, placesOf(frame));
      const { places, own } = known.get(frame)!;
      for (const place of places) {
        if (lastBin.get(place) === bin) continue;
        lastBin.set(place, bin);
        place.total += values[bin];
        place.totalSamples += counts[bin];
      }
      for (const place of stack === leaf ? own : []) {
        place.self += values[bin];
        place.selfSamples += counts[bin];
      }
    }
  }
}

/** For sorting: the hottest first. */
export function byHeat(a: Heat, b: Heat): number {
  return b.self - a.self || b.total - a.total;
}
