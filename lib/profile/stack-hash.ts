/** 64 bits of hash, in halves, of a sequence of 64-bit values such as addresses. */
export class StackHash {
  first = 0;
  second = 0;

  /** Starts anew. The same values after other seeds have another hash. */
  start(firstSeed = 0, secondSeed = 0): void {
    // Spread, so that a small change in a seed is not undone by one in the first value.
    this.first = Math.imul(firstSeed, 0xcc9e2d51);
    this.second = Math.imul(secondSeed, 0xc2b2ae35);
  }

  /** Each value is two words. Each step can be undone, so sequences that differ in just one value never share a hash. */
  add(words: Int32Array, start: number, end: number): void {
    let { first, second } = this;
    for (let at = start; at < end; at += 2) {
      first = Math.imul(first ^ words[at], 0x9e3779b1);
      first ^= first >>> 15;
      // The 1 makes a run of zeros count.
      second = Math.imul(((second ^ words[at + 1]) + first + 1) | 0, 0x85ebca6b);
      second ^= second >>> 13;
    }
    this.first = first;
    this.second = second;
  }
}
