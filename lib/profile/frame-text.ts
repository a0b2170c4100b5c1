import { Space, STATE_NAMES, type FrameLabel } from './profile';
import { isReason } from './reasons';
import { UNKNOWN } from './report';

/*
 * How formats that have only a string for each frame carry the rest: object`name [unverified]_[k], and
 * object`UNKNOWN [reason]. The backtick is DTrace's convention and the suffixes are FlameGraph's.
 */

export interface TextFrame {
  /** A value of `Space`. */
  space: number;
  label: FrameLabel;
}

const UNVERIFIED = ' [unverified]';
const INLINED = ' [inlined]';

export function frameToText({ space, label }: TextFrame): string {
  const object = label.object === null ? '' : `${escapeText(label.object)}\``;
  const name = label.name === null ? `${UNKNOWN} [${label.reason}]` : escapeText(label.name);
  const marks = (label.inlined ? INLINED : '') + (label.unverified ? UNVERIFIED : '');
  const suffix = space === Space.KERNEL ? '_[k]' : space === Space.GPU ? '_[g]' : label.jit ? '_[j]' : '';
  return object + name + marks + suffix;
}

/** Only for stacks that hold a state marker: other tools' names are not escaped. */
export function frameFromText(text: string): TextFrame {
  const [, object, name, inlined, unverified, suffix] =
    /^(?:([^`]*)`)?(.*?)( \[inlined\])?( \[unverified\])?(?:_\[([kgj])\])?$/s.exec(text)!;
  const reason = /^UNKNOWN \[(.*)\]$/.exec(name)?.[1];
  const label: FrameLabel = { name: unescapeText(name), object: object === undefined ? null : unescapeText(object) };
  if (reason && isReason(reason)) Object.assign(label, { name: null, reason });
  if (inlined) label.inlined = true;
  if (unverified) label.unverified = true;
  if (suffix === 'j') label.jit = true;
  return { space: suffix === 'k' ? Space.KERNEL : suffix === 'g' ? Space.GPU : Space.USER, label };
}

/** The frame, such as `[SYS]`, that follows the process's name at the root of an exported stack. */
export function stateMarker(state: number): string {
  return `[${STATE_NAMES[state]}]`;
}

export function stateOfMarker(text: string | undefined): number | null {
  const state = STATE_NAMES.findIndex((_, index) => stateMarker(index) === text);
  return state < 0 ? null : state;
}

/** Stands for a process without a name. */
export const NAMELESS_PROCESS = '[process]';

/** Percent-escapes separators, control characters, and endings that would read as one of our marks. */
export function escapeText(text: string): string {
  return text
    .replace(/[;`\p{Cc}\u2028\u2029]|%(?=[0-9A-F]{2})|^[# ]/gu, encodeURIComponent)
    .replace(/((?:_\[[kgj]| \[(?:inlined|unverified))|^UNKNOWN \[.*)\]$/, '$1%5D');
}

export function unescapeText(text: string): string {
  return text.replace(/(%[0-9A-F]{2})+/g, (escaped) => {
    try {
      return decodeURIComponent(escaped);
    } catch {
      return escaped;
    }
  });
}
