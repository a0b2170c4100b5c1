import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream/promises';

const LINGER_MS = 30_000;

/**
 * Sends an answer at once, but ends it only when the client has stopped sending. Closing a connection that has unread
 * bytes resets it, and the client then sees a broken pipe in place of the answer.
 */
export async function lingering(response: Response, incoming: IncomingMessage): Promise<Response> {
  if (incoming.complete || incoming.destroyed) return response;
  const content = new Uint8Array(await response.arrayBuffer());
  // A reader that gave up halfway would pause it again.
  incoming.unpipe().removeAllListeners('data').resume();
  const body = new ReadableStream({
    start: (controller) => controller.enqueue(content),
    async pull(controller) {
      await finished(incoming, { signal: AbortSignal.timeout(LINGER_MS) }).catch(() => {});
      controller.close();
    },
  });
  response.headers.set('Content-Length', String(content.length));
  return new Response(body, response);
}
