// Resumable uploads, by the tus protocol. Their state is all in the store, so any server can continue one.
import type { Readable } from 'node:stream';
import { DataStore, ERRORS, MemoryLocker, Server, Upload } from '@tus/server';
import { limit } from '@/lib/base/limits';
import { newId } from '@/lib/store/reports';
import { removeUpload, storedBytesOf, type UploadRow } from '@/lib/store/uploads';
import { releaseUpload } from '@/lib/team/upload-links';
import { CLIENT_GONE, HttpError } from '../problem';
import { cleanName } from '../request-body';
import type { AppContext, Route } from '../route';
import { continueUpload, createUpload, ownerColumns } from '../uploads';

const PATH = '/api/v1/uploads';

/** The uploads of one request's caller. */
class CallersUploads extends DataStore {
  override extensions = ['creation', 'creation-with-upload', 'termination'];
  /** Settles when all that this request sent is stored, also if it broke off. */
  writing: Promise<unknown> = Promise.resolve();

  constructor(private readonly c: AppContext) {
    super();
  }

  override async create(file: Upload): Promise<Upload> {
    const { id, size = 0, metadata } = file;
    const upload = await createUpload(this.c, {
      id,
      name: cleanName(metadata?.filename),
      bytes: size,
      note: metadata?.note,
    });
    if (size === 0) await continueUpload(this.c, upload, 0, []);
    return file;
  }

  override async getUpload(id: string): Promise<Upload> {
    const { bytes } = await this.find(id);
    return new Upload({ id, size: bytes ?? 0, offset: await storedBytesOf(this.c.var.services.store, id) });
  }

  override async write(stream: Readable, id: string, offset: number): Promise<number> {
    const writing = this.find(id).then((upload) =>
      upload.completedAt ? offset : continueUpload(this.c, upload, offset, stream),
    );
    this.writing = writing.catch(() => {});
    return writing;
  }

  override async remove(id: string): Promise<void> {
    const upload = await this.find(id);
    const { store, pipeline } = this.c.var.services;
    if (upload.completedAt || !(await removeUpload(store, id))) {
      // Another server may have completed it since, or cancelled it, which makes this a 404.
      await this.find(id);
      throw new HttpError(409, 'The upload is complete, and can no longer be cancelled.');
    }
    pipeline.earlyReadings.drop(id);
    if (upload.uploadLinkId) await releaseUpload(store.db, upload.uploadLinkId, upload.bytes ?? 0);
  }

  private async find(id: string): Promise<UploadRow> {
    const where = { id, bytes: { not: null }, ...ownerColumns(this.c.var.caller) };
    const upload = await this.c.var.services.store.db.upload.findFirst({ where });
    if (!upload) throw new HttpError(404, 'There is no such upload. It may have expired; send the file again.');
    return upload;
  }
}

const locks = new MemoryLocker();

async function handle(c: AppContext): Promise<Response> {
  const datastore = new CallersUploads(c);
  const tus = new Server({
    path: PATH,
    datastore,
    locker: {
      newLock(id) {
        const lock = locks.newLock(id);
        // The next request must see the offset that a broken one reached.
        return { lock: lock.lock.bind(lock), unlock: () => datastore.writing.then(() => lock.unlock()) };
      },
    },
    namingFunction: newId,
    relativeLocation: true,
    lockDrainTimeout: 1000,
    onResponseError(_request, error) {
      if (error === ERRORS.ABORTED) throw new HttpError(CLIENT_GONE, 'The upload broke off.');
      throw 'status_code' in error ? new HttpError(error.status_code, error.body.trim()) : error;
    },
  });
  const response = await tus.handleWeb(c.req.raw);
  if (!response.ok) throw new HttpError(response.status, (await response.text()).trim());
  // Other sites are not let in.
  for (const name of [...response.headers.keys()])
    if (name.startsWith('access-control-')) response.headers.delete(name);
  if (c.req.method === 'OPTIONS') response.headers.set('Tus-Max-Size', String(limit('uploadBytes')));
  return response;
}

/** tus asks for an upload's offset with HEAD, which Hono gives to the GET route. Nothing may be downloaded here. */
function handleHead(c: AppContext): Promise<Response> {
  if (c.req.method !== 'HEAD') throw new HttpError(405, 'Use HEAD to ask for an upload’s offset.');
  return handle(c);
}

export const uploadRoutes: Route[] = [
  { method: 'OPTIONS', path: PATH, access: 'uploader', handle },
  { method: 'POST', path: PATH, access: 'uploader', handle },
  { method: 'GET', path: `${PATH}/:uploadId`, access: 'uploader', handle: handleHead },
  { method: 'PATCH', path: `${PATH}/:uploadId`, access: 'uploader', handle },
  { method: 'DELETE', path: `${PATH}/:uploadId`, access: 'uploader', handle },
];
