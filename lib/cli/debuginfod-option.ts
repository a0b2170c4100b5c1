import type { Command } from 'commander';
import { debuginfodSettings } from '@/lib/symbol-store/debuginfod-settings';
import { printNotice } from './notice';

export function withDebuginfodOption(command: Command): Command {
  return command
    .option('--debuginfod', 'send build ids that lack symbols to the servers in DEBUGINFOD_URLS')
    .hook('preAction', () => {
      const { TICKSCOPE_DEBUGINFOD_URLS: own = '', DEBUGINFOD_URLS: standard = '' } = process.env;
      const isWanted = command.opts().debuginfod;
      if (isWanted) process.env.TICKSCOPE_DEBUGINFOD_URLS = `${own} ${standard}`;
      // Read now, so that a wrong setting fails before any work.
      if (!debuginfodSettings() && isWanted)
        printNotice('warning: --debuginfod has no server to ask: DEBUGINFOD_URLS names none.');
    });
}
