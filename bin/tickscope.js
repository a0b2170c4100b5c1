#!/usr/bin/env node
import { existsSync } from 'node:fs';

// Only a checkout can lack its bundles.
if (!existsSync(new URL('../dist/cli.js', import.meta.url))) {
  const { build, bundle } = await import('../scripts/prepare.js');
  (process.argv.includes('serve') ? build : bundle)();
}
await import('../dist/cli.js');
