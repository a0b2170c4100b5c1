import { group } from 'd3-array';
import { grown } from '@/lib/base/columns';
import { TripleInterner } from '@/lib/base/triple-interner';

export interface Sum {
  first: number;
  second: number;
  third: number;
  value: number;
}

/** Sums by up to three whole numbers, without allocating for each addition. */
export class Sums {
  private readonly keys = new TripleInterner();
  private values = new Float64Array(1024);

  /** Returns the sum's number, for `at`. */
  add(first: number, second: number, third: number, value: number): number {
    const at = this.keys.intern(first, second, third);
    if (at === this.values.length) this.values = grown(this.values, at * 2);
    this.values[at] += value;
    return at;
  }

  at(number: number): Sum {
    const { first, second, third } = this.keys;
    return { first: first[number], second: second[number], third: third[number], value: this.values[number] };
  }

  /** The largest first. */
  list(): Sum[] {
    return Array.from({ length: this.keys.count }, (_, number) => this.at(number)).sort((a, b) => b.value - a.value);
  }

  /** By the first number, each with the largest first. */
  byFirst(): Map<number, Sum[]> {
    return group(this.list(), ({ first }) => first);
  }
}

export function sumBy<Item>(items: readonly Item[], valueOf: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + valueOf(item), 0);
}
