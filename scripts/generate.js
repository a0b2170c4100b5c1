// Generates a Prisma client for each provider into lib/store/generated, without the network.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PROVIDERS, root, schemaFor } from './schema.js';

const require = createRequire(import.meta.url);
const prisma = require.resolve('prisma/build/index.js');
const { version } = require('prisma/package.json');
const folder = join(root, 'lib/store/generated');
// `generate` would download a native schema engine that it never runs; any existing file stands in for it.
const env = { ...process.env, CHECKPOINT_DISABLE: '1', PRISMA_SCHEMA_ENGINE_BINARY: process.execPath };

async function generate(provider) {
  const schema = `// Prisma ${version}
generator client {
  provider     = "prisma-client"
  output       = "./${provider}"
  moduleFormat = "esm"
  importFileExtension = ""
}

${schemaFor(provider)}`;
  const generatedFrom = join(folder, `${provider}.prisma`);
  if (existsSync(generatedFrom) && readFileSync(generatedFrom, 'utf8') === schema) return;
  const draft = join(folder, `${provider}.draft.prisma`);
  writeFileSync(draft, schema);
  await promisify(execFile)(process.execPath, [prisma, 'generate', '--no-hints', '--schema', draft], { env });
  renameSync(draft, generatedFrom);
}

mkdirSync(folder, { recursive: true });
await Promise.all(PROVIDERS.map(generate));
