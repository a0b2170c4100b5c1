// Bundles the command line and the workers into dist/.
import { build } from 'esbuild';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { bundleOptions } from './bundle-options.js';
import { root } from './prepare.js';

await import('./generate.js');
rmSync(join(root, 'dist'), { recursive: true, force: true });
await build(bundleOptions);
