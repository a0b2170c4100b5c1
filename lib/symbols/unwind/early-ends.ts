import { formatCount, formatList, plural } from '@/lib/base/format';

const EXPLANATIONS = {
  'no-file': (where: string) =>
    `the binary was not supplied: ${where}. Attach it; a separate debug file has no .eh_frame`,
  'no-rules': (where: string) =>
    `the code has no call frame information: ${where}. Build it with -fasynchronous-unwind-tables`,
  'no-frame-pointer': (where: string) => `there is neither call frame information nor a frame pointer: ${where}`,
  'stack-cut': () => 'they are deeper than the part that perf saved. Record with --call-graph dwarf,32768 or more',
  'lost-track': (where: string) => `the saved stack holds no return address where the rules say: ${where}`,
  unmapped: () => 'their code is in no mapping that perf recorded',
} as const;

export type EarlyEnd = keyof typeof EXPLANATIONS;

/** Counts the stacks that could not be unwound to their root, by cause and object. */
export class EarlyEnds {
  private readonly counts = new Map<EarlyEnd, Map<string, number>>();

  add(cause: EarlyEnd, object: string): void {
    const byObject = this.counts.get(cause) ?? new Map<string, number>();
    this.counts.set(cause, byObject.set(object, (byObject.get(object) ?? 0) + 1));
  }

  /** One for each cause, the commonest first. */
  warnings(savedCount: number): string[] {
    return [...this.counts]
      .map(([cause, byObject]) => {
        const objects = [...byObject].sort((a, b) => b[1] - a[1]);
        const count = objects.reduce((sum, [, stacks]) => sum + stacks, 0);
        const where = formatList(objects.map(([object, stacks]) => `${object} (${formatCount(stacks)})`));
        const subject = `${formatCount(count)} of ${plural(savedCount, 'saved stack')}`;
        return { count, text: `${subject} ended early, because ${EXPLANATIONS[cause](where)}.` };
      })
      .sort((a, b) => b.count - a.count)
      .map(({ text }) => text);
  }
}
