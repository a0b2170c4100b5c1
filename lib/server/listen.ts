import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { InputError, messageOf } from '@/lib/base/errors';
import { hasCode } from '@/lib/store/files';

export interface Listener {
  server: Server;
  /** Where a browser on this machine reaches it. */
  url: URL;
  /** Takes no more connections, and resolves when the requests in hand are answered. */
  drain(): Promise<void>;
}

export async function listen(host: string, port: number): Promise<Listener> {
  // An upload may take hours, so only silence is timed. Keep-alive outlasts a proxy's, so that the proxy closes first.
  const server = createServer({ requestTimeout: 0, headersTimeout: 80_000, keepAliveTimeout: 75_000 });
  server.setTimeout(600_000);
  await new Promise<void>((resolve, reject) => server.once('error', reject).listen(port, host, resolve)).catch(
    (error: unknown) => {
      const cause = hasCode(error, 'EADDRINUSE') ? 'the port is in use. Choose another with --port.' : messageOf(error);
      throw new InputError(`Cannot listen on ${host} port ${port}: ${cause}`);
    },
  );
  const reachable = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host.includes(':') ? `[${host}]` : host;
  return {
    server,
    url: new URL(`http://${reachable}:${(server.address() as AddressInfo).port}`),
    async drain() {
      const closer = setInterval(() => server.closeIdleConnections(), 50);
      await new Promise((resolve) => server.close(resolve));
      clearInterval(closer);
    },
  };
}
