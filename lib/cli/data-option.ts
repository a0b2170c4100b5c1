import { Option } from 'commander';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** The default does not depend on the working directory, so that every command finds the same reports. */
export function dataOption(): Option {
  const preset = join(process.env.XDG_DATA_HOME || join(homedir(), '.local/share'), 'tickscope');
  return new Option('--data <dir>', 'the data directory').env('TICKSCOPE_DATA').default(preset);
}
