import { z } from 'zod';
import { addComment, deleteComment, editComment, listComments, type CommentRow, type Pin } from '@/lib/team/comments';
import { LONGEST } from '@/lib/team/rules';
import { findReport, runTeamQuery } from '../../answers';
import type { AppContext, Route } from '../../route';
import { dbOf, filled, param, readBody, userOf, version, view } from './request';

const COMMENTS = '/api/v1/reports/:id/comments';

const body = filled(LONGEST.comment);
const newPin = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('function'), key: z.string().min(1).max(LONGEST.view) }),
  z.strictObject({ kind: z.literal('view'), view }),
]);

async function anchored(c: AppContext, reportId: string, pin: z.infer<typeof newPin>): Promise<Pin> {
  if (pin.kind === 'view') return pin;
  return { ...pin, anchor: await runTeamQuery(c, 'anchorOf', [{ reportId }], pin.key) };
}

async function commentsOf(c: AppContext): Promise<CommentRow[]> {
  const { id, namedBlob } = await findReport(c, param(c, 'id'));
  const comments = await listComments(dbOf(c), id);
  const pins = comments.flatMap(({ pin }) => (pin?.kind === 'function' && pin.anchor ? [pin] : []));
  if (!namedBlob || pins.length === 0) return comments;
  // What people wrote must be readable even when the samples are not.
  const keys = await runTeamQuery(c, 'followPins', [{ reportId: id }], pins).catch(() => []);
  keys.forEach((key, index) => (pins[index].movedTo = key ?? undefined));
  return comments;
}

export const commentRoutes: Route[] = [
  { method: 'GET', path: COMMENTS, access: 'viewer', handle: async (c) => c.json({ comments: await commentsOf(c) }) },
  {
    method: 'POST',
    path: COMMENTS,
    access: 'member',
    async handle(c) {
      const { id } = await findReport(c, param(c, 'id'));
      const comment = await readBody(c, z.strictObject({ body, pin: newPin.nullish() }));
      const pin = comment.pin ? await anchored(c, id, comment.pin) : null;
      return c.json(await addComment(dbOf(c), userOf(c), id, comment.body, pin), 201);
    },
  },
  {
    method: 'PATCH',
    path: `${COMMENTS}/:commentId`,
    access: 'member',
    async handle(c) {
      const { id } = await findReport(c, param(c, 'id'));
      const edit = await readBody(c, z.strictObject({ body, version }));
      return c.json(await editComment(dbOf(c), userOf(c), id, { id: param(c, 'commentId'), ...edit }));
    },
  },
  {
    method: 'DELETE',
    path: `${COMMENTS}/:commentId`,
    access: 'member',
    async handle(c) {
      const { id } = await findReport(c, param(c, 'id'));
      await deleteComment(dbOf(c), userOf(c), id, param(c, 'commentId'));
      return c.body(null, 204);
    },
  },
];
