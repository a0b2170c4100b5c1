import { BytesNumbers } from '@/lib/base/bytes-cache';
import { NONE } from '@/lib/profile/profile';

/** Stands in for the answer where each process has its own. */
const BY_PROCESS = -1;

/** Remembers a number, from 0 up, for the lines of a call chain. Nameless addresses make it another in each process. */
export class KnownChains {
  /** Whether the lines that were asked for last are known to mean something else in each process. */
  needsProcess = false;
  private readonly known: BytesNumbers;
  private process = NONE;

  constructor(mostChains: number) {
    this.known = new BytesNumbers(mostChains);
  }

  /** NONE where they are not known. */
  find(view: DataView, start: number, end: number, context: number, process: number): number {
    const found = this.known.get(view, start, end, context);
    this.process = process;
    this.needsProcess = found === BY_PROCESS;
    return (this.needsProcess ? this.known.narrow(process) : found) ?? NONE;
  }

  /** For the lines that were last not found. */
  remember(answer: number, needsProcess: boolean): void {
    if (needsProcess && !this.needsProcess) {
      this.known.set(BY_PROCESS);
      this.known.narrow(this.process);
    }
    this.known.set(answer);
  }
}
