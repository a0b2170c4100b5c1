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
  private readonly byText: BytesCache<Runner>;
  /** By the text before the CPU. Threads are far fewer than pairs of a thread and a CPU, and stay in the processor's cache. */
  private readonly onAnyCpu: BytesCache<Runner>;
  /** With process ids, a thread's process depends on the lines that came before, so no text stands for another. */
  private sawProcessId = false;

  constructor(
    private readonly samples: ScriptSamples,
    mostTexts: number,
  ) {
    this.byText = new BytesCache(mostTexts);
    this.onAnyCpu = new BytesCache(mostTexts);
  }

  /** Valid until the next call. */
  at(block: Buffer, view: DataView, start: number, end: number): Runner {
    const { byText, onAnyCpu } = this;
    const cpuField = end - CPU_FIELD_BYTES;
    const cpu = this.sawProcessId || cpuField < start ? NONE : cpuAt(block, cpuField);
    const known = cpu === NONE ? byText.get(view, start, end) : onAnyCpu.get(view, start, cpuField);
    if (known) {
      if (cpu !== NONE) known.cpu = cpu;
      return known;
    }
    const who = parseWho(block.toString('utf8', start, end));
    if (cpu !== NONE && who.pid !== null) {
      this.sawProcessId = true;
      return this.at(block, view, start, end);
    }
    return (cpu === NONE ? byText : onAnyCpu).set(this.samples.runner(who));
  }
}
