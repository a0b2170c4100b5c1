import { stripVTControlCharacters } from 'node:util';
import { JOURNAL_PREFIX, TRACE_FRAME } from './elfutils';
import { DEBUGGERS_OWN_FRAME, NUMBERED_FRAME, parseFrame, parseFrameBody, startsWithCounter } from './frames';
import { BREAKPOINT_HIT, parseListedThread, THREAD_ROW } from './threads';

/** A line as the debugger wrote it, with the number of the line where it starts in the file. */
export interface LogLine {
  text: string;
  number: number;
}

export const PROMPT = /^(?:\((?:cuda-|roc)?gdb\) ?)+/;

// eslint-disable-next-line no-control-regex -- these are what it removes
const INVISIBLE = /[\x00-\x08\x0d\u200b\ufeff]/g;
const PAGER = /-{2,3}Type <(?:RET|return)>[^-]*-{2,3}(?:c$)?/g;
const QUOTING = /^(?:\d{4}-\d\d-\d\dT[\d:.]+Z )?(?:\s{0,8}[>|](?![>|]{2}\S))*/;
const FENCE = /^(?:```\w*|~~~\w*|\{(?:code|noformat)[^}]*\}|<\/?(?:pre|code)>)$/;
const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', '#39': "'", nbsp: ' ' };
/** Most of a long log, with nothing in it that the patterns above would change. */
const PLAIN_FRAME = /^#\d[ -%'-~]*$/;

/** A line without what terminals, mail, tickets and CI logs put around it. Indentation is kept. */
export function unquote(line: string): string {
  if (PLAIN_FRAME.test(line) && !line.includes('--Type <')) return line;
  const text = stripVTControlCharacters(line)
    .replace(INVISIBLE, '')
    .replace(/&(lt|gt|amp|quot|#39|nbsp);/g, (_, name: string) => ENTITIES[name])
    .replace(/[\u00a0\u202f]/g, ' ')
    .replace(/[“”]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(PAGER, '')
    .replace(QUOTING, '')
    .replace(JOURNAL_PREFIX, '');
  return FENCE.test(text.trim()) ? '' : text;
}

/** A terminal overwrites with carriage returns, and syslog writes the line feeds of a message as `#012`. */
export function linesWithin(line: string): string[] {
  return line.split(line.includes('systemd-coredump') ? /\r|#012/ : '\r').map(unquote);
}

const NEW_ITEM =
  /^\s*(?:\\?#\d+\s|\((?:cuda-|roc)?gdb\)|Thread \d+(?:\.\d+)? [("]|Stack trace of thread |TID \d+:|\[(?:Switching|New|Current) |0x[\da-f]+\s+0x)/;
const LOCATION_ALONE =
  /^(?:at\s+\S.*:\d+(?: in \S.*)?|at(?:\s+\/\S+\.so[.\d]*)?|from(?:\s+(?:[/.~]|file:|memory:|target:|lib).*)?)$/s;
const NAMELESS_ROW =
  /^0x[\da-f]+\s+0x[\da-f]+\s+(?:0x[\da-f]+\s+(?:0x[\da-f]+|0)(?:\s+[-rwxps]{4})?|Yes(?: \(\*\))?|No)$/;
const MOST_WRAPS = 60;

/** No line above it can go on in this one, so a log can be unwrapped in parts that start at such lines. */
export function startsItem(line: string): boolean {
  return NEW_ITEM.test(line);
}

/** Whether the line begins something that is known to go on. */
function isUnfinished(line: string): boolean {
  const text = line.replace(PROMPT, '');
  if (DEBUGGERS_OWN_FRAME.test(text) || TRACE_FRAME.exec(text)?.[3]) return false;
  if (NUMBERED_FRAME.test(text) || /^#\d+$/.test(text)) return !parseFrame(text);
  if (startsWithCounter(text) || /^0x[\da-f]+ in$/.test(text)) return !parseFrameBody(text);
  if (/^\[(?:Switching|Current) /.test(text)) return !text.endsWith(']') && !text.endsWith('](running)');
  if (/^Thread \d+(?:\.\d+)? \(/.test(text)) return !text.endsWith('):');
  if (THREAD_ROW.test(text)) return !parseListedThread(text)?.frame && !text.endsWith('(running)');
  const hit = BREAKPOINT_HIT.exec(text);
  if (hit) return !parseFrameBody(text.slice(hit[0].length));
  return /^[\w:<>,()* ]{1,300} \((?:\w+=.*,)?$/.test(text);
}

/** Rejoins a terminal's wrapping, which cuts at one width, in the middle of a word if need be. */
function withoutHardWraps(lines: LogLine[]): LogLine[] {
  const width = lines.reduce((widest, { text }) => Math.max(widest, text.length), 0);
  const isCut = (at: number): boolean =>
    lines[at].text.length === width &&
    lines[at + 1]?.number === lines[at].number + 1 &&
    !NEW_ITEM.test(lines[at + 1].text);
  const isBrokenFrame = (at: number): boolean =>
    NUMBERED_FRAME.test(lines[at].text.trim()) && isUnfinished(lines[at].text.trim());
  if (width < 60 || !lines.some((_, at) => isCut(at) && isBrokenFrame(at))) return lines;
  const unfinished = [...lines.keys()].filter(isBrokenFrame);
  // Wrapping between words also fills a line now and then, but not most lines.
  if (unfinished.filter(isCut).length * 4 <= unfinished.length * 3) return lines;

  const margin = /^ */.exec(lines[unfinished[0]].text)![0].length;
  const joined: LogLine[] = [];
  lines.forEach((line, at) => {
    if (at > 0 && isCut(at - 1)) joined.at(-1)!.text += line.text.slice(margin);
    else joined.push({ ...line });
  });
  return joined;
}

/** Joins the lines that gdb, a terminal or a mail program wrapped, and trims them. Blank lines must be gone. */
export function unwrap(wrapped: LogLine[]): LogLine[] {
  const lines = withoutHardWraps(wrapped).map(({ text, number }) => ({ text: text.trim(), number }));
  const joined: LogLine[] = [];
  for (let at = 0; at < lines.length; at++) {
    const { number } = lines[at];
    let { text } = lines[at];
    let longer = text;
    for (let next = at + 1; next < lines.length && next <= at + MOST_WRAPS; next++) {
      const following = lines[next].text;
      if (NEW_ITEM.test(following) || (startsWithCounter(following) && longer.includes(' in '))) break;
      const goesOn =
        (longer.endsWith(')') && LOCATION_ALONE.test(following)) ||
        (NAMELESS_ROW.test(longer) && /^(?:\/|file:|memory:|\[\w+\]$)/.test(following));
      if (!goesOn && !isUnfinished(longer)) break;
      longer = `${longer} ${following}`;
      if (!isUnfinished(longer)) [text, at] = [longer, next];
    }
    joined.push({ text, number });
  }
  return joined;
}
