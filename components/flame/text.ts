import { baseName } from '@/lib/base/format';
import { orOtherNames } from '@/lib/profile/marks';
import { placeOfCode } from '@/lib/profile/report';
import type { FlameLabel } from '@/lib/query/prune';

export const UNVERIFIED_SIGN = '≈';

/** What a node is called. A `brief` UNKNOWN keeps its object, since on the canvas the hatch says the rest. */
export function captionOf(label: FlameLabel, brief = false): string {
  if (label.kind !== 'function') return label.name;
  const sign = label.unverified || label.otherNames ? `${UNVERIFIED_SIGN} ` : '';
  if (label.code) return `${sign}${brief ? '?' : label.name} ${placeOfCode(label.object, label.code)}`;
  if (label.unknown) {
    const place = label.object ? baseName(label.object) : label.reason === 'jit' ? 'JIT code' : `${label.space} code`;
    return brief ? `? ${place}` : `${label.name} in ${place}`;
  }
  const others = label.otherNames ? ` ${orOtherNames(label.otherNames)}` : '';
  return `${sign}${label.name}${others}${label.inlined ? ' (inlined)' : ''}`;
}

/** At most `room` characters of `text`, without its middle. */
export function shortenMiddle(text: string, room: number): string {
  if (text.length <= room) return text;
  if (room < 3) return '';
  const tail = room < 10 ? 0 : Math.floor(room * 0.4);
  return `${text.slice(0, room - tail - 1)}…${text.slice(text.length - tail)}`;
}
