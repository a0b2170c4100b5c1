// `npm run migration -- NAME` writes the migration that brings both providers up to prisma/schema.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { migrationSql } from './schema-engine';
import { PROVIDERS, readModels, root } from './schema.js';

const name = process.argv[2] ?? '';
if (!/^[\w-]+$/.test(name)) {
  console.error('Usage: npm run migration -- NAME   (letters, digits, - and _)');
  process.exit(2);
}

/** The models as the migrations so far leave them. */
const snapshot = join(root, 'prisma/migrations/models.snapshot');
const before = existsSync(snapshot) ? readFileSync(snapshot, 'utf8') : '';
const after = readModels();
const stamp = new Date().toISOString().replace(/\D/g, '').slice(0, 14);

for (const provider of PROVIDERS) {
  const sql = await migrationSql(provider, before, after);
  if (!sql) {
    console.log(`${provider}: the tables are already as the models need them.`);
    continue;
  }
  const folder = join(root, 'prisma/migrations', provider);
  const path = join(folder, `${stamp}_${name}.sql`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, sql);
  console.log(`Wrote ${relative(root, path)}`);
}
writeFileSync(snapshot, after);
await import('./generate.js');
