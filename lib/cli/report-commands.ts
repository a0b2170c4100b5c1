import { InvalidArgumentError, Option, type Command } from 'commander';
import { TABLE_NAMES, EXPORT_FORMATS } from '@/lib/export/formats';
import { withDebuginfodOption } from './debuginfod-option';
import type { DiffOptions, ReportOptions, WhyOptions } from './report';

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function points(value: string): number {
  if (!/^(\d+(\.\d*)?|\.\d+)%?$/.test(value)) throw new InvalidArgumentError('Give percentage points, such as 2.5.');
  return parseFloat(value);
}

export function withSharedOptions(command: Command): Command {
  return withDebuginfodOption(command)
    .option('--symbols <path>', 'a file, folder or archive to take symbols from; may be repeated', repeated)
    .option('--capture <name>', 'which capture to read, where the input holds several')
    .option('-o, --output <file>', 'write the result here and not to standard output')
    .optionsGroup('Filter (lists take commas):')
    .option('--state <states>', 'USER, SYS, INTR or IDLE', repeated)
    .option('--pid <ids>', 'process ids', repeated)
    .option('--tid <ids>', 'thread ids', repeated)
    .option('--cpu <cpus>', 'CPU numbers and ranges, such as 0-3,8', repeated)
    .option('--comm <names>', 'process or thread names', repeated)
    .option('--container <names>', 'container names or ids', repeated)
    .option('--object <names>', 'paths or file names of the binaries that samples’ leaves are in', repeated)
    .option('--from <seconds>', 'from this far into the recording')
    .option('--to <seconds>', 'up to this far into the recording')
    .option('--event <name>', 'which event, where the recording has several')
    .option('--idle', 'count idle samples in shares and the SVG')
    .option('--no-idle', 'leave idle samples out of exported stacks too');
}

export function addReportCommands(program: Command): void {
  const report = program
    .command('report')
    .description('analyse a trace and print the result; needs no server')
    .argument('<file...>', 'archives, traces, folders, or - for standard input; together they make one report')
    .addOption(new Option('--format <format>', 'what to print').choices(EXPORT_FORMATS).default('text'))
    .addOption(
      new Option('--table <table>', 'print this table as CSV, in place of the functions')
        .choices(TABLE_NAMES)
        .implies({ format: 'csv' }),
    );
  withSharedOptions(report).action(async (files: string[], options: ReportOptions) => {
    await (await import('./report')).printReport(files, options);
  });

  const why = program
    .command('why')
    .description('show what the chosen threads waited for, in the end')
    .argument('<file...>', 'a trace with switches and wakeups, as for report')
    .addOption(new Option('--format <format>', 'what to print').choices(['text', 'json']).default('text'))
    .option('--all', 'with no thread chosen, take all threads and not only those that feel the bottleneck');
  withSharedOptions(why).action(async (files: string[], options: WhyOptions) => {
    await (await import('./report')).printWhy(files, options);
  });

  const diff = program
    .command('diff')
    .description('compare two traces by their functions’ shares of busy time')
    .argument('<before>', 'the earlier trace')
    .argument('<after>', 'the later trace')
    .addOption(new Option('--format <format>', 'what to print').choices(['text', 'json']).default('text'))
    .option(
      '--fail-over <points>',
      'exit 1 if a function’s share grew by more than this many percentage points',
      points,
    )
    .option('--inlined', 'give inlined functions rows of their own')
    .option('--before-capture <name>', 'like --capture, for the earlier side alone')
    .option('--after-capture <name>', 'like --capture, for the later side alone');
  withSharedOptions(diff).action(async (before: string, after: string, options: DiffOptions) => {
    await (await import('./report')).printDiff(before, after, options);
  });
}
