/** Where each run of `rows` begins in which the keys do not fall. */
export function startsOfRuns(rows: Int32Array, keys: Float64Array): number[] {
  const starts = [0];
  for (let at = 1; at < rows.length; at++) if (keys[rows[at]] < keys[rows[at - 1]]) starts.push(at);
  return starts;
}

/** Sorts `rows` in place by merging its runs in pairs, which the built-in sorts do more slowly or not at all. */
export function mergeRuns(rows: Int32Array, keys: Float64Array, starts = startsOfRuns(rows, keys)): void {
  if (starts.length === 1) return;
  let [from, to]: Int32Array[] = [rows, new Int32Array(rows.length)];
  while (starts.length > 1) {
    for (let run = 0; run < starts.length; run += 2) {
      merge(from, to, keys, starts[run], starts[run + 1] ?? rows.length, starts[run + 2] ?? rows.length);
    }
    starts = starts.filter((_, run) => run % 2 === 0);
    [from, to] = [to, from];
  }
  rows.set(from);
}

function merge(from: Int32Array, to: Int32Array, keys: Float64Array, start: number, middle: number, end: number): void {
  let left = start;
  let right = middle;
  for (let at = start; at < end; at++) {
    // Which run comes next cannot be predicted, so arithmetic chooses, and not a branch.
    const hasBoth = left < middle && right < end;
    const takesRight = hasBoth ? Number(keys[from[right]] < keys[from[left]]) : Number(left === middle);
    to[at] = from[left + takesRight * (right - left)];
    left += 1 - takesRight;
    right += takesRight;
  }
}
