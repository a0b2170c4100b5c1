import type { Member } from '@/lib/archive/member';

export const HEAD_BYTES = 64 * 1024;

/** The lines at the start of a text member, for detection. One that may be cut short is left out. */
export function headLines({ head, isText }: Member): string[] {
  if (!isText) return [];
  const lines = head.toString('utf8', 0, HEAD_BYTES).split('\n');
  if (head.length >= HEAD_BYTES && lines.length > 1) lines.pop();
  return lines.map((line) => line.trimEnd());
}

/** Prompts, headings and tools' messages that may stand above the data. */
export const MOST_STRAY_LINES = 30;

/**
 * Whether one of the first lines that are not blank or comments matches. Every text member of an archive is offered
 * to every importer, so each asks this before it looks closer.
 */
export function opensWith({ head, isText }: Member, pattern: RegExp): boolean {
  for (let start = 0, seen = 0; isText && start < head.length && seen <= MOST_STRAY_LINES;) {
    const end = head.indexOf('\n', start) + 1 || head.length;
    const line = head.toString('latin1', start, Math.min(end, start + HEAD_BYTES)).trimEnd();
    if (pattern.test(line)) return true;
    if (line !== '' && !line.startsWith('#')) seen++;
    start = end;
  }
  return false;
}

/** Such as `root@db1:~# perf script | head -n 500`, which could otherwise pass for data. */
export function isShellPrompt(line: string): boolean {
  // A terminal's log keeps the prompt's colours, which are escape sequences with semicolons in them.
  if (line.includes('\u001b')) return true;
  return /^(\(\S{1,80}\) )?([$%>❯] |[\w.-]{1,64}@[\w.-]{1,80}[: ][^;]{0,200}?[$#%>] |\[[\w.-]{1,64}@[^\]]{1,200}\][$#] |(PS )?[A-Z]:\\[^>]{0,200}>)/.test(
    line,
  );
}
