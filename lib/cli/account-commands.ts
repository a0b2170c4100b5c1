import type { Command } from 'commander';
import { InputError } from '@/lib/base/errors';
import type { Store } from '@/lib/store/store';
import { dataOption } from './data-option';
import type { UploadOptions } from './upload';

/** These commands go to the data directory itself, so they need no sign-in and work whether or not a server runs. */
async function withAccounts(data: string, use: (store: Store) => Promise<void>): Promise<void> {
  const { openStore } = await import('@/lib/store/store');
  const { ensureOwner } = await import('@/lib/team/users');
  const store = await openStore(data);
  try {
    await ensureOwner(store.db);
    await use(store);
  } finally {
    await store.close();
  }
}

async function printToken(store: Store, name: string): Promise<void> {
  const { createApiToken } = await import('@/lib/team/api-tokens');
  const { OWNER_ID } = await import('@/lib/team/users');
  console.log((await createApiToken(store, OWNER_ID, name)).token);
}

async function printResetLink(store: Store, email: string | undefined): Promise<void> {
  const { createResetLink, serverUrl } = await import('@/lib/team/account-links');
  const { OWNER_ID, userIdOf } = await import('@/lib/team/users');
  const { Refusal } = await import('@/lib/team/refusal');
  try {
    const { path } = await createResetLink(store, email ? await userIdOf(store.db, email) : OWNER_ID);
    console.error('Open this link to choose a new password. It works once.');
    console.log((await serverUrl(store.db)) + path);
  } catch (error) {
    throw error instanceof Refusal ? new InputError(error.message) : error;
  }
}

export function addAccountCommands(program: Command): void {
  program
    .command('token')
    .description('print a new API token for the owner')
    .addOption(dataOption())
    .option('--name <name>', 'what the settings page calls the token', 'Command line')
    .action(({ data, name }: { data: string; name: string }) => withAccounts(data, (store) => printToken(store, name)));

  program
    .command('reset-password')
    .description('print a one-time link that sets a new password')
    .argument('[email]', 'whose; the owner’s by default')
    .addOption(dataOption())
    .action((email: string | undefined, { data }: { data: string }) =>
      withAccounts(data, (store) => printResetLink(store, email)),
    );

  program
    .command('upload')
    .description('send a trace to a server, with the token in TICKSCOPE_TOKEN, and print the report’s link')
    .argument('<file...>', 'files and folders, which make one report; or - for standard input')
    .requiredOption('--server <url>', 'the server’s address', process.env.TICKSCOPE_SERVER)
    .option('--name <name>', 'what to call the upload')
    .option('--note <text>', 'a note to show with the report')
    .option('--no-wait', 'print the link as soon as the upload is stored')
    .action(async (files: string[], options: UploadOptions) => (await import('./upload')).upload(files, options));
}
