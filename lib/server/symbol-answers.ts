import { isDeepStrictEqual } from 'node:util';
import { withLocalBlobs } from '@/lib/store/blobs';
import { extraSymbolFiles, type StoredSymbolFile } from '@/lib/symbol-store/report-files';
import { findReport } from './answers';
import { HttpError } from './problem';
import { pathParameter, type AppContext } from './route';

async function blobsOfReport(
  c: AppContext,
): Promise<{ named: string; companions: string; companionsAt: number; files: StoredSymbolFile[] }> {
  const { id, namedBlob, companionsBlob, companionsAt } = await findReport(c, pathParameter(c, 'id'));
  if (!namedBlob || !companionsBlob) throw new HttpError(409, 'The report is not ready yet.');
  return {
    named: namedBlob,
    companions: companionsBlob,
    companionsAt: companionsAt ?? 0,
    files: await extraSymbolFiles(c.var.services.store, id, null),
  };
}

/** Answers a view that uses symbol files, of the report in the path. Never behind a share link. */
export async function answerWithSymbolFiles(c: AppContext, view: string): Promise<Response> {
  const { store, pipeline } = c.var.services;
  const blobs = await blobsOfReport(c);
  try {
    const answer = await withLocalBlobs(store.blobs, async (pathOf) =>
      pipeline.workers.run('answerView', {
        view,
        namedPath: await pathOf(blobs.named),
        companionsPath: await pathOf(blobs.companions),
        companionsAt: blobs.companionsAt,
        extraFiles: await Promise.all(blobs.files.map(async (file) => ({ ...file, path: await pathOf(file.blob) }))),
        query: new URL(c.req.url).search,
      }),
    );
    return c.json(answer as object);
  } catch (error) {
    // A change of symbols may have replaced the blobs while this waited for a worker.
    if (isDeepStrictEqual(blobs, await blobsOfReport(c))) throw error;
    return answerWithSymbolFiles(c, view);
  }
}
