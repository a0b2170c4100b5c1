import { Command, CommanderError } from 'commander';
import { InputError, isAllocationFailure, TemporaryFileError, UsageError } from '@/lib/base/errors';
import { VERSION } from '@/lib/store/package-root';
import { addAccountCommands } from './account-commands';
import { addAnnotateCommand } from './annotate-command';
import { addCollectorCommand } from './collector-command';
import { printNotice } from './notice';
import { addReportCommands } from './report-commands';
import { addServerCommands } from './server-commands';

// Commands import what they run only when they run, so that `report` never loads the server.
const program = new Command('tickscope')
  .description('Names every frame of a Linux CPU trace, or says why it cannot and what to do.')
  .version(VERSION)
  .showHelpAfterError('Run with --help for usage.')
  .exitOverride();
addReportCommands(program);
addAnnotateCommand(program);
addServerCommands(program);
addAccountCommands(program);
addCollectorCommand(program);

// A reader such as `head` may close the pipe early; that is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit();
  printNotice(`The output could not be written (${error.message}).`);
  process.exit(1);
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else if (error instanceof InputError || error instanceof UsageError) {
    printNotice(error.message);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  } else if (error instanceof TemporaryFileError) {
    printNotice(`${error.message} TMPDIR chooses the folder.`);
    process.exitCode = 1;
  } else if (isAllocationFailure(error)) {
    printNotice(
      'The system refused more memory. Raise its limit, such as `ulimit -v` or `ulimit -d`, or record for less time.',
    );
    process.exitCode = 1;
  } else {
    throw error;
  }
}
