import { closeSync, openSync, writeSync } from 'node:fs';

export interface TextShape {
  bytes: number;
  /** Frames in a sample, on average; 0 for text without call chains. */
  depth: number;
}

const FUNCTIONS = 20_000;
const CALL_PATHS = 20_000;
const OFFSETS_IN_LEAF = 8;
const THREADS = 200;

/** Writes text like that of a busy server: hot paths that recur, and a long tail. Returns the number of samples. */
export function writeScriptText(path: string, { bytes, depth }: TextShape): number {
  let seed = 1;
  const random = (): number => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const skewed = (count: number): number => Math.floor(random() ** 3 * count);
  const frame = (func: number, offset: number, inKernel: boolean): string => {
    const low = (0x1000000 + func * 256 + offset).toString(16);
    return inKernel
      ? `ffffffff8${low} kernel_function_${func}+0x${offset.toString(16)} ([kernel.kallsyms])`
      : `${low.padStart(16)} shop::Service${func % 97}::step_${func}+0x${offset.toString(16)} (/opt/shop/lib/libpart${func % 13}.so)`;
  };
  const paths = Array.from({ length: CALL_PATHS }, (_, index) => {
    const length = Math.round((depth - 1) * (0.5 + random()));
    const kernelFrames = index % 3 === 0 ? length >> 1 : -1;
    const callers = Array.from({ length }, (_, at) => `\t${frame(skewed(FUNCTIONS), 0x25, at < kernelFrames)}\n`);
    const func = skewed(FUNCTIONS);
    const leaves = Array.from({ length: OFFSETS_IN_LEAF }, (_, at) => frame(func, at * 7, kernelFrames >= 0));
    return leaves.map((leaf) => (depth === 0 ? ` ${leaf}\n` : `\n\t${leaf}\n${callers.join('')}\n`));
  });

  const file = openSync(path, 'w');
  let samples = 0;
  for (let written = 0; written < bytes;) {
    let batch = '';
    for (const end = samples + 2000; samples < end; samples++) {
      const thread = skewed(THREADS);
      const who = `${`worker-${thread}`.padStart(depth === 0 ? 16 : 0)} ${5000 + thread} [${String(samples % 64).padStart(3, '0')}]`;
      const period = String(200_000 + skewed(100_000)).padStart(10);
      const rest = paths[skewed(CALL_PATHS)][skewed(OFFSETS_IN_LEAF)];
      batch += `${who} ${(86_400 + samples / 6400).toFixed(6)}: ${period} cycles: ${rest}`;
    }
    written += writeSync(file, batch);
  }
  closeSync(file);
  return samples;
}
