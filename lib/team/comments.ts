import type { Database, Transaction } from '@/lib/store/database';
import type { Comment } from '@/lib/store/generated/sqlite/client';
import { hasRole, type TeamUser } from './access';
import { logActivity } from './activity';
import { notify } from './notifications';
import type { FunctionPin } from './pins';
import { Refusal } from './refusal';
import { MENTION } from './rules';
import { PERSON, type Person } from './users';

export type Pin = FunctionPin | { kind: 'view'; view: string };

export interface CommentRow {
  id: string;
  author: Person;
  /** Markdown. */
  body: string;
  pin: Pin | null;
  /** To send back with an edit. */
  version: number;
  createdAt: Date;
  editedAt: Date | null;
}

const EXCERPT_LENGTH = 200;

function toRow({ id, author, body, pin, version, createdAt, editedAt }: Comment & { author: Person }): CommentRow {
  return { id, author, body, pin: pin ? JSON.parse(pin) : null, version, createdAt, editedAt };
}

function excerptOf(body: string): string {
  const letters = [...body.replace(/`+|\*\*/g, '').replace(/\s+/g, ' ')];
  return letters.length > EXCERPT_LENGTH ? `${letters.slice(0, EXCERPT_LENGTH).join('')}…` : letters.join('');
}

/** An @ in code, such as `memcpy@plt` or a decorator, mentions nobody. */
function mentionedHandles(body: string): string[] {
  const prose = body.replace(/```[^]*?(?:```|$)|`[^`\n]*`/g, ' ');
  return [...new Set([...prose.matchAll(MENTION)].map(([, handle]) => handle.toLowerCase()))];
}

/** Tells each person once for each comment, however often it is edited. */
async function notifyMentioned(tx: Transaction, author: TeamUser, { id, reportId, body }: Comment): Promise<void> {
  const excerpt = excerptOf(body);
  await tx.notification.updateMany({ where: { reportId, commentId: id }, data: { excerpt } });
  const people = await tx.user.findMany({
    where: {
      handle: {
        in: mentionedHandles(body)
          .filter((handle) => handle !== author.handle)
          .slice(0, 100),
      },
      disabledAt: null,
      notifications: { none: { commentId: id } },
    },
  });
  for (const person of people) {
    await notify(tx, { userId: person.id, reportId, kind: 'mention', actorName: author.name, commentId: id, excerpt });
  }
}

/** Oldest first. */
export async function listComments(db: Database, reportId: string): Promise<CommentRow[]> {
  const comments = await db.comment.findMany({
    where: { reportId },
    orderBy: { createdAt: 'asc' },
    include: { author: PERSON },
  });
  return comments.map(toRow);
}

export function addComment(
  db: Database,
  author: TeamUser,
  reportId: string,
  body: string,
  pin: Pin | null,
): Promise<CommentRow> {
  return db.$transaction(async (tx) => {
    const comment = await tx.comment.create({
      data: { reportId, authorId: author.id, body, pin: pin && JSON.stringify(pin) },
      include: { author: PERSON },
    });
    await notifyMentioned(tx, author, comment);
    await logActivity(tx, reportId, author.id, 'commented');
    return toRow(comment);
  });
}

async function findComment(tx: Transaction, reportId: string, id: string): Promise<Comment> {
  const comment = await tx.comment.findFirst({ where: { id, reportId } });
  if (!comment) throw new Refusal(404, 'There is no such comment. It may have been deleted.');
  return comment;
}

export function editComment(
  db: Database,
  author: TeamUser,
  reportId: string,
  { id, version, body }: Pick<CommentRow, 'id' | 'version' | 'body'>,
): Promise<CommentRow> {
  return db.$transaction(async (tx) => {
    const comment = await findComment(tx, reportId, id);
    if (comment.authorId !== author.id) throw new Refusal(403, 'Only its author can edit a comment.');
    const data = { body, version: version + 1, editedAt: new Date() };
    if ((await tx.comment.updateMany({ where: { id, version }, data })).count === 0) {
      throw new Refusal(409, 'This comment was edited elsewhere since you loaded it. Look at it, then save again.');
    }
    await notifyMentioned(tx, author, { ...comment, body });
    await logActivity(tx, reportId, author.id, 'comment-edited');
    return toRow({ ...comment, ...data, author: { id: author.id, name: author.name, handle: author.handle } });
  });
}

export async function deleteComment(db: Database, actor: TeamUser, reportId: string, id: string): Promise<void> {
  await db.$transaction(async (tx) => {
    const { authorId } = await findComment(tx, reportId, id);
    if (authorId !== actor.id && !hasRole(actor, 'admin')) {
      throw new Refusal(403, 'Only its author or an admin can delete a comment.');
    }
    await tx.comment.deleteMany({ where: { id } });
    await tx.notification.deleteMany({ where: { reportId, commentId: id } });
    await logActivity(tx, reportId, actor.id, 'comment-deleted');
  });
}
