import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { signedOut } from '../support/accounts';
import { hasCluster, startCluster, type Backend } from '../support/backends';
import { expectTeamWork, makeTeamWork } from '../support/installs';
import { mixedArchive } from '../support/reports';
import { startServer, temporaryFolder, tickscope, TickscopeProcess, until, type Environment } from '../support/server';
import { taskGate } from '../support/task-gate';
import { originalOf, samplesOf, smallArchive, tus } from '../support/uploads';

describe.skipIf(!hasCluster)('on PostgreSQL and S3', () => {
  let cluster: Backend;
  let root: string;
  const started: TickscopeProcess[] = [];

  beforeAll(async () => {
    cluster = await startCluster();
    root = temporaryFolder();
  });
  afterEach(() => Promise.all(started.splice(0).map((running) => running.kill())));
  afterAll(async () => {
    await cluster.stop();
    rmSync(root, { recursive: true, maxRetries: 5 });
  });

  /** Each process has a data directory of its own, as it would on its own machine. */
  async function serve(name: string, env: Environment, token?: string | null) {
    const server = await startServer({ data: join(root, name), env, token });
    started.push(server.process);
    return server;
  }

  it('two servers and two workers share the work, and outlive a worker killed in the middle of a job', async () => {
    const env = { ...(await cluster.newInstall()), TICKSCOPE_JOB_LEASE_SECONDS: '4' };
    const serving = { ...env, TICKSCOPE_JOB_WORKERS: '0' };
    const gate = taskGate(root);
    // All four start on the empty database at once.
    const workers = ['w1', 'w2'].map(
      (name) => new TickscopeProcess(['worker', '--port', '0', '--data', join(root, name)], { ...env, ...gate.env }),
    );
    started.push(...workers);
    const [one, two] = await Promise.all([serve('s1', serving), serve('s2', serving)]);
    await Promise.all(workers.map((worker) => worker.said(/waiting for jobs/)));

    const bytes = readFileSync(mixedArchive);
    const resumed = await tus(one).create(bytes.length);
    await tus(one).patch(resumed, 0, bytes.subarray(0, 100_000));
    expect(await tus(two).offset(resumed)).toBe(100_000);
    await tus(two).patch(resumed, 100_000, bytes.subarray(100_000));
    expect((await one.settled(resumed)).status).toBe('ready');
    expect((await originalOf(one, resumed)).equals(bytes)).toBe(true);

    const held = gate.closeBefore('name');
    const id = await one.send(smallArchive(9));
    const logged = (worker: TickscopeProcess, what: string) => new RegExp(`${id}.*job ${what}`).test(worker.log);
    const victim = await until(() => workers.find((worker) => logged(worker, 'started')));
    await held.reached();
    await victim.kill('SIGKILL');
    held.open();
    expect(logged(victim, 'finished')).toBe(false);

    expect(await two.settled(id)).toMatchObject({ status: 'ready', revision: 1, siblings: [] });
    expect([await samplesOf(one, id), await samplesOf(two, id)]).toEqual([9, 9]);
    expect((await two.json('/api/v1/reports')).total).toBe(2);
    expect(one.process.log + two.process.log).not.toContain('job started');

    const survivor = workers.find((worker) => worker !== victim)!;
    await until(() => logged(survivor, 'finished'));
    const [, url] = await survivor.said(/"url":"([^"]+)"/);
    expect((await fetch(`${url}/healthz`)).status).toBe(200);
    expect(await (await fetch(`${url}/metrics`)).text()).toMatch(/^tickscope_job_duration_seconds_count.* [1-9]/m);
    expect(await survivor.kill('SIGTERM')).toBe(0);
  });

  it('backup and restore move an embedded install here, and back again', async () => {
    const embedded = await serve('embedded', {});
    const work = await makeTeamWork(embedded);
    await tickscope(['backup', join(root, 'first'), '--data', embedded.data]);

    const env = { ...(await cluster.newInstall()), TZ: 'America/Denver' };
    await tickscope(['restore', join(root, 'first'), '--data', join(root, 'moved')], env);
    await expectTeamWork(await serve('moved', env, embedded.token), work);

    await tickscope(['backup', join(root, 'second'), '--data', join(root, 'moved')], env);
    await tickscope(['restore', join(root, 'second'), '--data', join(root, 'back')]);
    await expectTeamWork(await serve('back', {}, embedded.token), work);
  });

  it('says at the start what is wrong with the database or the bucket, and not the password', async () => {
    const env = await cluster.newInstall();
    const failure = (wrong: Environment) =>
      tickscope(['serve', '--port', '0', '--data', join(root, 'wrong')], { ...env, ...wrong }).catch(
        ({ code, stderr }) => `${code} ${stderr}`,
      );
    expect(await failure({ DATABASE_URL: `${env.DATABASE_URL}x` })).toMatch(
      /^1 tickscope: The database of DATABASE_URL cannot be opened: database "install\d+x" does not exist\n$/,
    );
    expect(await failure({ AWS_SECRET_ACCESS_KEY: 'mistyped' })).toMatch(
      /^1 tickscope: The bucket traces cannot be used/,
    );
    expect(await failure({ AWS_ACCESS_KEY_ID: '' })).toMatch(
      /^1 tickscope: The bucket traces cannot be used: Could not load credentials/,
    );
  });

  it('takes the bucket’s credentials from an instance role', async () => {
    const {
      AWS_ACCESS_KEY_ID: AccessKeyId,
      AWS_SECRET_ACCESS_KEY: SecretAccessKey,
      ...env
    } = await cluster.newInstall();
    const role = JSON.stringify({ AccessKeyId, SecretAccessKey, Token: '', Expiration: new Date(Date.now() + 864e5) });
    const metadata = createServer(({ url }, response) => response.end(url!.endsWith('/role') ? role : 'role'));
    await once(metadata.listen(0, '127.0.0.1'), 'listening');
    try {
      const server = await serve('role', {
        ...env,
        AWS_EC2_METADATA_SERVICE_ENDPOINT: `http://127.0.0.1:${(metadata.address() as AddressInfo).port}`,
        AWS_EC2_METADATA_DISABLED: 'false',
      });
      expect(await originalOf(server, await server.upload(smallArchive(9)))).toEqual(smallArchive(9));
    } finally {
      metadata.close();
    }
  });

  it('fails its health check when the database is gone', async () => {
    const server = await serve('last', await cluster.newInstall(), null);
    await cluster.stop();
    expect((await signedOut(server).request('/healthz')).status).toBe(503);
  });
});
