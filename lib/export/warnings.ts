import { groups } from 'd3-array';
import { plural } from '@/lib/base/format';

const SHOWN_OF_A_KIND = 5;

/** Warnings of one kind differ only in paths, file names and numbers. */
function kindOf(warning: string): string {
  const words = warning.split(' ').map((word) => (/[\d/]|\.\w/.test(word) ? '' : word));
  return words.join(' ');
}

/** For a reader of text: a few warnings of each kind, so that one about each of 500 files does not bury the others. */
export function condensed(warnings: string[]): string[] {
  return groups(warnings, kindOf).flatMap(([, alike]) => {
    const more = alike.length - SHOWN_OF_A_KIND;
    if (more < 2) return alike;
    const rest = `There are ${plural(more, 'more warning')} like the last. The JSON report lists them all.`;
    return [...alike.slice(0, SHOWN_OF_A_KIND), rest];
  });
}
