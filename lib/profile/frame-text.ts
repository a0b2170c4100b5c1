import { Space, STATE_NAMES, type FrameLabel } from './profile';
import { isReason } from './reasons';
import { UNKNOWN } from './report';

/*
 * How formats that have only a string for each frame carry the rest: `name [inlined] [or A|B] [unverified] [in OBJECT]_[k]`,
 * and `UNKNOWN [reason] [in OBJECT]`. The name comes first, since viewers cut long frames off at the end.
 */

export interface TextFrame {
  /** A value of `Space`. */
  space: number;
  label: FrameLabel;
}

/** Whatever looks like one in a name is escaped, so the first one ends the name. */
const FIRST_MARK = / \[(?:inlined\]|or |unverified\]|in )|_\[[kgj]\]$|$/;
const MARKS = /^( \[inlined\])?(?: \[or ([^\]]*)\])?( \[unverified\])?(?: \[in ([^\]]*)\])?(?:_\[([kgj])\])?$/;

/** In a stack, a named frame leaves out the object that it shares with its `caller`, so most frames are bare names. */
export function frameToText({ space, label }: TextFrame, caller?: TextFrame): string {
  const name = label.name === null ? `${UNKNOWN} [${label.reason}]` : escapeText(label.name);
  const others = label.otherNames?.map((other) => escapeText(other).replace(/[\]|]/g, encodeURIComponent)).join('|');
  const marks =
    (label.inlined ? ' [inlined]' : '') + (others ? ` [or ${others}]` : '') + (label.unverified ? ' [unverified]' : '');
  const path = escapeText(label.object ?? '').replace(/\]/g, '%5D');
  const object = label.object === impliedObject(label, caller) ? '' : ` [in ${path}]`;
  const suffix = space === Space.KERNEL ? '_[k]' : space === Space.GPU ? '_[g]' : label.jit ? '_[j]' : '';
  return name + marks + object + suffix;
}

/** Only for stacks that hold a state marker: other tools' names are not escaped. */
export function frameFromText(text: string, caller?: TextFrame): TextFrame {
  const [marks = '', inlined, others, unverified, object, suffix] =
    MARKS.exec(text.slice(text.search(FIRST_MARK))) ?? [];
  const name = text.slice(0, text.length - marks.length);
  const reason = /^UNKNOWN \[(.*)\]$/.exec(name)?.[1];
  const label: FrameLabel = { name: unescapeText(name), object: null };
  if (reason && isReason(reason)) Object.assign(label, { name: null, reason });
  if (inlined) label.inlined = true;
  if (others) label.otherNames = others.split('|').map(unescapeText);
  if (unverified) label.unverified = true;
  if (suffix === 'j') label.jit = true;
  label.object = object === undefined ? impliedObject(label, caller) : unescapeText(object) || null;
  return { space: suffix === 'k' ? Space.KERNEL : suffix === 'g' ? Space.GPU : Space.USER, label };
}

function impliedObject({ name, jit }: FrameLabel, caller?: TextFrame): string | null {
  return name === null || jit ? null : (caller?.label.object ?? null);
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

/** Percent-escapes separators, control characters, and brackets that would read as one of our marks. */
export function escapeText(text: string): string {
  return text.replace(
    /[;\p{Cc}\p{Bidi_Control}\u2028\u2029]|%(?=[0-9A-F]{2})|^[#\s]|\s$|(?<=_)\[(?=[kgj]\]$)|(?<= )\[(?=in |or |inlined\]|unverified\])|(?<=^UNKNOWN )\[/gu,
    encodeURIComponent,
  );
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
