import { LimitError, UsageError } from '@/lib/base/errors';
import { linesOf } from '@/lib/base/lines';
import type { TextFile } from '@/lib/profile/symbol-file';

export interface FileList {
  files: { path: string; bytes: number }[];
}

export interface FileLines {
  path: string;
  /** The number of the first of `lines`, from 1. */
  firstLine: number;
  lines: string[];
  totalLines: number;
}

export interface FileMatches {
  matches: { path: string; line: number; text: string }[];
  /** There are more than were returned. */
  truncated: boolean;
}

const MOST_LINES = 20_000;
const LONGEST_LINE = 10_000;
const MOST_MATCHES = 500;
const MATCH_CONTEXT = 120;

export function listFiles(texts: TextFile[]): FileList {
  const files = texts.map(({ path, source }) => ({ path, bytes: source.size }));
  return { files: files.sort((a, b) => (a.path < b.path ? -1 : 1)) };
}

function wholeNumber(query: URLSearchParams, name: string, preset: number): number {
  const text = query.get(name);
  if (text === null) return preset;
  if (!/^[1-9]\d*$/.test(text)) throw new UsageError(`${name} is "${text}", but must be a whole number from 1.`);
  return Number(text);
}

/** `count` lines from line `from`. */
export function readFileLines({ path, source }: TextFile, query: URLSearchParams): FileLines {
  const firstLine = wholeNumber(query, 'from', 1);
  const count = Math.min(MOST_LINES, wholeNumber(query, 'count', 2000));
  const lines: string[] = [];
  let totalLines = 0;
  for (const line of linesOf(source, path)) {
    if (++totalLines < firstLine || lines.length === count) continue;
    lines.push(line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line);
  }
  return { path, firstLine, lines, totalLines };
}

/** Lines that hold `text`, in either case. */
export function searchFiles(texts: TextFile[], text: string): FileMatches {
  if (!text) throw new UsageError('q is missing: give the text to search for.');
  const wanted = text.toLowerCase();
  const matches: FileMatches['matches'] = [];
  for (const { path, source } of [...texts].sort((a, b) => a.source.size - b.source.size)) {
    let line = 0;
    try {
      for (const content of linesOf(source, path)) {
        line++;
        const at = content.toLowerCase().indexOf(wanted);
        if (at < 0) continue;
        if (matches.length === MOST_MATCHES) return { matches, truncated: true };
        const [start, end] = [Math.max(0, at - MATCH_CONTEXT), at + text.length + MATCH_CONTEXT];
        const excerpt = `${start > 0 ? '…' : ''}${content.slice(start, end)}${end < content.length ? '…' : ''}`;
        matches.push({ path, line, text: excerpt });
      }
    } catch (error) {
      // One file with an endless line must not spoil the search of the others.
      if (!(error instanceof LimitError)) throw error;
    }
  }
  return { matches, truncated: false };
}
