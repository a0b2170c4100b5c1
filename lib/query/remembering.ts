/** Enough for the filters and shapes of one page, and few enough that a large report's results fit in memory. */
const KEPT = 6;

/** An object that keeps what was worked out from it, for as long as it lives. */
export class Remembering {
  private readonly results = new WeakMap<object, Map<string, unknown>>();

  /** `work(this, ...args)`, worked out once for the same arguments. `work` must be a named function, not a new closure. */
  remember<Args extends unknown[], Result>(work: (owner: this, ...args: Args) => Result, ...args: Args): Result {
    return this.rememberFor(work, JSON.stringify(args), () => work(this, ...args));
  }

  /** Keeps the results of the latest few keys of each subject, and none once the subject is gone. */
  rememberFor<Result>(subject: object, key: string, make: () => Result): Result {
    const latest = this.results.get(subject) ?? new Map<string, unknown>();
    this.results.set(subject, latest);
    const result = latest.has(key) ? (latest.get(key) as Result) : make();
    // A map lists its keys in the order they were set, so the first is the one that was used longest ago.
    latest.delete(key);
    latest.set(key, result);
    if (latest.size > KEPT) latest.delete(latest.keys().next().value!);
    return result;
  }
}
