import { limit } from '@/lib/base/limits';
import { FrameFlag, framesOfStack, NONE, Space, type Profile } from '@/lib/profile/profile';
import { Register } from '@/lib/profile/saved-stacks';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { Machine } from '../elf/elf-file';
import type { UserResolver } from '../user/user-resolver';
import { EarlyEnds } from './early-ends';
import { SavedThread } from './saved-thread';
import { hasNoCaller, Ways } from './ways';

/** Adds the user callers of every sample that has a saved stack. The warnings say why stacks end early. */
export function unwindSavedStacks(profile: Profile, user: UserResolver): { profile: Profile; warnings: string[] } {
  const { savedStacks: saved, stacks, frames } = profile;
  if (!saved) return { profile, warnings: [] };
  const builder = StackBuilder.extending(profile);
  const events = profile.events.map((event) => ({
    ...event,
    samples: { ...event.samples, stack: event.samples.stack.slice() },
  }));
  const ways = new Ways(profile, user, Machine.X86_64);
  const earlyEnds = new EarlyEnds();
  const thread = new SavedThread(saved);
  const deepest = limit('stackDepth');

  /** Appends to `chain`, which is leaf first. */
  const addCallers = (chain: number[]): void => {
    for (let isReturn = false; chain.length < deepest;) {
      const inCode = thread.registers[Register.RIP] - Number(isReturn);
      const { rules, cause, object } = ways.at(thread.addressSpace, inCode);
      if (hasNoCaller(rules)) return;
      if (!rules || !thread.step(rules)) {
        const isCut = rules && thread.ranOffEnd && cause === 'lost-track';
        if (!ways.isRoot(thread.addressSpace, inCode)) earlyEnds.add(isCut ? 'stack-cut' : cause, object);
        return;
      }
      isReturn = !rules.isSignal;
      const address = thread.registers[Register.RIP];
      const context = builder.context(Space.USER, isReturn ? FrameFlag.RETURN_ADDRESS : 0, thread.addressSpace);
      chain.push(builder.frame(address % 2 ** 32, Math.floor(address / 2 ** 32), context));
    }
  };

  for (let sample = 0; sample < saved.length; sample++) {
    const column = events[saved.event[sample]].samples.stack;
    const chain = framesOfStack(stacks, column[saved.row[sample]]);
    const running = chain.at(-1);
    if (running === undefined || frames.space[running] !== Space.USER || frames.addressSpace[running] === NONE)
      continue;
    thread.load(sample, frames.addressSpace[running]);
    addCallers(chain);
    column[saved.row[sample]] = chain.reduceRight((parent, frame) => builder.stack(parent, frame), NONE);
  }
  return {
    profile: { ...profile, ...builder.finish(), events, savedStacks: null },
    warnings: earlyEnds.warnings(saved.length),
  };
}
