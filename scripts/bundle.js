// Bundles the command line and the workers into dist/. Packages stay outside the bundles, and load when first needed.
import { build } from 'esbuild';
import { readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';

await import('./generate.js');

const root = join(import.meta.dirname, '..');
const workers = readdirSync(join(root, 'lib'), { recursive: true }).filter((path) => path.endsWith('-worker.ts'));

rmSync(join(root, 'dist'), { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: {
    cli: 'lib/cli/main.ts',
    ...Object.fromEntries(workers.map((path) => [basename(path, '.ts'), join('lib', path)])),
  },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  // Without this, a mistyped `@/` path would pass for a package, and fail only when it runs.
  alias: { '@': '.' },
  logLevel: 'warning',
});
