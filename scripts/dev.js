// `npm run dev [-- --port N --data DIR]`. Next reloads pages as they are edited, and an edit in lib restarts the server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { bundleOptions } from './bundle-options.js';
import { bundle, root } from './prepare.js';

bundle();
// dist/ is about to follow the edits, so the next build must not take it for what it last made.
rmSync(join(root, 'dist/sources.sha256'));
const { context } = await import('esbuild');

let server;

async function stop() {
  if (!server || server.exitCode !== null || server.signalCode !== null) return;
  server.kill();
  await once(server, 'exit');
}

async function restart({ errors }) {
  if (errors.length > 0) return;
  await stop();
  server = spawn(process.execPath, [join(root, 'dist/cli.js'), 'serve', ...process.argv.slice(2)], {
    env: { TICKSCOPE_DRAIN_SECONDS: '1', ...process.env, TICKSCOPE_HOT_RELOAD: '1' },
    stdio: 'inherit',
  });
}

const watcher = await context({
  ...bundleOptions,
  plugins: [{ name: 'restart', setup: (build) => build.onEnd(restart) }],
});
await watcher.watch();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop().then(() => process.exit()));
