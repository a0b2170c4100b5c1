import { InvalidArgumentError, Option, type Command } from 'commander';
import type { ServeOptions } from '@/lib/server/serve';
import { dataOption } from './data-option';

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('It must be from 0 to 65535.');
  return Number(text);
}

const portOption = (description: string): Option =>
  new Option('--port <n>', description).env('TICKSCOPE_PORT').argParser(parsePort);
const hostOption = (): Option =>
  new Option('--host <host>', 'the address to listen on').env('TICKSCOPE_HOST').default('127.0.0.1');

export function addServerCommands(program: Command): void {
  program
    .command('serve')
    .description('serve the dashboard and the API')
    .addOption(portOption('the port to listen on; 0 picks a free one').default(3000))
    .addOption(hostOption())
    .addOption(dataOption())
    .action(async (options: ServeOptions) => (await import('@/lib/server/serve')).serve(options));
}
