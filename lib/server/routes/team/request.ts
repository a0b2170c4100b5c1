import { z } from 'zod';
import type { Database } from '@/lib/store/database';
import type { TeamUser } from '@/lib/team/access';
import { Refusal } from '@/lib/team/refusal';
import { LONGEST, MOST_AT_ONCE, VIEW_PATTERN } from '@/lib/team/rules';
import { bodyChunks } from '../../request-body';
import { pathParameter, type AppContext } from '../../route';

const MOST_BODY_BYTES = 256 * 1024;

export function dbOf(c: AppContext): Database {
  return c.var.services.store.db;
}

/** For routes whose rule is a role. */
export function userOf(c: AppContext): TeamUser {
  const { caller } = c.var;
  if (caller.kind !== 'user') throw new Error(`${c.req.routePath} needs an account, but its rule admits others.`);
  return caller.user;
}

/** An id or a token from the path. */
export function param(c: AppContext, name: string): string {
  const value = pathParameter(c, name);
  if (!/^[\w-]+$/.test(value)) throw new Refusal(404, 'There is nothing at this address.');
  return value;
}

/** The address to hand out for a path: on the public URL, or else wherever the caller reached us. */
export function withUrl<T extends { path: string }>(
  c: AppContext,
  { path, ...rest }: T,
): Omit<T, 'path'> & { url: string } {
  return { ...rest, url: (c.var.services.team.publicUrl ?? new URL(c.req.url)).origin + path };
}

/** For the faults that a schema has no words of its own for. */
const plainWords: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  if (issue.code === 'unrecognized_keys') return `has no field ${issue.keys.join(', ')}`;
  if (issue.code === 'invalid_type')
    return issue.input === undefined ? 'is missing' : `must be of type ${issue.expected}`;
  if (issue.code === 'too_big') return `must be at most ${issue.maximum}${issue.origin === 'array' ? ' items' : ''}`;
  if (issue.code === 'too_small') return `must be ${issue.inclusive ? 'at least' : 'over'} ${issue.minimum}`;
  return undefined;
};

export function parse<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value, { error: plainWords });
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues;
  throw new Refusal(400, `${path.filter((step) => typeof step === 'string').join('.') || 'The request'}: ${message}.`);
}

export async function readBody<T>(c: AppContext, schema: z.ZodType<T>): Promise<T> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of bodyChunks(c)) {
    if ((bytes += chunk.length) > MOST_BODY_BYTES) throw new Refusal(413, 'The request is too large.');
    chunks.push(chunk);
  }
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)) || '{}');
  } catch {
    throw new Refusal(400, 'The request’s body is not JSON.');
  }
  return parse(schema, value);
}

/** Empty parameters count as absent, as a form leaves them. */
export function readQuery<T>(c: AppContext, schema: z.ZodType<T>): T {
  return parse(schema, Object.fromEntries(Object.entries(c.req.query()).filter(([, value]) => value !== '')));
}

export function text(longest: number): z.ZodString {
  return z
    .string()
    .trim()
    .max(longest, `must be at most ${longest} characters`)
    .regex(/^[^\0]*$/, 'must be text');
}

export function filled(longest: number): z.ZodString {
  return text(longest).min(1, 'must not be empty');
}

export const id = filled(64);
export const email = text(254).toLowerCase().pipe(z.email('must be an email address'));
export const view = text(LONGEST.view).regex(VIEW_PATTERN, 'must be a tab and a query, such as flame?state=SYS');
export const days = z.number().positive().max(3650);
export const paging = {
  offset: z.coerce.number().int().min(0).max(1e9).default(0),
  limit: z.coerce.number().int().min(1).max(MOST_AT_ONCE).default(50),
};
export const version = z
  .int('must be the version that you last saw, so that nobody’s change is overwritten')
  .min(0)
  .max(2 ** 31 - 2);
