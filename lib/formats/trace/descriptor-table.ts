import { NONE } from '@/lib/profile/profile';

/**
 * One process's descriptors at one moment. Each stands for an opening: one `open`, `accept` or the like, which `dup`
 * and `fork` share. An opening is a number, and what is learnt of it later holds for all its calls.
 */
export class DescriptorTable {
  /** Those that the trace changed. NONE is closed. */
  private changed = new Map<number, number>();
  /** Those that were open all along, as they come to light. A child shares these with its parent. */
  private original = new Map<number, number>();

  /** NONE where nothing is known. */
  peek(descriptor: number): number {
    return this.changed.get(descriptor) ?? this.original.get(descriptor) ?? NONE;
  }

  set(descriptor: number, opening: number): void {
    this.changed.set(descriptor, opening);
  }

  /** For a descriptor that is in use, though no call was seen to open it. */
  discover(descriptor: number, opening: number): void {
    (this.changed.has(descriptor) ? this.changed : this.original).set(descriptor, opening);
  }

  fork(): DescriptorTable {
    const child = new DescriptorTable();
    child.changed = new Map(this.changed);
    child.original = this.original;
    return child;
  }

  /** After a call such as `pipe`, whose descriptors are not logged: what comes to light now may be this process's alone. */
  stopSharing(): void {
    this.original = new Map(this.original);
  }

  /** Forgets all from `first` on. */
  closeFrom(first: number): void {
    const kept = new Map(this.entries().filter(([descriptor]) => descriptor < first));
    [this.changed, this.original] = [kept, new Map()];
  }

  /** The open descriptors that are known, with their openings. */
  entries(): [descriptor: number, opening: number][] {
    return [...new Map([...this.original, ...this.changed])].filter(([, opening]) => opening !== NONE);
  }
}
