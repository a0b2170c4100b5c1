// Writes a LinuxKI archive in which little repeats: 10 million samples, 1 million distinct stacks, 5,000 processes.
//
//     npx tsx bench/hard-case.ts OUTPUT.tgz [SCALE]       SCALE shrinks all three, as in 0.1
import { createWriteStream } from 'node:fs';
import { basename } from 'node:path';
import { pipeline } from 'node:stream/promises';

import { createGzip } from 'node:zlib';
import { tagged, tarHeader, tarPadding } from '../tests/support/linuxki';

const CPUS = 576;
const TICK_NS = 10_000_000;
const STACKS_A_PROCESS = 200;
const THREADS_A_PROCESS = 4;
const PROGRAMS = 50;
const FUNCTIONS_A_PROGRAM = 2000;
const KERNEL_FUNCTIONS = 20_000;
const CALLEES = 8;
const FUNCTION_BYTES = 256;
const FIRST_PID = 10_000;
const USER_TEXT = 0x400000;
/** The low half of the kernel's addresses. */
const KERNEL_TEXT = 0x81000000;
const CHUNK_BYTES = 262_144;

/** Function numbers, callers first. */
interface Stack {
  user: number[];
  kernel: number[];
}

/** Xorshift, so that every run writes the same archive. */
function seededRandom(): (below: number) => number {
  let state = 0x2545f491;
  return (below) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % below;
  };
}

/** Each stack branches off an earlier one and follows the program's call graph. A third enter the kernel. */
function stacksOfProcess(random: (below: number) => number): Stack[] {
  const extend = (calls: number[], by: number, functions: number): number[] => {
    for (let added = 0; added < by; added++) calls.push((calls.at(-1)! * 31 + random(CALLEES) * 977 + 1) % functions);
    return calls;
  };
  const stacks = new Map<string, Stack>();
  const paths = [[0, 1, 2, 3, 4, 5]];
  while (stacks.size < STACKS_A_PROCESS) {
    const earlier = paths[random(paths.length)];
    const user = extend(earlier.slice(0, Math.min(24, earlier.length - random(2))), 1 + random(4), FUNCTIONS_A_PROGRAM);
    const kernel = random(3) === 0 ? extend([0, 1], 1 + random(3), KERNEL_FUNCTIONS) : [];
    paths.push(user);
    stacks.set(`${user}|${kernel}`, { user, kernel });
  }
  return [...stacks.values()];
}

/** Written word by word: the tests' writer allocates for each record, and would take minutes. */
function traceOfCpu(cpu: number, ticks: number, next: () => { process: number; thread: number; stack: Stack }): Buffer {
  const chunks: Int32Array[] = [];
  let [words, end] = [new Int32Array(0), 0];
  const put = (low: number, high: number): void => {
    words[end++] = low;
    words[end++] = high;
  };
  const putLong = (value: number): void => put(value % 2 ** 32, Math.floor(value / 2 ** 32));
  for (let tick = 0; tick < ticks; tick++) {
    const timeNs = 1e12 + tick * TICK_NS + cpu * 1000;
    const { process, thread, stack } = next();
    const depth = stack.user.length + 1 + (stack.kernel.length > 0 ? stack.kernel.length + 1 : 0);
    const bytes = 56 + depth * 8;
    if (end * 4 + bytes > words.byteLength) {
      chunks.push((words = new Int32Array(CHUNK_BYTES / 4)));
      end = 0;
      putLong(timeNs);
      put(0, 9);
      put(0, 0);
    }
    putLong(timeNs);
    put(8, bytes);
    put(pidOf(process) + thread, cpu);
    putLong(tick);
    put(pidOf(process), 0);
    put(stack.kernel.length > 0 ? 0x10000 : -1, 0);
    putLong(depth);
    if (stack.kernel.length > 0) put(-128, -1);
    for (let at = stack.kernel.length - 1; at >= 0; at--) put(KERNEL_TEXT + stack.kernel[at] * FUNCTION_BYTES + 16, -1);
    put(-512, -1);
    for (let at = stack.user.length - 1; at >= 0; at--) put(USER_TEXT + stack.user[at] * FUNCTION_BYTES + 16, 0);
    words[2] = end * 4 - 24;
  }
  return Buffer.concat(chunks.map(({ buffer }) => new Uint8Array(buffer)));
}

const pidOf = (process: number): number => FIRST_PID + process * THREADS_A_PROCESS;
const programOf = (process: number): string => `service${process % PROGRAMS}`;

