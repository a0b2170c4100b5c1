import { LayeredMap } from '@/lib/base/layered-map';
import { NONE } from '@/lib/profile/profile';

/** Up to this many descriptors are quicker to ask for one by one than to pick from all that a server has open. */
const FEW = 64;

/**
 * One process's descriptors at one moment. Each stands for an opening: one `open`, `accept` or the like, which `dup`
 * and `fork` share. An opening is a number, and what is learnt of it later holds for all its calls.
 */
export class DescriptorTable {
  /** Those that the trace changed. NONE is closed. */
  private changed = new LayeredMap();
  /** Those that were open all along, as they come to light. A child shares these with its parent. */
  private original = new LayeredMap();

  /** NONE where nothing is known. */
  peek(descriptor: number): number {
    return this.changed.get(descriptor) ?? this.original.get(descriptor) ?? NONE;
  }

  set(descriptor: number, opening: number): void {
    this.changed.set(descriptor, opening);
  }

  /** For a descriptor that is in use, though no call was seen to open it. */
  discover(descriptor: number, opening: number): void {
    (this.changed.get(descriptor) === undefined ? this.original : this.changed).set(descriptor, opening);
  }

  fork(): DescriptorTable {
    const child = new DescriptorTable();
    child.changed = this.changed.copy();
    child.original = this.original;
    return child;
  }

  /** After a call such as `pipe`, whose descriptors are not logged: what comes to light now may be this process's alone. */
  stopSharing(): void {
    this.original = this.original.copy();
  }

  /** Forgets all from `first` on. */
  closeFrom(first: number): void {
    const kept = new LayeredMap();
    for (const descriptor of first <= FEW ? Array.from({ length: first }, (_, at) => at) : this.descriptors()) {
      if (descriptor < first && this.peek(descriptor) !== NONE) kept.set(descriptor, this.peek(descriptor));
    }
    [this.changed, this.original] = [kept, new LayeredMap()];
  }

  /** Of the open descriptors that are known. Some may come twice. */
  openings(): number[] {
    return this.descriptors()
      .map((descriptor) => this.peek(descriptor))
      .filter((opening) => opening !== NONE);
  }

  private descriptors(): number[] {
    return [...this.original.keys(), ...this.changed.keys()];
  }
}
