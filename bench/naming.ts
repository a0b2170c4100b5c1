// How naming scales: CPU time and memory for a profile of 10 million samples, 1 million stacks and 5,000 processes,
// against the time to build that profile's tables. Usage: tsx bench/naming.ts [SCALE], where 1 is that size.
import { formatBytes, formatCount } from '@/lib/base/format';
import { createProfile } from '@/lib/profile/create';
import { FrameFlag, NONE, Space, State, type Profile } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { StackBuilder } from '@/lib/profile/stack-builder';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { Evidence } from '@/lib/symbols/evidence';
import { nameProfile } from '@/lib/symbols/name-profile';
import { symbolFile } from '@/tests/support/naming';

const scale = Number(process.argv[2] ?? 1);
const [SAMPLES, STACKS, PROCESSES] = [10e6, 1e6, 5000].map((count) => Math.ceil(count * scale));
const [KERNEL_SYMBOLS, LIBRARIES, DEPTH] = [120_000, 20, 8];

let seed = 1;
const below = (bound: number): number => (seed = (seed * 48_271) % 2_147_483_647) % bound;
const libraryAt = (process: number, library: number): number => 0x7f0000000000 + process * 2 ** 26 + library * 2 ** 21;

function buildProfile(): Profile {
  const builder = new StackBuilder();
  const leaves = Int32Array.from({ length: STACKS }, (_, index) => {
    const owner = index % PROCESSES;
    const user = builder.context(Space.USER, FrameFlag.RETURN_ADDRESS, owner);
    const kernel = builder.context(Space.KERNEL, FrameFlag.RETURN_ADDRESS, NONE);
    let stack: number = NONE;
    for (let depth = 0; depth < DEPTH; depth++) {
      const address = libraryAt(owner, below(LIBRARIES)) + 0x1008 + below(10) * 64;
      const frame =
        depth < DEPTH / 2
          ? builder.frame(address % 2 ** 32, Math.floor(address / 2 ** 32), user)
          : builder.frame(0x81000008 + below(20_000) * 64, 0xffffffff, kernel);
      stack = builder.stack(stack, frame);
    }
    return stack;
  });
  const samples = new SampleBuilder({});
  for (let row = 0; row < SAMPLES; row++) samples.add(State.SYS, leaves[row % STACKS], (row % STACKS) % PROCESSES);
  const owners = Array.from({ length: PROCESSES }, (_, process) => process);
  return createProfile({
    format: 'linuxki',
    name: 'bench',
    collector: 'linuxki',
    stateRule: 'logged',
    ...builder.finish(),
    events: [{ name: 'hardclock', weightUnit: null, samples: samples.finish() }],
    threads: owners.map((process) => ({ tid: process + 1, name: 'app', process })),
    processes: owners.map((process) => ({ pid: process + 1, name: 'app' })),
    addressSpaces: owners.map((process) => ({ process, mappings: null })),
  });
}

function buildFiles(): SymbolFile[] {
  const symbols = Array.from({ length: KERNEL_SYMBOLS }, (_, index) => {
    const name = index % 100 === 0 ? `asm_exc_${index}` : `kernel_function_${index}`;
    return `ffffffff${(0x81000000 + index * 64).toString(16)} T ${name}\n`;
  });
  const maps = Array.from({ length: PROCESSES * LIBRARIES }, (_, index) => {
    const [process, library] = [Math.floor(index / LIBRARIES), index % LIBRARIES];
    const lines = ['r--p', 'r-xp', 'r--p', 'r--p', 'rw-p'].map((access, page) => {
      const start = libraryAt(process, library) + page * 4096;
      const range = `${start.toString(16)}-${(start + 4096).toString(16)}`;
      return `${range} ${access} 0000${page}000 fe:00 ${library + 1}    /usr/lib/library${library}.so\n`;
    });
    return (library === 0 ? `/proc/${process + 1}/maps\n` : '') + lines.join('');
  });
  return [symbolFile('kallsyms', symbols.join('')), symbolFile('maps', maps.join(''))];
}

function timed<T>(work: () => T): { result: T; milliseconds: number } {
  const before = process.cpuUsage();
  const result = work();
  const { user, system } = process.cpuUsage(before);
  return { result, milliseconds: (user + system) / 1000 };
}

const files = buildFiles();
const kallsyms = timed(() => new Evidence(files).all('kallsyms'));
const building = timed(buildProfile);
const residentBefore = process.memoryUsage.rss();
const naming = timed(() => nameProfile(building.result, files));
const { frames, stacks } = building.result;
console.log(`kallsyms of ${formatCount(KERNEL_SYMBOLS)} lines: ${formatCount(kallsyms.milliseconds)} ms of CPU`);
console.log(
  `${formatCount(SAMPLES)} samples, ${formatCount(stacks.length)} stack rows, ${formatCount(frames.length)} frames`,
);
console.log(
  `naming: ${formatCount(naming.milliseconds)} ms of CPU, ${(naming.milliseconds / building.milliseconds).toFixed(2)} times ` +
    `that of building the tables, and ${formatBytes(process.memoryUsage.rss() - residentBefore)} more memory`,
);
