// A second install, a copy or the wrong database meets the first install's blobs.
import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { connect } from '@/lib/store/database';
import { migrate } from '@/lib/store/migrate';
import { claimEarlierBlobs } from '@/lib/store/ownership';
import { purgeReport } from '@/lib/store/reports';
import { openStore, type Store } from '@/lib/store/store';
import { sweepStrayBlobs } from '@/lib/store/sweep';
import { hasCluster, startCluster, type Backend } from '../support/backends';
import { startServer, temporaryFolder, tickscope, TickscopeProcess, type Environment } from '../support/server';
import { fixture } from '../support/shared';
import { hasTools } from '../support/tools';
import { smallArchive } from '../support/uploads';

interface Install {
  data: string;
  env: Environment;
}

let root: string;
beforeEach(() => void (root = temporaryFolder()));
afterEach(() => rmSync(root, { recursive: true, maxRetries: 5 }));

const install = (name: string, env: Environment = {}): Install => ({ data: join(root, name), env });
const run = ({ data, env }: Install, ...args: string[]) => tickscope([...args, '--data', data], env);
const failure = (...args: Parameters<typeof run>) => run(...args).catch(({ code, stderr }) => `${code} ${stderr}`);
const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile()).length;

async function withStore<T>({ data, env }: Install, use: (store: Store) => Promise<T>) {
  const settings = { DATABASE_URL: '', TICKSCOPE_S3_BUCKET: '', ...env };
  for (const [variable, value] of Object.entries(settings)) vi.stubEnv(variable, value);
  const store = await openStore(data);
  return use(store).finally(() => store.close().then(() => vi.unstubAllEnvs()));
}

/** Serves it, adds a report, and resolves to the log. */
async function addReport(to: Install) {
  const server = await startServer(to);
  await server.upload(smallArchive(9)).finally(() => server.process.kill('SIGTERM'));
  return server.process.log;
}

const purgeAndSweep = (target: Install) =>
  withStore(target, async (store) => {
    const later = new Date(Date.now() + 60_000);
    await sweepStrayBlobs(store, later);
    for (const { id } of await store.db.report.findMany()) await purgeReport(store, id);
    await sweepStrayBlobs(store, later);
  });

/** A backup reads every blob, and fails if one is missing. */
async function expectWhole(target: Install, reports: number) {
  const folder = join(root, 'check');
  expect((await run(target, 'backup', folder)).stdout).toMatch(`Backed up ${reports} report`);
  rmSync(folder, { recursive: true });
}

async function expectRestoreRefusedWhileLive(live: Install, from: Install) {
  const backup = join(root, 'backup');
  await addReport(live);
  await run(live, 'backup', backup);
  await addReport(live);
  for (const [command, ready] of [
    ['serve', /serving at/],
    ['worker', /waiting for jobs/],
  ] as const) {
    const running = new TickscopeProcess([command, '--port', '0', '--data', live.data], live.env);
    await running.said(ready);
    const refusal = await failure(from, 'restore', backup, '--replace').finally(() => running.kill('SIGKILL'));
    expect(refusal).toMatch(/^1 tickscope: A server, a worker .* is using this install/);
  }
  await expectWhole(live, 2);
  await run(from, 'restore', backup, '--replace');
  await expectWhole(live, 1);
}

describe('a data directory', () => {
  it('is not restored into under a live server or worker, and the replaced blobs are swept after', async () => {
    const live = install('live');
    await expectRestoreRefusedWhileLive(live, live);
    await purgeAndSweep(live);
    expect(filesIn(join(live.data, 'blobs'))).toBe(0);
  });

  it('keeps its blobs when it is started with an empty database', async () => {
    const first = install('first');
    await addReport(first);
    cpSync(first.data, join(root, 'aside'), { recursive: true });
    for (const name of readdirSync(first.data)) if (name.startsWith('tickscope.db')) rmSync(join(first.data, name));
    await addReport(first);
    await purgeAndSweep(first);
    expect(filesIn(join(first.data, 'blobs'))).toBe(filesIn(join(root, 'aside/blobs')));
  });

  it('that is copied whole purges its own blobs', async () => {
    const [first, copy] = [install('first'), install('copy')];
    await addReport(first);
    cpSync(first.data, copy.data, { recursive: true });
    await purgeAndSweep(copy);
    expect(filesIn(join(copy.data, 'blobs'))).toBe(0);
    await expectWhole(first, 1);
  });

  it.skipIf(!hasTools('tar'))('of release 0.1 owns its blobs once upgraded, and an earlier copy does not', async () => {
    execFileSync('tar', ['-xzf', fixture('data-v1.tgz'), '-C', root]);
    const [first, copy] = [install('data'), install('copy')];
    mkdirSync(copy.data);
    copyFileSync(join(first.data, 'tickscope.db'), join(copy.data, 'tickscope.db'));
    symlinkSync(join(first.data, 'blobs'), join(copy.data, 'blobs'));
    expect(await addReport(first)).not.toContain('tickscope adopt');
    expect(await addReport(copy)).toContain('tickscope adopt');
    await purgeAndSweep(copy);
    await expectWhole(first, 2);
    await purgeAndSweep(first);
    expect(filesIn(join(first.data, 'blobs'))).toBe(filesIn(join(first.data, 'blobs/claims')));
  });
});

