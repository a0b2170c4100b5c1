import { expect } from 'vitest';
import { PASSWORD, setUpOwner, signedOut } from './accounts';
import type { TestServer } from './server';
import { originalOf, smallArchive } from './uploads';

export type TeamWork = Awaited<ReturnType<typeof makeTeamWork>>;

async function observe(server: TestServer, id: string, shareToken: string) {
  const report = `/api/v1/reports/${id}`;
  const { title, createdAt, revision } = await server.json(report);
  return {
    state: { title, createdAt, revision },
    exported: await server.json(`${report}/export?format=json`),
    original: (await originalOf(server, id)).toString('base64'),
    files: await server.json(`${report}/files`),
    comments: await server.json(`${report}/comments`),
    shared: await signedOut(server).json(`/api/v1/shares/${shareToken}/export?format=json`),
    found: (await server.json('/api/v1/reports?q=kept')).total,
  };
}

/** Gives a new install an account, and a report with attached symbols, a comment and a share link. */
export async function makeTeamWork(server: TestServer) {
  await setUpOwner(server);
  const id = await server.upload(smallArchive(9, { dmesg: 'a line' }), 'kept.tgz');
  await server.json(`/api/v1/reports/${id}/symbols?name=perf-7.map`, { body: '401000 100 jitted_work\n' });
  await server.json(`/api/v1/reports/${id}/comments`, { json: { body: 'Größer als "gestern"\u2028\n\n🔥' } });
  const link = await server.json('/api/v1/share-links', { json: { reportId: id, redactions: ['functions'] } });
  const shareToken: string = link.url.match(/tss_[\w-]+/)[0];
  const seen = await observe(server, id, shareToken);
  expect(seen.exported.functions[0].name).toBe('jitted_work');
  return { id, shareToken, seen };
}

export async function expectTeamWork(server: TestServer, { id, shareToken, seen }: TeamWork) {
  expect(await observe(server, id, shareToken)).toEqual(seen);
  await signedOut(server).json('/api/v1/session', { json: { email: 'owner@example.test', password: PASSWORD } });
  // Naming it again needs the upload and the attached file.
  await server.json(`/api/v1/reports/${id}/analyse`, { method: 'POST' });
  seen.state.revision = (await server.settled(id)).revision;
  expect(await server.json(`/api/v1/reports/${id}/export?format=json`)).toEqual(seen.exported);
}
