// The models of prisma/schema, made into one whole schema for each database provider.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const root = join(import.meta.dirname, '..');
export const PROVIDERS = ['sqlite', 'postgresql'];

export function readModels() {
  const folder = join(root, 'prisma/schema');
  const files = readdirSync(folder).filter((name) => name.endsWith('.prisma'));
  return files
    .sort()
    .map((name) => readFileSync(join(folder, name), 'utf8'))
    .join('\n');
}

export function schemaFor(provider, models = readModels()) {
  return `datasource db {\n  provider = "${provider}"\n}\n\n${models}`;
}
