// tests/fixtures/data-v1.tgz holds a data directory that release 0.1 wrote, and a backup of it. Every later release
// must open both: add a fixture for a new format, and never make this one again.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { ANALYSIS_VERSION } from '@/lib/jobs/analysis-version';
import { openDatabase } from '@/lib/store/database';
import { PASSWORD, signedOut } from '../support/accounts';
import { startServer, temporaryFolder, tickscope, until } from '../support/server';
import { fixture } from '../support/shared';
import { hasTools } from '../support/tools';

describe.skipIf(!hasTools('tar'))('format version 1', () => {
  let root: string;
  beforeAll(async () => {
    root = temporaryFolder();
    execFileSync('tar', ['-xzf', fixture('data-v1.tgz'), '-C', root]);
    await tickscope(['restore', join(root, 'backup'), '--data', join(root, 'restored')]);
  });
  afterAll(() => rmSync(root, { recursive: true, maxRetries: 5 }));

  it.each(['data', 'restored'])('opens with its report, comment, link and account (%s)', async (folder) => {
    const server = await startServer({ data: join(root, folder) });
    try {
      const { reports } = await server.json('/api/v1/reports');
      expect(reports).toMatchObject([{ title: 'ki_all.host1.0101_1200.tgz', status: 'ready', host: 'host1' }]);
      const report = `/api/v1/reports/${reports[0].id}`;
      const expected = {
        states: { USER: 7, SYS: 3 },
        functions: expect.arrayContaining([
          expect.objectContaining({ name: 'jitted_work', self: 5 }),
          expect.objectContaining({ name: 'do_work', object: 'vmlinux', self: 3 }),
        ]),
        unknown: [{ state: 'USER', object: '/opt/app', samples: 2 }],
        threads: expect.arrayContaining([expect.objectContaining({ tid: 7, name: 'app', sleepSeconds: 1 })]),
      };
      expect(await server.json(`${report}/export`)).toMatchObject(expected);
      expect((await server.json(`${report}/files/search?q=needle`)).matches).toHaveLength(1);
      expect((await server.json(`${report}/comments`)).comments).toMatchObject([{ body: 'Look at **do_work**.' }]);
      await signedOut(server).json('/api/v1/session', { json: { email: 'owner@example.test', password: PASSWORD } });

      const [token] = (await server.json('/api/v1/share-links')).links[0].url.match(/tss_[\w-]+/);
      const shared = JSON.stringify(await signedOut(server).json(`/api/v1/shares/${token}/export`));
      expect([shared.includes('do_work'), shared.includes('jitted_work')]).toEqual([true, false]);
      expect(await signedOut(server).json(`/api/v1/shares/${token}`)).toMatchObject({ showsCode: false });
      for (const view of ['source', 'disassembly']) {
        expect((await signedOut(server).request(`/api/v1/shares/${token}/views/${view}?function=x`)).status).toBe(404);
      }

      // Naming again reads the raw profile and the stored symbol files; analysing again reads the upload.
      await server.json(`${report}/symbols?name=perf-8.map`, { body: '1000 10 elsewhere\n' });
      expect(await server.json(`${report}/export`)).toMatchObject(expected);
      await server.json(`${report}/analyse`, { method: 'POST' });
      expect((await server.settled(reports[0].id)).error).toBeNull();
      expect(await server.json(`${report}/export`)).toMatchObject(expected);
    } finally {
      await server.stop();
    }
  });
});

