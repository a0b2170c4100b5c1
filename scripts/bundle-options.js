// Packages stay outside the bundles, and load when first needed.
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { root } from './prepare.js';

const workers = readdirSync(join(root, 'lib'), { recursive: true }).filter((path) => path.endsWith('-worker.ts'));

export const bundleOptions = {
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
  // Puts constants in place. The bundle would otherwise keep them in variables, which V8 reads at each use.
  minifySyntax: true,
  packages: 'external',
  // Without this, a mistyped `@/` path would pass for a package, and fail only when it runs.
  alias: { '@': '.' },
  logLevel: 'warning',
};
