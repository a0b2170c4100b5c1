import { constants } from 'node:buffer';
import type { Member } from '@/lib/archive/member';
import { asBuffer } from '@/lib/base/byte-source';
import { InputError, messageOf } from '@/lib/base/errors';
import { formatBytes } from '@/lib/base/format';
import type { UnreadLines } from '@/lib/base/lines';

const JSON_START = /^[^\S\n\r\u2028\u2029]*\{\s*"/m;

export type Fields = Record<string, unknown>;

export function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? (value as Fields) : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function isAmount(value: unknown): value is number {
  return typeof value === 'number' && value >= 0 && Number.isFinite(value);
}

/** The start of a member that opens as a JSON object does, for detection; else ''. */
export function jsonHead({ head, isText }: Pick<Member, 'head' | 'isText'>): string {
  return isText && JSON_START.test(head.toString('utf8', 0, 4096)) ? head.toString('utf8', 0, 65_536) : '';
}

/** The object, without any lines of a terminal that were saved around it. `kind` is such as "speedscope file". */
export async function readJson(member: Member, kind: string, unread: UnreadLines): Promise<Fields> {
  const source = await member.seekable();
  if (source.size > constants.MAX_STRING_LENGTH) {
    throw new InputError(
      `${member.path}: a ${kind} can be read up to ${formatBytes(constants.MAX_STRING_LENGTH)}. Export folded stacks instead.`,
    );
  }
  // A web page keeps indentation with no-break spaces.
  const text = asBuffer(source.read(0, source.size)).toString().replaceAll('\u00a0', ' ');
  const [start, end] = [text.search(JSON_START), text.lastIndexOf('}') + 1];
  const countUnread = (noise: string, firstLine: () => number): void =>
    noise.split('\n').forEach((line, index) => line.trim() && unread.add(line, firstLine() + index));
  try {
    const json: unknown = JSON.parse(text.slice(start, end));
    let lastLine: number | undefined;
    countUnread(text.slice(0, start), () => 1);
    countUnread(text.slice(end), () => (lastLine ??= text.slice(0, end).split('\n').length));
    return fieldsOf(json);
  } catch (error) {
    throw new InputError(`${member.path}: this ${kind} is cut short or is not valid JSON (${messageOf(error)}).`);
  }
}
