import { InvalidArgumentError, Option, type Command } from 'commander';
import { existsSync } from 'node:fs';
import { InputError } from '@/lib/base/errors';
import { plural } from '@/lib/base/format';
import type { ServeOptions } from '@/lib/server/serve';
import type { WorkOptions } from '@/lib/server/work';
import type { Store } from '@/lib/store/store';
import { dataOption } from './data-option';
import { withDebuginfodOption } from './debuginfod-option';

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('It must be from 0 to 65535.');
  return Number(text);
}

const portOption = (description: string): Option => new Option('--port <n>', description).argParser(parsePort);
const hostOption = (): Option =>
  new Option('--host <host>', 'the address to listen on').env('TICKSCOPE_HOST').default('127.0.0.1');

/** A full disk or a forbidden folder is for the operator to fix, and deserves no stack trace. */
function plainFileErrors<T>(work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw error instanceof Error && 'syscall' in error ? new InputError(error.message) : error;
  });
}

/** What had started before the failure would keep the process alive. By then the error has been printed. */
function exitOnFailure(running: Promise<never>): Promise<never> {
  return running.finally(() => setImmediate(() => process.exit()));
}

async function withExistingStore<T>(data: string, use: (store: Store) => Promise<T>): Promise<T> {
  const { databaseLocation } = await import('@/lib/store/locations');
  const location = databaseLocation(data);
  // Opening it would make an empty install, and a mistyped path would give a good-looking backup of nothing.
  if (location.provider === 'sqlite' && !existsSync(location.path)) {
    throw new InputError(`${data} holds no Tickscope database. Give the server's directory with --data.`);
  }
  const store = await (await import('@/lib/store/store')).openStore(data);
  return use(store).finally(() => store.close());
}

async function backup(folder: string, data: string): Promise<void> {
  const { backUp } = await import('@/lib/store/backup');
  const { reports, blobs, faults } = await withExistingStore(data, (store) => backUp(store, folder));
  console.log(`Backed up ${plural(reports, 'report')} and ${plural(blobs, 'stored file')} to ${folder}.`);
  if (faults.length === 0) return;
  const summary = `The install has lost ${plural(faults.length, 'stored file')}. The backup holds everything else.`;
  throw new InputError([summary, ...faults].join('\n'));
}

export function addServerCommands(program: Command): void {
  withDebuginfodOption(program.command('serve'))
    .description('serve the dashboard and the API')
    .addOption(portOption('the port to listen on; 0 picks a free one').env('TICKSCOPE_PORT').default(3000))
    .addOption(hostOption())
    .addOption(dataOption())
    .action(async (options: ServeOptions) => exitOnFailure((await import('@/lib/server/serve')).serve(options)));

  withDebuginfodOption(program.command('worker'))
    .description('run jobs for the servers that share this database')
    .addOption(portOption('a port for /healthz and /metrics; without it, nothing listens'))
    .addOption(hostOption())
    .addOption(dataOption())
    .action(async (options: WorkOptions) => exitOnFailure((await import('@/lib/server/work')).work(options)));

  program
    .command('backup')
    .description('copy every report, account, comment and link into a new folder; works while serving')
    .argument('<folder>')
    .addOption(dataOption())
    .action((folder: string, { data }: { data: string }) => plainFileErrors(backup(folder, data)));

  program
    .command('restore')
    .description('fill a new install from a backup, on either kind of storage')
    .argument('<folder>')
    .option('--replace', 'discard what the install already holds')
    .addOption(dataOption())
    .action(async (folder: string, { data, replace = false }: { data: string; replace?: boolean }) => {
      const { restore } = await import('@/lib/store/restore');
      const { reports, blobs } = await plainFileErrors(restore(folder, data, replace));
      console.log(`Restored ${plural(reports, 'report')} and ${plural(blobs, 'stored file')}.`);
    });

  program
    .command('adopt')
    .description('let a moved database remove the stored files that it came with; the original must be out of use')
    .addOption(dataOption())
    .action(async ({ data }: { data: string }) => {
      const { adoptBlobs } = await import('@/lib/store/ownership');
      console.log(`Adopted ${plural(await withExistingStore(data, adoptBlobs), 'stored file')}.`);
    });
}