describe.skipIf(!hasCluster || !hasTools('pg_dump', 'psql'))('a bucket', { timeout: 300_000 }, () => {
  let cluster: Backend;
  beforeAll(async () => void (cluster = await startCluster()));
  afterAll(() => cluster.stop());

  const withNewDatabase = async (name: string, { env }: Install) =>
    install(name, { ...env, DATABASE_URL: (await cluster.newInstall()).DATABASE_URL });

  it('loses nothing to a second install, a restored backup or a dump, until the dump adopts it', async () => {
    const first = install('first', await cluster.newInstall());
    await addReport(first);
    const second = await withNewDatabase('second', first);
    const restored = await withNewDatabase('restored', first);
    const dumped = await withNewDatabase('dumped', first);
    await run(first, 'backup', join(root, 'backup'));
    await run(restored, 'restore', join(root, 'backup'));
    execFileSync('psql', ['-q', dumped.env.DATABASE_URL], { input: execFileSync('pg_dump', [first.env.DATABASE_URL]) });
    await addReport(first);

    for (const other of [second, restored, dumped]) {
      expect((await addReport(other)).includes('tickscope adopt')).toBe(other === dumped);
      await purgeAndSweep(other);
      await expectWhole(first, 2);
    }
    expect((await run(dumped, 'adopt')).stdout).toBe('Adopted 4 stored files.\n');
    await purgeAndSweep(dumped);
    expect(await failure(first, 'backup', join(root, 'after'))).toMatch('has lost 4 stored files');
  });

  it('of release 0.1 loses nothing to a dump that is upgraded before the original', async () => {
    const first = install('first', await cluster.newInstall());
    const location = { provider: 'postgresql', url: first.env.DATABASE_URL } as const;
    await migrate(location, '00000000000000_initial');
    const release = await connect(location);
    await release.script(`INSERT INTO "Upload" (id, name) VALUES ('u', 'u');
      INSERT INTO "UploadPart" VALUES ('u', 0, 4, 'uploads/u');
      INSERT INTO "Report" (id, title, "uploadId", status) VALUES ('r', 'r', 'u', 'failed');
      INSERT INTO "User" (id, name, email, handle, "updatedAt") VALUES ('x', 'x', 'x@example.test', 'x', now())`);
    await release.script('VACUUM (FULL, FREEZE)').finally(() => release.close());
    const dump = execFileSync('pg_dump', [location.url]);
    const bystander = await withNewDatabase('bystander', first);
    writeFileSync(join(root, 'part'), 'sent');
    await withStore(bystander, ({ blobs }) => blobs.storage.put('uploads/u', join(root, 'part')));
    const stored = () => withStore(bystander, ({ blobs }) => blobs.storage.read('uploads/u').then(text));

    for (const flags of ['-q', '-q1']) {
      const copy = await withNewDatabase(flags, first);
      execFileSync('psql', [flags, '-f', '-', copy.env.DATABASE_URL], { input: dump });
      await withStore(copy, claimEarlierBlobs);
      await purgeAndSweep(copy);
      expect(await stored()).toBe('sent');
    }
    await withStore(first, claimEarlierBlobs);
    await purgeAndSweep(first);
    await expect(stored()).rejects.toThrow('is missing');
  });

  it('loses nothing to a copy of an embedded database', async () => {
    const env = { ...(await cluster.newInstall()), DATABASE_URL: '' };
    const [first, copy] = [install('first', env), install('copy', env)];
    expect((await addReport(first)) + (await addReport(first))).not.toContain('tickscope adopt');
    cpSync(first.data, copy.data, { recursive: true });
    await purgeAndSweep(copy);
    await expectWhole(first, 2);
  });

  it('takes a backup of release 0.1, and a database user with no special rights', async () => {
    execFileSync('tar', ['-xzf', fixture('data-v1.tgz'), '-C', root]);
    const env = await cluster.newInstall();
    const admin = await connect({ provider: 'postgresql', url: env.DATABASE_URL });
    await admin.script(`CREATE ROLE plain LOGIN; ALTER DATABASE ${env.TICKSCOPE_S3_PREFIX} OWNER TO plain`);
    await admin.close();
    const moved = install('moved', { ...env, DATABASE_URL: env.DATABASE_URL.replace('//tickscope', '//plain') });
    await run(moved, 'restore', join(root, 'backup'));
    await expectWhole(moved, 1);
    await purgeAndSweep(moved);
    expect(await withStore(moved, ({ db }) => db.storedFile.count())).toBe(0);
  });

  it('is not restored into from another machine while live, and another program’s table is left alone', async () => {
    const env = await cluster.newInstall();
    const other = await connect({ provider: 'postgresql', url: env.DATABASE_URL });
    try {
      await other.script('CREATE TABLE invoices (id int)');
      await run(install('live', env), 'backup', join(root, 'early'));
      expect(readdirSync(join(root, 'early/tables'))).not.toContain('invoices.jsonl');
      await other.script('INSERT INTO invoices VALUES (1)');
      await expectRestoreRefusedWhileLive(install('live', env), install('elsewhere', env));
      expect(await other.query('SELECT id FROM invoices')).toEqual([{ id: 1 }]);
    } finally {
      await other.close();
    }
  });
});
