import { rmSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { acme, BILLING_BUILD_ID } from '../support/acme';
import { BACKENDS, type Backend } from '../support/backends';
import { tarOf } from '../support/linuxki';
import { mixedArchive } from '../support/reports';
import { LAUNCHER, startServer, temporaryFolder, type ServerOptions, type TestServer } from '../support/server';
import { samplesOf, smallArchive, tus } from '../support/uploads';

/** More than one batch of rows, and more than the server may hold open. */
const FILES = 600;
const MOST_DESCRIPTORS = 300;
const WITH_FEW_DESCRIPTORS = ['sh', '-c', `ulimit -n ${MOST_DESCRIPTORS}; exec "$@"`, 'sh', ...LAUNCHER];

/** As a debug package: the file that the report lacks, and many of other builds that it has no use for. */
function debugPackage() {
  const files: Record<string, Buffer> = { 'billing.debug': acme('billing.debug') };
  for (let at = 1; at < FILES; at++) {
    const other = acme('billing.debug');
    other.writeUInt32BE(at, other.indexOf(Buffer.from(BILLING_BUILD_ID, 'hex')));
    files[`module${at}.debug`] = other;
  }
  return tarOf(files);
}

for (const { name, start, isMissing } of BACKENDS) {
  describe.skipIf(isMissing)(`hundreds of files on ${name}`, () => {
    const data = temporaryFolder();
    let backend: Backend;
    let options: ServerOptions;
    let server: TestServer;

    beforeAll(async () => {
      backend = await start();
      options = { data, env: await backend.newInstall(), launcher: WITH_FEW_DESCRIPTORS };
      server = await startServer(options);
    });
    afterAll(async () => {
      await server?.stop();
      await backend.stop();
      rmSync(data, { recursive: true, force: true, maxRetries: 5 });
    });

    it('symbol files are attached to two reports at once, stored once, read after a restart and removed', async () => {
      const ids = await Promise.all([server.upload(mixedArchive), server.upload(mixedArchive)]);
      const [first, second] = ids.map((id) => `/api/v1/reports/${id}/symbols`);
      const body = debugPackage() as BodyInit;
      const answers = await Promise.all([first, second].map((url) => server.json(`${url}?name=debug.tar`, { body })));
      for (const { attachment } of answers) expect(attachment).toMatchObject({ fileCount: FILES, namedAfter: 1888 });
      const storeSize = async () => (await server.json('/api/v1/symbols')).count;
      expect(await storeSize()).toBe(FILES);

      // A new process has verified none of them, and has none in its cache.
      await server.stop();
      server = await startServer(options);
      const withMap = await server.json(`${first}?name=perf-150.map`, { body: acme('perf-150.map') as BodyInit });
      expect(withMap).toMatchObject({ error: null, namedSamples: 1888 + 103 });

      await server.json(`${first}/${answers[0].attachment.id}`, { method: 'DELETE' });
      expect(await storeSize()).toBe(FILES);
      await server.json(`${second}/${answers[1].attachment.id}`, { method: 'DELETE' });
      expect(await storeSize()).toBe(0);
    });

    it('an upload in small pieces is read again from all of them', async () => {
      const bytes = smallArchive(2000);
      const id = await tus(server).create(bytes.length);
      const step = Math.floor(bytes.length / MOST_DESCRIPTORS);
      for (let at = 0; at < bytes.length; at += step) {
        expect((await tus(server).patch(id, at, bytes.subarray(at, at + step))).status).toBe(204);
      }
      const { revision } = await server.settled(id);
      await server.json(`/api/v1/reports/${id}/analyse`, { method: 'POST' });
      expect(await server.settled(id)).toMatchObject({ error: null, revision: revision + 1 });
      expect(await samplesOf(server, id)).toBe(2000);
    });
  });
}
