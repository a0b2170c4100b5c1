import { TripleInterner } from '@/lib/base/triple-interner';
import { NONE } from '@/lib/profile/profile';
import { START } from './follow';

/** Unlike threads in a queue make a path as long as the queue. One of this length keeps its start and its latest step. */
export const LONGEST_PATH = 16;

interface StepKinds {
  /** The same for steps that differ only in their stacks. */
  coarser(step: number): number;
  /** The step that stands for this one and for those left out behind it. It stands for itself too. */
  furtherFrom(step: number): number;
}

/** Numbers the ways through steps. One that comes back to a step, as behind a queue for a lock, goes on from there. */
export class Paths {
  private readonly parents = [NONE];
  private readonly lastSteps = [NONE];
  private readonly moves = new TripleInterner();
  private readonly pathOfMove: number[] = [];

  constructor(private readonly kinds: StepKinds) {}

  through(path: number, step: number): number {
    const move = this.moves.intern(path, step, 0);
    if (move === this.pathOfMove.length) {
      // Finding it can add other moves.
      this.pathOfMove.push(NONE);
      this.pathOfMove[move] = this.find(path, step);
    }
    return this.pathOfMove[move];
  }

  /** The same paths through coarser steps. */
  merged(): { paths: Paths; pathOfOld: number[] } {
    // None of them is longer than it was.
    const paths = new Paths({ coarser: (step) => step, furtherFrom: (step) => step });
    const pathOfOld = [START];
    for (let old = START + 1; old < this.parents.length; old++) {
      pathOfOld.push(paths.through(pathOfOld[this.parents[old]], this.kinds.coarser(this.lastSteps[old])));
    }
    return { paths, pathOfOld };
  }

  lastStepOf(path: number): number {
    return this.lastSteps[path];
  }

  /** From the chosen threads on. */
  stepsOf(path: number): number[] {
    const steps: number[] = [];
    for (let at = path; at !== START; at = this.parents[at]) steps.push(this.lastSteps[at]);
    return steps.reverse();
  }

  private find(path: number, step: number): number {
    const { parents, lastSteps } = this;
    let length = 0;
    for (let earlier = path; earlier !== START; earlier = parents[earlier], length++) {
      if (lastSteps[earlier] === step) return earlier;
    }
    if (length === LONGEST_PATH) return this.through(this.shortened(path), step);
    lastSteps.push(step);
    return parents.push(path) - 1;
  }

  /** Where it comes back to a step with another stack, it goes on from there. Only where it never does is a part left out. */
  private shortened(path: number): number {
    const { coarser, furtherFrom } = this.kinds;
    const kept: number[] = [];
    for (const step of this.stepsOf(path)) {
      const earlier = kept.findIndex((other) => coarser(other) === coarser(step));
      if (earlier < 0) kept.push(step);
      else kept.length = earlier + 1;
    }
    if (kept.length === LONGEST_PATH) kept.splice(-2, 2, furtherFrom(kept.at(-2)!));
    return kept.reduce((shorter, step) => this.through(shorter, step), START);
  }
}
