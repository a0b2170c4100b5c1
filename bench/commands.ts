import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { findTool } from '@/tests/support/tools';

/** Without GNU time, only `seconds` is known. */
export interface Measurement {
  seconds: number;
  cpuSeconds?: number;
  peakBytes?: number;
}

const INFLATE = `require('fs').createReadStream(process.argv[1], { highWaterMark: 2 ** 20 })
  .pipe(require('zlib').createGunzip({ chunkSize: 2 ** 20 })).on('data', () => {})`;
const gnuTime = process.platform === 'linux' ? findTool('time') : undefined;

/** An archive's floor: Node only inflating it. */
export function floorCommand(archive: string): string[] {
  return [process.execPath, '--input-type=commonjs', '-e', INFLATE, archive];
}

export function measure(command: string[], cwd = tmpdir()): Measurement {
  const [program, ...args] = gnuTime ? [gnuTime, '-f', 'usage %U %S %M', ...command] : command;
  const startedAt = performance.now();
  const { status, stderr } = spawnSync(program, args, { cwd, stdio: ['ignore', 'ignore', 'pipe'], encoding: 'utf8' });
  const seconds = (performance.now() - startedAt) / 1000;
  if (status !== 0) throw new Error(`${command.join(' ')} failed:\n${stderr}`);
  if (!gnuTime) return { seconds };
  const [user, system, peakKiB] = /usage (\S+) (\S+) (\d+)\s*$/.exec(stderr)!.slice(1).map(Number);
  return { seconds, cpuSeconds: user + system, peakBytes: peakKiB * 1024 };
}
