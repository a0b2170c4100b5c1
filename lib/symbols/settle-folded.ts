// Code that several functions share has one address, but the debug information of its caller says which was called.
import { FrameFlag, NONE, type Profile } from '@/lib/profile/profile';
import { demangle } from './demangle';
import { StackEditor } from './normalise/stack-editor';
import { doubtAbout } from './proof';
import type { Named, ResolvedFrame } from './resolved-frame';

interface Settled {
  profile: Profile;
  /** The frames that were added: one for each address and function that it ran as. */
  added: Map<number, ResolvedFrame>;
}

/** `folded` holds the frames that have other names. `resolve` is for their callers. */
export function settleFolded(
  profile: Profile,
  folded: Map<number, Named>,
  resolve: (frame: number) => ResolvedFrame,
): Settled {
  const added: Settled['added'] = new Map();
  if (folded.size === 0) return { profile, added };
  const editor = new StackEditor(profile);
  const copies = new Map<string, number>();

  function settle(frame: number, callerFrame: number): number {
    const isCall = profile.frames.flags[callerFrame] & FrameFlag.RETURN_ADDRESS;
    const named = isCall ? asCalledBy(resolve(callerFrame), folded.get(frame)!) : null;
    if (!named) return frame;
    const key = `${frame} ${named.name}`;
    if (!copies.has(key)) copies.set(key, editor.copyFrame(frame));
    added.set(copies.get(key)!, named);
    return copies.get(key)!;
  }

  const { parent, frame: frameOf } = profile.stacks;
  const byPair = new Map<string, number>();
  const isFolded = new Uint8Array(profile.frames.length);
  for (const frame of folded.keys()) isFolded[frame] = 1;
  const settledFrames = frameOf.map((frame, stack) => {
    if (!isFolded[frame] || parent[stack] === NONE) return frame;
    const pair = `${frame} ${frameOf[parent[stack]]}`;
    if (!byPair.has(pair)) byPair.set(pair, settle(frame, frameOf[parent[stack]]));
    return byPair.get(pair)!;
  });
  const stacks = { ...profile.stacks, frame: settledFrames };
  return { profile: { ...profile, frames: editor.finish().frames, stacks }, added };
}

/** Null where the caller does not say, or calls another function: the stack may skip a frame. */
function asCalledBy(caller: ResolvedFrame, callee: Named): Named | null {
  const called = caller.place?.callee;
  if (!called || caller.status !== 'named') return null;
  // A folded caller's call sites are those of just one of its functions.
  if (caller.otherNames) return null;
  const name = [callee.name, ...callee.otherNames!].find((each) => demangle(each) === demangle(called));
  if (!name) return null;
  // The lines and inlined calls are those of the function whose code was kept.
  const place = callee.place?.functionName === called ? callee.place : undefined;
  const grounds = doubtAbout(callee.grounds) ? callee.grounds : caller.grounds;
  return { ...callee, name, otherNames: undefined, place, grounds };
}
