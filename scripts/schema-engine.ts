// Prisma's schema engine as WebAssembly, so that migrations are written without a download or a database server.
import { PrismaLibSql } from '@prisma/adapter-libsql';
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import * as bindings from '@prisma/schema-engine-wasm/schema_engine_bg';
import type { DiffTarget, SchemaEngine } from '@prisma/schema-engine-wasm';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { schemaFor } from './schema.js';

const glue = bindings as unknown as WebAssembly.ModuleImports & {
  __wbg_set_wasm(exports: WebAssembly.Exports): void;
  SchemaEngine: typeof SchemaEngine;
};
const folder = dirname(createRequire(import.meta.url).resolve('@prisma/schema-engine-wasm'));
const { instance } = await WebAssembly.instantiate(readFileSync(join(folder, 'schema_engine_bg.wasm')), {
  './schema_engine_bg.js': glue,
});
glue.__wbg_set_wasm(instance.exports);
(instance.exports.__wbindgen_start as () => void)();

export const NO_FILTERS = { externalTables: [], externalEnums: [] };

export function startEngine(
  schema: string,
  adapter: Parameters<typeof bindMigrationAwareSqlAdapterFactory>[0],
): Promise<SchemaEngine> {
  const options = { datamodels: [['schema.prisma', schema]] as [string, string][] };
  return glue.SchemaEngine.new(options, () => {}, bindMigrationAwareSqlAdapterFactory(adapter));
}

/** The SQL that takes a provider's database from one set of models to another; empty if they need the same tables. */
export async function migrationSql(provider: string, before: string, after: string): Promise<string> {
  const target = (models: string): DiffTarget => ({
    tag: 'schemaDatamodel',
    files: [{ path: 'schema.prisma', content: schemaFor(provider, models) }],
  });
  // Comparing two schemas never touches the database; the adapter only tells the engine which SQL to write.
  const adapter = Object.assign(new PrismaLibSql({ url: ':memory:' }), {
    provider: provider === 'sqlite' ? 'sqlite' : 'postgres',
  });
  const engine = await startEngine(schemaFor(provider, after), adapter);
  const { stdout, exitCode } = await engine.diff({
    from: target(before),
    to: target(after),
    script: true,
    exitCode: true,
    filters: NO_FILTERS,
  });
  return exitCode === 0 ? '' : `${stdout?.trim()}\n`;
}
