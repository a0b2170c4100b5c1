import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { execFile, spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { connect } from '@/lib/store/database';
import { temporaryFolder, until, type Environment } from './server';
import { hasTools } from './tools';

// Debian keeps the server's programs off PATH.
const DEBIAN = '/usr/lib/postgresql';
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN) : [];
process.env.PATH = [process.env.PATH, ...versions.map((version) => join(DEBIAN, version, 'bin'))].join(delimiter);
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

export const hasCluster = hasTools('initdb', 'postgres', 'weed');

const LOOPBACK = '127.0.0.1';
const BUCKET = 'traces';
const credentials = { accessKeyId: 'test-key', secretAccessKey: 'test-bucket-secret' };

export interface Backend {
  /** Settings for a new, empty install. */
  newInstall(): Promise<Environment>;
  stop(): Promise<void>;
}

export async function freePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, LOOPBACK));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Starts a server, and resolves once `probe` stops failing. */
async function startDaemon(command: string, args: string[], options: SpawnOptions, probe: () => Promise<unknown>) {
  const child = spawn(command, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
  process.once('exit', () => child.kill('SIGQUIT'));
  let log = '';
  child.stderr!.on('data', (text) => (log = (log + text).slice(-4000)));
  await until(async () => {
    if (child.exitCode !== null) throw new Error(`${command} ended:\n${log}`);
    return probe().then(
      () => true,
      () => false,
    );
  }, command);
  return child;
}

async function stopDaemon(child: ChildProcess, signal: NodeJS.Signals, folder: string) {
  if (child.kill(signal)) await once(child, 'exit');
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

async function startPostgres(port: number) {
  const folder = temporaryFolder();
  // PostgreSQL refuses to run as root.
  const nobody = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  if (nobody) chownSync(folder, nobody.uid, nobody.gid);
  const options = { ...nobody, cwd: folder };
  const init = ['-D', folder, '-U', 'tickscope', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync'];
  await promisify(execFile)('initdb', init, options);
  const urlOf = (database: string) => `postgresql://tickscope:test-database-secret@${LOOPBACK}:${port}/${database}`;
  const run = async (sql: string) => {
    const connection = await connect({ provider: 'postgresql', url: urlOf('postgres') });
    await connection.script(sql).finally(() => connection.close());
  };
  const args = ['-D', folder, '-h', LOOPBACK, '-p', String(port), '-k', '', '-F', '-c', 'timezone=Asia/Tokyo'];
  const child = await startDaemon('postgres', args, options, () => run('SELECT 1'));
  return {
    newDatabase: (name: string) => run(`CREATE DATABASE ${name}`).then(() => urlOf(name)),
    stop: () => stopDaemon(child, 'SIGQUIT', folder),
  };
}

async function startSeaweed(ports: number[]) {
  const folder = temporaryFolder();
  const { accessKeyId: accessKey, secretAccessKey: secretKey } = credentials;
  const identity = {
    name: 'test',
    credentials: [{ accessKey, secretKey }],
    actions: ['Admin', 'Read', 'Write', 'List'],
  };
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));
  // Left to itself, weed listens on the machine's outward address and on fixed ports.
  const args = [
    ...['server', `-dir=${folder}`, `-ip=${LOOPBACK}`, `-ip.bind=${LOOPBACK}`, '-master.telemetry=false'],
    ...['s3', 'master', 'volume', 'filer'].flatMap((part, index) => [
      `-${part}.port=${ports[2 * index]}`,
      `-${part}.port.grpc=${ports[2 * index + 1]}`,
    ]),
    ...['-master.peers=none', '-master.volumeSizeLimitMB=256', '-volume.max=32', '-volume.minFreeSpace=10MiB'],
    ...['-s3', `-s3.config=${folder}/s3.json`, `-s3.ip.bind=${LOOPBACK}`, '-s3.port.iceberg=0', '-s3.iam=false'],
    ...[`-filer.localSocket=${folder}/filer.sock`, `-s3.localSocket=${folder}/s3.sock`],
  ];
  const endpoint = `http://${LOOPBACK}:${ports[0]}`;
  const settings = { endpoint, credentials, region: 'us-east-1', forcePathStyle: true, maxAttempts: 1 };
  const client = new S3Client({ ...settings, defaultsMode: 'standard' });
  const child = await startDaemon(
    'weed',
    args,
    { cwd: folder, env: { PATH: process.env.PATH, HOME: folder } as any },
    async () => {
      await client.send(new CreateBucketCommand({ Bucket: BUCKET })).catch(() => {});
      await client.send(new PutObjectCommand({ Bucket: BUCKET, Key: 'not-ours', Body: 'probe' }));
    },
  );
  client.destroy();
  return { endpoint, stop: () => stopDaemon(child, 'SIGKILL', folder) };
}

/** A PostgreSQL and a SeaweedFS of the test's own, on loopback. */
export async function startCluster(): Promise<Backend> {
  const [postgresPort, ...seaweedPorts] = await freePorts(9);
  const [postgres, seaweed] = await Promise.all([startPostgres(postgresPort), startSeaweed(seaweedPorts)]);
  let installs = 0;
  return {
    async newInstall() {
      const name = `install${++installs}`;
      return {
        DATABASE_URL: await postgres.newDatabase(name),
        TICKSCOPE_S3_BUCKET: BUCKET,
        TICKSCOPE_S3_PREFIX: name,
        TICKSCOPE_S3_ENDPOINT: seaweed.endpoint,
        AWS_ACCESS_KEY_ID: credentials.accessKeyId,
        AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
        AWS_EC2_METADATA_DISABLED: 'true',
        // A developer's own profile would come before the key.
        AWS_PROFILE: '',
      };
    },
    stop: async () => void (await Promise.all([postgres.stop(), seaweed.stop()])),
  };
}

const embedded = async (): Promise<Backend> => ({ newInstall: async () => ({}), stop: async () => {} });

/** For suites that run on both kinds of storage. */
export const BACKENDS = [
  { name: 'SQLite and a folder', start: embedded, isMissing: false },
  { name: 'PostgreSQL and S3', start: startCluster, isMissing: !hasCluster },
];