it('the upgrade from 0.1 erases a debuginfod password, and keeps when a link was last read', async () => {
  const data = temporaryFolder();
  onTestFinished(() => rmSync(data, { recursive: true }));
  execFileSync('tar', ['-xzf', fixture('data-v1.tgz'), '-C', data, '--strip-components=1', 'data']);
  const path = join(data, 'tickscope.db');
  const cause =
    'could not be reached (Request cannot be constructed from a URL that includes credentials: http://a:hunter2@b/)';
  // In a process of its own, which leaves nothing of the file open.
  const statements = `INSERT INTO DebuginfodMiss VALUES ('ab', '${cause}', 0), ('cd', 'does not have it', 0);
    UPDATE ShareLink SET lastOpenedAt = '2026-01-02T03:04:05.000+00:00'`;
  execFileSync(process.execPath, [
    '-e',
    'new (require("libsql"))(process.argv[1]).exec(process.argv[2])',
    path,
    statements,
  ]);
  const stored = () =>
    readdirSync(data)
      .flatMap((file) => (file.startsWith('tickscope.db') ? readFileSync(join(data, file), 'latin1') : []))
      .join();
  expect(stored()).toContain('hunter2');

  await tickscope(['token', '--data', data]);
  expect(stored()).not.toContain('hunter2');
  const db = await openDatabase({ provider: 'sqlite', path });
  onTestFinished(() => db.$disconnect());
  expect(await db.debuginfodMiss.findMany()).toMatchObject([{ buildId: 'cd' }]);
  expect(await db.report.findMany()).toMatchObject([{ openedAt: new Date('2026-01-02T03:04:05Z') }]);
});

describe.skipIf(!hasTools('tar'))('format version 1, with an attachment and pins', () => {
  // 0.1 gave a function a row for each state.
  const selfByName = (rows: any[]) =>
    rows.reduce((sums, { name, self }) => ({ ...sums, [name]: (sums[name] ?? 0) + self }), {});

  // `answers.json` holds what release 0.1 answered of this data.
  async function open(env = {}) {
    const root = temporaryFolder();
    execFileSync('tar', ['-xzf', fixture('data-v1-symbols.tgz'), '-C', root]);
    const server = await startServer({ data: join(root, 'data'), env });
    onTestFinished(async () => {
      await server.stop();
      rmSync(root, { recursive: true, maxRetries: 5 });
    });
    const { id, token, answers, shared } = JSON.parse(readFileSync(join(root, 'answers.json'), 'utf8'));
    // A finding is the same one, though its evidence may be worded anew.
    for (const finding of answers.export.findings) delete finding.evidence;
    // 0.1 left out the 4.491 s that the thread ran before its first switch, though it has samples all through them.
    const waiting = answers['views/waiting'];
    for (const times of [answers.export.threads[0], waiting.rows[0], waiting.totals]) times.runSeconds = 9.995;
    // Wakers now add up by process.
    delete waiting.rows[0].wakers[0].tid;
    const report = `/api/v1/reports/${id}`;
    const expectSameAnswers = async (paths: string[]) => {
      for (const path of paths) expect(await server.json(`${report}/${path}`), path).toMatchObject(answers[path]);
      const { rows } = await signedOut(server).json(`/api/v1/shares/${token}/views/functions`);
      expect(selfByName(rows)).toEqual(selfByName(shared.rows));
    };
    return { server, report, answers, expectSameAnswers };
  }

  it('gives the answers that its release gave', async () => {
    const { server, report, answers, expectSameAnswers } = await open({ TICKSCOPE_JOB_WORKERS: '0' });
    await expectSameAnswers(Object.keys(answers));
    expect(await server.json(report)).toMatchObject({ analysisVersion: 1, revision: 2 });
    expect((await server.json(`${report}/symbols`)).attachments).toMatchObject([{ name: 'perf-4242.map' }]);
  });

  it('is analysed again in the background, and stays ready meanwhile, also where that fails', async () => {
    const { server, report, expectSameAnswers } = await open();
    const { reports } = await server.json('/api/v1/reports');
    const unreadable = `/api/v1/reports/${reports.find(({ title }) => title.includes('utf16')).id}`;
    const [renewed, failed] = await until(async () => {
      const states = await Promise.all([report, unreadable].map((path) => server.json(path)));
      expect(states.map(({ status }) => status)).toEqual(['ready', 'ready']);
      expect((await server.json(`${unreadable}/export`)).samples).toBe(6);
      return states[0].analysisVersion > 1 && states[1].error ? states : null;
    });
    expect(renewed).toMatchObject({ analysisVersion: ANALYSIS_VERSION, revision: 3, error: null });
    expect(failed).toMatchObject({ analysisVersion: 1, error: expect.stringContaining('unmarked-utf16.folded') });
    await expectSameAnswers(['views/waiting', 'files', 'comments']);
    expect((await server.json(`${report}/export`)).functions).toContainEqual(
      expect.objectContaining({ name: 'settle_bonus' }),
    );
  });
});
