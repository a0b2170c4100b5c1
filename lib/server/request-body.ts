import { limit, limitExceeded } from '@/lib/base/limits';
import { CLIENT_GONE, HttpError } from './problem';
import type { AppContext } from './route';

const LONGEST_NAME = 255;

/** A name as a client gave it, made fit to show. It is only ever a label, and never a path. */
export function cleanName(name: string | null | undefined): string {
  const printable = (name ?? '').replace(/\p{Cc}+/gu, ' ').trim();
  return [...printable].slice(0, LONGEST_NAME).join('') || 'upload';
}

/** The request's body. One past the upload limit is refused: at once if it declares its length, else on the way. */
export function requestChunks(c: AppContext, name = cleanName(c.req.query('name'))): AsyncIterable<Uint8Array> {
  const mostBytes = limit('uploadBytes');
  if (Number(c.req.header('content-length')) > mostBytes) throw limitExceeded('uploadBytes', name);
  return (async function* () {
    // The reader is never cancelled: that would close the connection before the client has been told what is wrong.
    const reader = c.req.raw.body?.getReader();
    for (let bytes = 0; reader;) {
      const { value } = await reader.read().catch(() => {
        throw new HttpError(CLIENT_GONE, `${name}: the upload broke off.`);
      });
      if (!value) return await c.var.admitAgain();
      if ((bytes += value.length) > mostBytes) throw limitExceeded('uploadBytes', name);
      yield value;
    }
  })();
}
