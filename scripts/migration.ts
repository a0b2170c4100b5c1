// `npm run migration -- NAME` writes the migration that brings both providers up to prisma/schema.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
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

const scripts: string[] = [];
for (const provider of PROVIDERS) scripts.push(await migrationSql(provider, before, after));

if (scripts.some(Boolean)) {
  // Both providers get one, even if it is empty: a backup names its last migration, and restores into either.
  PROVIDERS.forEach((provider, index) => {
    const path = join(root, 'prisma/migrations', provider, `${stamp}_${name}.sql`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, scripts[index]);
    console.log(`Wrote ${relative(root, path)}`);
  });
} else {
  console.log('The tables are already as the models need them.');
}
writeFileSync(snapshot, after);
await import('./generate.js');
