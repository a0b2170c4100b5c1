/** A map of numbers whose copies share what they have in common, so that a copy costs about as much as a change. */
export class LayeredMap {
  private top = new Map<number, number>();
  /** Under `top`, the oldest first. They never change, and each is less than half the size of the one before it. */
  private shared: Map<number, number>[] = [];

  get(key: number): number | undefined {
    let value = this.top.get(key);
    for (let at = this.shared.length - 1; value === undefined && at >= 0; at--) value = this.shared[at].get(key);
    return value;
  }

  set(key: number, value: number): void {
    this.top.set(key, value);
  }

  /** Some may come twice. */
  keys(): number[] {
    return [...this.shared, this.top].flatMap((layer) => [...layer.keys()]);
  }

  copy(): LayeredMap {
    if (this.top.size > 0) this.shareTop();
    const copy = new LayeredMap();
    copy.shared = this.shared;
    return copy;
  }

  private shareTop(): void {
    const older = [...this.shared];
    let newest = this.top;
    while (older.length > 0 && older.at(-1)!.size <= newest.size * 2) newest = new Map([...older.pop()!, ...newest]);
    this.shared = [...older, newest];
    this.top = new Map();
  }
}
