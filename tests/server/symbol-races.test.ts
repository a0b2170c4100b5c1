import { rmSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { acme, billingManifest } from '../support/acme';
import { BACKENDS, type Backend } from '../support/backends';
import { mixedArchive } from '../support/reports';
import { startServer, temporaryFolder, until, type TestServer } from '../support/server';
import { taskGate } from '../support/task-gate';

const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));

for (const { name, start, isMissing } of BACKENDS) {
  describe.skipIf(isMissing)(`symbol files that come and go meanwhile, on ${name}`, () => {
    const gate = taskGate(folder);
    let backend: Backend;
    let server: TestServer;

    beforeAll(async () => {
      backend = await start();
      server = await startServer({ env: { ...(await backend.newInstall()), ...gate.env, TICKSCOPE_JOB_WORKERS: '1' } });
    });
    afterAll(async () => {
      await server?.stop();
      await backend.stop();
    });

    const idle = () =>
      until(async () => !/^tickscope_jobs\S* [1-9]/m.test(await (await server.request('/metrics')).text()));

    it('an attachment that several people remove at once is removed by one of them', async () => {
      const symbols = `/api/v1/reports/${await server.upload(mixedArchive)}/symbols`;
      const { attachment } = await server.json(`${symbols}?name=billing.debug`, { body: acme('billing.debug') });
      const removals = [1, 2, 3, 4].map(() => server.request(`${symbols}/${attachment.id}`, { method: 'DELETE' }));
      expect((await Promise.all(removals)).map(({ status }) => status).sort()).toEqual([200, 404, 404, 404]);
    });

    it('an analysis does without a file that leaves the store while it is being named', async () => {
      await server.json('/api/v1/symbols?name=manifest', { body: billingManifest() });
      const id = await server.upload(mixedArchive);
      await idle();
      const held = gate.closeBefore('name');
      await server.json(`/api/v1/reports/${id}/analyse`, { method: 'POST' });
      await held.reached();
      const { entries } = await server.json('/api/v1/symbols');
      await server.json(`/api/v1/symbols/${entries[0].id}`, { method: 'DELETE' });
      held.open();
      expect(await server.settled(id)).toMatchObject({ status: 'ready', error: null });
    });

    it('a report that someone opens is named again before the others that a new file bears on', async () => {
      const ids: string[] = [];
      for (let count = 0; count < 5; count++) ids.push(await server.upload(mixedArchive));
      await idle();
      const logStart = server.process.log.length;
      const named = () =>
        [...server.process.log.slice(logStart).matchAll(/"subject":"(\w+)","msg":"job started"/g)].map(([, id]) => id);
      const held = gate.closeBefore('name');
      await server.json('/api/v1/symbols?name=manifest', { body: billingManifest() });
      const first = await until(() => named()[0]);
      const opened = ids.findLast((id) => id !== first);
      await server.json(`/api/v1/reports/${opened}`);
      held.open();
      await until(() => ids.every((id) => named().includes(id)));
      expect(named()[1]).toBe(opened);
    });
  });
}
