import { Option, type Command } from 'commander';
import { SYNTAXES } from '@/lib/symbols/machine-code/instruction';
import type { AnnotateOptions } from './annotate';
import { repeated, withSharedOptions } from './report-commands';

export function addAnnotateCommand(program: Command): void {
  const annotate = program
    .command('annotate')
    .description('show one function’s samples by source line and by instruction')
    .argument('<file...>', 'archives, traces, folders, or - for standard input; together they make one report')
    .requiredOption('--function <name>', 'its name, with or without scope and parameters; or FILE+0xSTART if stripped')
    .option('--in <object>', 'the binary, library or module that it is in, where several have the name')
    .option('--source <path>', 'a file, folder or archive to take source from; may be repeated', repeated)
    .addOption(new Option('--syntax <syntax>', 'of x86 instructions').choices(SYNTAXES).default('att'))
    .addOption(new Option('--format <format>', 'what to print').choices(['text', 'json']).default('text'));
  withSharedOptions(annotate).action(async (files: string[], options: AnnotateOptions) => {
    await (await import('./annotate')).printAnnotation(files, options);
  });
}
