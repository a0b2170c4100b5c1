import { integerParameter, readParameters } from '@/lib/query/parameters';
import { attachFromStore, attachSymbols, removeAttachment, type Sent } from '@/lib/symbol-store/attachments';
import { symbolStatus, type AttachmentInfo, type SymbolStatus } from '@/lib/symbol-store/status';
import { addToStore, listStore, removeFromStore } from '@/lib/symbol-store/team-store';
import { recordActivity } from '@/lib/team/activity';
import { answerView, findReport } from '../answers';
import { HttpError } from '../problem';
import { cleanName, requestChunks } from '../request-body';
import { pathParameter, type AppContext, type Route } from '../route';

/** The answer to attaching symbols. */
export interface Attached extends SymbolStatus {
  attachment: AttachmentInfo;
}

const REPORT = '/api/v1/reports/:id';

async function reportIdOf(c: AppContext): Promise<string> {
  return (await findReport(c, pathParameter(c, 'id'))).id;
}

function sentFile(c: AppContext): Sent {
  return { name: cleanName(c.req.query('name')), chunks: requestChunks(c), isLoose: c.req.query('loose') === '1' };
}

/** A parameter that is looked up as it is; anything that no id looks like is simply not found. */
function idParameter(c: AppContext, name: string): string {
  return /^\w{1,256}$/.exec(pathParameter(c, name))?.[0] ?? '';
}

async function answerAttached(c: AppContext, reportId: string, attachmentId: string): Promise<Response> {
  const { store } = c.var.services;
  const status = await symbolStatus(store, reportId);
  const attachment = status.attachments.find(({ id }) => id === attachmentId);
  if (!attachment) throw new HttpError(409, 'The attachment was removed again while the report was being named.');
  await recordActivity(store.db, reportId, c.var.caller, 'symbols-attached', attachment.name);
  return c.json({ attachment, ...status } satisfies Attached);
}

export const symbolRoutes: Route[] = [
  {
    method: 'GET',
    path: `${REPORT}/symbols`,
    access: 'viewer',
    handle: async (c) => c.json(await symbolStatus(c.var.services.store, await reportIdOf(c))),
  },
  {
    method: 'POST',
    path: `${REPORT}/symbols`,
    access: 'member',
    async handle(c) {
      const reportId = await reportIdOf(c);
      return answerAttached(c, reportId, await attachSymbols(c.var.services.pipeline, reportId, sentFile(c)));
    },
  },
  {
    method: 'POST',
    path: `${REPORT}/source`,
    access: 'member',
    async handle(c) {
      const reportId = await reportIdOf(c);
      const sent: Sent = { ...sentFile(c), sought: 'source' };
      return answerAttached(c, reportId, await attachSymbols(c.var.services.pipeline, reportId, sent));
    },
  },
  {
    method: 'POST',
    path: `${REPORT}/symbols/from-store/:buildId`,
    access: 'member',
    async handle(c) {
      const reportId = await reportIdOf(c);
      const attachmentId = await attachFromStore(c.var.services.pipeline, reportId, idParameter(c, 'buildId'));
      if (!attachmentId) throw new HttpError(404, 'The symbol store has no file with that build id.');
      return answerAttached(c, reportId, attachmentId);
    },
  },
  {
    method: 'DELETE',
    path: `${REPORT}/symbols/:attachmentId`,
    access: 'member',
    async handle(c) {
      const { store, pipeline } = c.var.services;
      const reportId = await reportIdOf(c);
      const name = await removeAttachment(pipeline, reportId, idParameter(c, 'attachmentId'));
      if (name === null) throw new HttpError(404, 'The report has no such attachment.');
      await recordActivity(store.db, reportId, c.var.caller, 'symbols-removed', name);
      return c.json(await symbolStatus(store, reportId));
    },
  },
  {
    method: 'GET',
    path: `${REPORT}/address`,
    access: 'viewer',
    handle: (c) => answerView(c, { reportId: pathParameter(c, 'id') }, 'address'),
  },
  {
    method: 'GET',
    path: '/api/v1/symbols',
    access: 'viewer',
    async handle(c) {
      const query = new URL(c.req.url).searchParams;
      const search = (query.get('q') ?? '').replaceAll('\0', '');
      const { offset, limit } = readParameters(
        { offset: integerParameter(0, 1e9), limit: integerParameter(1, 500) },
        query,
      );
      const page = { offset: offset ?? 0, limit: limit ?? 50 };
      return c.json(await listStore(c.var.services.store, search, page));
    },
  },
  {
    method: 'POST',
    path: '/api/v1/symbols',
    access: 'member',
    handle: async (c) => c.json(await addToStore(c.var.services.pipeline, sentFile(c))),
  },
  {
    method: 'DELETE',
    path: '/api/v1/symbols/:fileId',
    access: 'member',
    async handle(c) {
      const wasStored = await removeFromStore(c.var.services.store, idParameter(c, 'fileId'));
      if (!wasStored) throw new HttpError(404, 'The symbol store has no such file.');
      return c.body(null, 204);
    },
  },
];
