import { FrameFlag, NONE, Space } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';
import type { TaskTable } from '../common/task-table';
import type { ScriptFrame } from './frames';

/** Interns call chains. */
export class ScriptStacks {
  readonly builder = new StackBuilder();
  /** Of the last chain: the stack of its leaf's callers, and whether that holds for its process only. */
  callers = NONE;
  callersNeedProcess = false;
  private readonly frames: number[] = [];
  private readonly spaceOfProcess: number[] = [];
  private readonly spaceOfJitPid = new Map<number, number>();

  constructor(private readonly tasks: TaskTable) {}

  /** `chain` is leaf first, and is changed. `parent` is the stack of the frames beyond it. */
  stackOf(chain: ScriptFrame[], depth: number, process: number, parent: number): number {
    if (depth === 0) return NONE;
    const isAlone = depth === 1 && parent === NONE;
    this.callers = parent;
    this.callersNeedProcess = false;
    if (isAlone && chain[0].asStack !== NONE) return chain[0].asStack;

    const { frames, builder } = this;
    let isCaller = false;
    for (let index = 0; index < depth; index++) {
      const callee = index > 0 ? chain[index - 1] : null;
      if (callee?.space === Space.USER && chain[index].space === Space.KERNEL)
        chain[index] = belowUserCode(chain[index]);
      if (chain[index].isInlined) chain[index] = placeInlined(chain, index, depth);
      const frame = chain[index];
      if (!callee || callee.space !== frame.space) isCaller = false;
      else if (!callee.isInlined) isCaller = true;
      const known = isCaller ? frame.asCaller : frame.asLeaf;
      frames[index] = known === NONE ? this.intern(frame, isCaller, process) : known;
      if (callee && frame.needsProcess) this.callersNeedProcess = true;
    }
    for (let index = depth - 1; index > 0; index--) this.callers = builder.stack(this.callers, frames[index]);
    const stack = builder.stack(this.callers, frames[0]);
    if (isAlone && !chain[0].needsProcess) chain[0].asStack = stack;
    return stack;
  }

  private intern(frame: ScriptFrame, isCaller: boolean, process: number): number {
    const { builder } = this;
    const { site, needsProcess } = frame;
    if (site.labelIndex === NONE) site.labelIndex = builder.label(site.label);
    let addressSpace = NONE;
    if (needsProcess) addressSpace = this.spaceOfProcess[process] ??= this.tasks.unknownSpace(process);
    else if (site.jitPid !== NONE) addressSpace = this.jitSpace(site.jitPid);
    const context = builder.context(site.space, isCaller ? FrameFlag.RETURN_ADDRESS : 0, addressSpace, site.labelIndex);
    const index = builder.frame(frame.low, frame.high, context);
    if (needsProcess) return index;
    return isCaller ? (frame.asCaller = index) : (frame.asLeaf = index);
  }

  private jitSpace(pid: number): number {
    if (!this.spaceOfJitPid.has(pid))
      this.spaceOfJitPid.set(pid, this.tasks.unknownSpace(this.tasks.processWithPid(pid)));
    return this.spaceOfJitPid.get(pid)!;
  }
}

/** A broken walk of a user stack can yield anything, even what looks like a kernel address. */
function belowUserCode(frame: ScriptFrame): ScriptFrame {
  const { name, object } = frame.site.label;
  return name === null && object === null ? frame.variant('user', {}, Space.USER) : frame;
}

/**
 * Inlined calls come before their function, at the same address, and take its object. Where the function's name in
 * the debug information is not its symbol's, perf calls the function itself inlined.
 */
function placeInlined(chain: ScriptFrame[], index: number, depth: number): ScriptFrame {
  const frame = chain[index];
  let host = index;
  while (
    chain[host].isInlined &&
    host + 1 < depth &&
    chain[host + 1].low === frame.low &&
    chain[host + 1].high === frame.high
  )
    host++;
  if (host === index) return frame.variant('outermost', { inlined: undefined });
  const { object, addressKind } = chain[host].site.label;
  return frame.variant(`in ${object}`, { object, addressKind }, chain[host].space);
}
