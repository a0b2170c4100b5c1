import { NONE } from '@/lib/profile/profile';

const SLOT_BITS = 16;
/** An address's two halves, its circumstances, and the frame. */
const SLOT_WORDS = 4;

/** The frames that addresses turned out to be. Each has one slot, and loses it to the next address that comes there. */
export class RecentFrames {
  private readonly slots = new Int32Array(SLOT_WORDS << SLOT_BITS).fill(NONE);

  /** `circumstances` stands for all else that decides the frame, and is not negative. NONE where it is not known. */
  get(low: number, high: number, circumstances: number): number {
    const { slots } = this;
    const at = slotOf(low, circumstances);
    return slots[at] === low && slots[at + 1] === high && slots[at + 2] === circumstances ? slots[at + 3] : NONE;
  }

  set(low: number, high: number, circumstances: number, frame: number): void {
    const at = slotOf(low, circumstances);
    this.slots[at] = low;
    this.slots[at + 1] = high;
    this.slots[at + 2] = circumstances;
    this.slots[at + 3] = frame;
  }
}

function slotOf(low: number, circumstances: number): number {
  return (Math.imul(low ^ (circumstances << 16), 0x9e3779b1) >>> (32 - SLOT_BITS)) * SLOT_WORDS;
}
