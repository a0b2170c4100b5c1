import { max } from 'd3-array';
import { printable } from './plain-text';

/** Leaves no way to start markup, disguise a link or end a table cell. An underscore inside a word starts nothing. */
export function escapeMarkdown(text: string): string {
  return printable(text)
    .replace(/[\\`*[\]<>|~&#!$@]|(?<![\p{L}\d])_|_(?![\p{L}\d])/gu, '\\$&')
    .replace(/^[-+=]/, '\\$&')
    .replace(/^(\d+)([.)] )/, '$1\\$2');
}

/** A code span for a table's cell, fenced by more backticks than it holds. */
export function code(text: string | null): string {
  if (!text) return '';
  // A backslash of its own before a bar would cancel the one that keeps the bar from ending the cell.
  const content = printable(text).replace(/(?<!\\)(\\*)\|/g, '$1$1\\|');
  const longestRun = max(content.match(/`+/g) ?? [], (run) => run.length) ?? 0;
  const fence = '`'.repeat(longestRun + 1);
  return longestRun > 0 ? `${fence} ${content} ${fence}` : fence + content + fence;
}

/** Cells are already Markdown. `alignments` has an `l` or an `r` for each column. Empty without rows. */
export function markdownTable(alignments: string, heading: string[], rows: string[][]): string {
  const rule = [...alignments].map((alignment) => (alignment === 'r' ? '--:' : '---'));
  return rows.length === 0 ? '' : [heading, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
