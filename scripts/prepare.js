// Brings a checkout up to date: dependencies, bundles and pages, each only when it is stale.
// It uses Node alone, because it runs before anything is installed, and prints only to standard error.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const root = join(import.meta.dirname, '..');

const readJson = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'));

function run(step, command, args) {
  console.error(`tickscope: ${step}…`);
  const env = { ...process.env, NEXT_TELEMETRY_DISABLED: '1' };
  const shell = command === 'npm' && process.platform === 'win32';
  const { status, error } = spawnSync(command, args, { cwd: root, env, shell, stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  console.error(`tickscope: ${step} failed${error ? `: ${error.message}` : ''}.`);
  process.exit(1);
}

export function install() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    console.error(`tickscope: Node 20.19 or later is needed, and this is ${process.versions.node}.`);
    process.exit(1);
  }
  const { packages } = readJson('package-lock.json');
  const isInstalled = Object.keys({ ...packages[''].dependencies, ...packages[''].devDependencies }).every((name) => {
    const folder = `node_modules/${name}`;
    const manifest = `${folder}/package.json`;
    return existsSync(join(root, manifest)) && readJson(manifest).version === packages[folder].version;
  });
  // No dependency needs its install script, and Prisma's would download an engine that goes unused.
  if (!isInstalled)
    run('installing dependencies', 'npm', [
      'ci',
      '--include=dev',
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
      '--loglevel=error',
    ]);
}

function fingerprint(sources) {
  const hash = createHash('sha256');
  for (const source of sources.map((path) => join(root, path)).filter((path) => existsSync(path))) {
    const names = statSync(source).isDirectory() ? readdirSync(source, { recursive: true }).sort() : [''];
    for (const name of names.filter((candidate) => !/\.test\.ts$|generated/.test(candidate))) {
      if (statSync(join(source, name)).isFile()) hash.update(name).update(readFileSync(join(source, name)));
    }
  }
  return hash.digest('hex');
}

function whenStale(stamp, sources, build) {
  const path = join(root, stamp);
  const current = fingerprint(['package-lock.json', ...sources]);
  if (existsSync(path) && readFileSync(path, 'utf8') === current) return;
  build();
  writeFileSync(path, current);
}

export function bundle() {
  install();
  whenStale('dist/sources.sha256', ['lib', 'prisma', 'scripts/bundle-options.js'], () =>
    run('bundling the command line and server', process.execPath, ['scripts/bundle.js']),
  );
}

export function build() {
  bundle();
  whenStale('.next/sources.sha256', ['app', 'components', 'lib', 'next.config.js'], () =>
    run('building the pages', process.execPath, ['node_modules/next/dist/bin/next', 'build']),
  );
}
