import { BytesCache } from '@/lib/base/bytes-cache';
import { NONE } from '@/lib/profile/profile';
import { parseWho } from './fields';
import type { Runner, ScriptSamples } from './samples';

const SPACE = 32;
const ZERO = 48;
const OPEN_BRACKET = 91;
const CLOSE_BRACKET = 93;
/** Of ` [007]`. */
const CPU_FIELD_BYTES = 6;

/** The CPU in a field like that, or NONE. */
function cpuAt(bytes: Buffer, field: number): number {
  if (bytes[field] !== SPACE || bytes[field + 1] !== OPEN_BRACKET || bytes[field + 5] !== CLOSE_BRACKET) return NONE;
  let cpu = 0;
  for (let at = field + 2; at < field + 5; at++) {
    const digit = bytes[at] - ZERO;
    if (digit < 0 || digit > 9) return NONE;
    cpu = cpu * 10 + digit;
  }
  return cpu;
}

/** Finds who ran by the bytes before a line's time. */
export class Runners {
  /** By the text before the CPU. Threads are far fewer than pairs of a thread and a CPU, and stay in the processor's cache. */
  private readonly known: BytesCache<Runner>;

  constructor(
    private readonly samples: ScriptSamples,
    mostTexts: number,
  ) {
    this.known = new BytesCache(mostTexts);
  }

  /** Valid until the next call. */
  at(block: Buffer, view: DataView, start: number, end: number): Runner {
    const { known, samples } = this;
    const cpuField = end - CPU_FIELD_BYTES;
    const cpu = cpuField < start ? NONE : cpuAt(block, cpuField);
    const kept = known.get(view, start, cpu === NONE ? end : cpuField, Number(cpu === NONE));
    if (!kept) return known.set(samples.runner(parseWho(block.toString('utf8', start, end))));
    const runner = samples.current(kept);
    if (cpu !== NONE) runner.cpu = cpu;
    return runner;
  }
}
