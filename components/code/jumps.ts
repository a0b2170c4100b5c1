/** A jump between two rows of a listing. Lane 0 is next to the code. */
export interface Jump {
  from: number;
  to: number;
  lane: number;
}

export const LANES = 6;

/**
 * Gives short jumps the inner lanes, so that loops nest. Jumps to one place share a lane. Where all lanes are taken,
 * the lane is LANES, and the jump is drawn only while one of its ends is selected.
 */
export function layOutJumps(rows: { jumpTo?: number }[]): Jump[] {
  const sourcesByTarget = new Map<number, number[]>();
  rows.forEach(({ jumpTo }, from) => {
    if (jumpTo !== undefined && !sourcesByTarget.get(jumpTo)?.push(from)) sourcesByTarget.set(jumpTo, [from]);
  });
  const bundles = Array.from(sourcesByTarget, ([to, sources]) => {
    return { to, sources, top: Math.min(to, sources[0]), bottom: Math.max(to, sources.at(-1)!) };
  });
  const taken = Array.from({ length: LANES }, () => new Uint8Array(rows.length));
  return bundles
    .sort((a, b) => a.bottom - a.top - (b.bottom - b.top))
    .flatMap(({ to, sources, top, bottom }) => {
      const free = taken.findIndex((lane) => !lane.subarray(top, bottom + 1).includes(1));
      taken[free]?.fill(1, top, bottom + 1);
      return sources.map((from) => ({ from, to, lane: free < 0 ? LANES : free }));
    });
}