/** What runki keeps of a program: its headers and symbol table. */
function skeletonOf(program: string): Buffer {
  const struct = (sizes: string, ...values: number[]): Buffer =>
    Buffer.concat(
      values.map((value, at) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer, 0, Number(sizes[at]))),
    );
  let strings = '\0.text\0.symtab\0.strtab\0';
  const symbols: Buffer[] = [Buffer.alloc(24)];
  for (let func = 0; func < FUNCTIONS_A_PROGRAM; func++) {
    symbols.push(struct('411288', strings.length, 0x12, 0, 1, USER_TEXT + func * FUNCTION_BYTES, FUNCTION_BYTES));
    strings += `${program}_step_${func}\0`;
  }
  const textBytes = FUNCTIONS_A_PROGRAM * FUNCTION_BYTES;
  const symbolsAt = 64 + 56 + 4 * 64;
  const section = (...values: number[]): Buffer => struct('4488884488', ...values);
  return Buffer.concat([
    Buffer.from('\x7fELF\x02\x01\x01'.padEnd(16, '\0'), 'latin1'),
    struct('2248884222222', 2, 62, 1, USER_TEXT, 64, 64 + 56, 0, 64, 56, 1, 64, 4, 3),
    struct('44888888', 1, 5, 0, USER_TEXT, USER_TEXT, textBytes, textBytes, 4096),
    Buffer.alloc(64),
    section(1, 1, 6, USER_TEXT, 0, textBytes, 0, 0, 16, 0),
    section(7, 2, 0, 0, symbolsAt, symbols.length * 24, 3, 1, 8, 24),
    section(15, 3, 0, 0, symbolsAt + symbols.length * 24, strings.length, 0, 0, 1, 0),
    ...symbols,
    Buffer.from(strings),
  ]);
}

function* membersOf(scale: number): Generator<[string, Buffer | string]> {
  const lines = (count: number, line: (index: number) => string): string =>
    Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');
  const processes = Math.ceil(5000 * scale);
  const kernelAddress = (func: number): string => `ffffffff${(KERNEL_TEXT + func * FUNCTION_BYTES).toString(16)}`;
  const kernelText = lines(KERNEL_FUNCTIONS, (func) => `${kernelAddress(func)} T kernel_step_${func}`);
  yield ['kallsyms', `${kernelText}${kernelAddress(KERNEL_FUNCTIONS)} T _etext\n`];

  const random = seededRandom();
  const stacks = Array.from({ length: processes }, () => stacksOfProcess(random));
  let written = 0;
  const next: Parameters<typeof traceOfCpu>[2] = () => {
    // One sample in ten goes through the stacks in turn, so that every one occurs.
    const turn = written++ / 10;
    const inTurn = Number.isInteger(turn);
    const process = inTurn ? turn % processes : random(processes);
    const stack = inTurn ? Math.floor(turn / processes) % STACKS_A_PROCESS : random(STACKS_A_PROCESS);
    return { process, thread: random(THREADS_A_PROCESS), stack: stacks[process][stack] };
  };
  const samples = Math.round(10_000_000 * scale);
  for (let cpu = 0; cpu < CPUS; cpu++) {
    yield [`ki.bin.${String(cpu).padStart(3, '0')}`, traceOfCpu(cpu, Math.ceil((samples - cpu) / CPUS), next)];
  }

  const mapping = (process: number): string =>
    `00400000-00480000 r-xp 00000000 08:01 ${100 + (process % PROGRAMS)} /opt/${programOf(process)}`;
  yield ['maps', lines(processes, (process) => `/proc/${pidOf(process)}/maps\n${mapping(process)}`)];
  for (let at = 0; at < PROGRAMS; at++) yield [`objdump/?opt?${programOf(at)}`, skeletonOf(programOf(at))];
  const row = (process: number): string =>
    `app ${pidOf(process)} 1 ${pidOf(process)} 0 ${THREADS_A_PROCESS} 08:00 ? 00:00:01 /opt/${programOf(process)}`;
  yield ['ps-eLf', `UID PID PPID LWP C NLWP STIME TTY TIME CMD\n${lines(processes, row)}`];
  yield ['uname-a', 'Linux hardcase 6.1.0 #1 SMP x86_64 GNU/Linux\n'];
}

export async function writeHardCase(path: string, scale = 1): Promise<void> {
  function* tar(): Generator<Buffer> {
    for (const [name, contents] of membersOf(scale)) {
      const bytes = Buffer.from(contents);
      yield* [tarHeader(Object.keys(tagged({ [name]: '' }))[0], bytes.length), bytes, tarPadding(bytes.length)];
    }
    yield Buffer.alloc(1024);
  }
  await pipeline(tar(), createGzip({ level: 1, chunkSize: 1 << 20 }), createWriteStream(path));
}

if (basename(process.argv[1]) === 'hard-case.ts') {
  const [path, scale = '1'] = process.argv.slice(2);
  if (path && Number(scale) > 0) await writeHardCase(path, Number(scale));
  else {
    console.error('Usage: tsx bench/hard-case.ts OUTPUT.tgz [SCALE]');
    process.exitCode = 2;
  }
}
