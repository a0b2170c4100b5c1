import type { Member } from '@/lib/archive/member';

const HEAD_BYTES = 64 * 1024;

/** The lines at the start of a text member, for detection. One that may be cut short is left out. */
export function headLines({ head, isText }: Member): string[] {
  if (!isText) return [];
  const lines = head.toString('utf8', 0, HEAD_BYTES).split(/\r*\n/);
  if (head.length >= HEAD_BYTES && lines.length > 1) lines.pop();
  return lines;
}

/** Such as `root@db1:~# perf script | head -n 500`, which could otherwise pass for data. */
export function isShellPrompt(line: string): boolean {
  return /^(\(\S{1,80}\) )?([$%>❯] |[\w.-]{1,64}@[\w.-]{1,80}[: ][^;]{0,200}?[$#%>] |\[[\w.-]{1,64}@[^\]]{1,200}\][$#] |(PS )?[A-Z]:\\[^>]{0,200}>)/.test(
    line,
  );
}
