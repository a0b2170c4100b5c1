import type { Command } from 'commander';
import { collectorScript } from '@/lib/collector';

export function addCollectorCommand(program: Command): void {
  program
    .command('collector')
    .description('print a shell script that records a host with perf and packs what is needed to name the samples')
    .addHelpText(
      'after',
      '\nExample:\n  tickscope collector > tickscope-collect.sh\n  sudo sh tickscope-collect.sh -d 20     (on the host to trace)',
    )
    .action(() => void process.stdout.write(collectorScript()));
}
