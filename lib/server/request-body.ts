import { limit, limitExceeded } from '@/lib/base/limits';
import { CLIENT_GONE, HttpError } from './problem';
import type { AppContext } from './route';

const LONGEST_NAME = 255;

/** A name as a client gave it, made fit to show. It is only ever a label, and never a path. */
export function cleanName(name: string | null | undefined): string {
  const printable = (name ?? '').replace(/\p{Cc}+/gu, ' ').trim();
  return [...printable].slice(0, LONGEST_NAME).join('') || 'upload';
}

/** The request's body. It ends without an error only if all of it came, and its sender still has the right to send it. */
export async function* bodyChunks(c: AppContext, name = 'The request'): AsyncGenerator<Uint8Array> {
  const breakOff = (): never => {
    throw new HttpError(CLIENT_GONE, `${name} broke off.`);
  };
  // The reader is never cancelled: that would close the connection before the client has been told what is wrong.
  const reader = c.req.raw.body?.getReader();
  while (reader) {
    const { value } = await reader.read().catch(breakOff);
    if (!value) break;
    yield value;
  }
  // Where the connection was lost before the first read, the reader gives an empty body and no error.
  if (!c.env.incoming.complete) breakOff();
  await c.var.admitAgain();
}

/** An upload's body. One past the limit is refused: at once if it declares its length, else on the way. */
export function requestChunks(c: AppContext, name = cleanName(c.req.query('name'))): AsyncIterable<Uint8Array> {
  const mostBytes = limit('uploadBytes');
  if (Number(c.req.header('content-length')) > mostBytes) throw limitExceeded('uploadBytes', name);
  return (async function* () {
    let bytes = 0;
    for await (const chunk of bodyChunks(c, `${name}: the upload`)) {
      if ((bytes += chunk.length) > mostBytes) throw limitExceeded('uploadBytes', name);
      yield chunk;
    }
  })();
}
