import { defaultEvent, frameAddress, FrameFlag, NONE, type Profile } from '@/lib/profile/profile';
import { hasKey } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import type { Anchor, FunctionPin } from '@/lib/team/pins';

function pidOf({ frames, addressSpaces, processes }: Profile, frame: number): number | null {
  return processes[addressSpaces[frames.addressSpace[frame]]?.process]?.pid ?? null;
}

/** The function's address with the most samples of its own, or else any of its addresses. */
export function anchorOf([{ profile, names, functions }]: IndexedReport[], key: string): Anchor | null {
  const { frames, stacks } = profile;
  const { samples } = defaultEvent(profile);
  const leaves = new Float64Array(frames.length);
  for (let row = 0; row < samples.length; row++) {
    if (samples.stack[row] !== NONE) leaves[stacks.frame[samples.stack[row]]] += samples.count?.[row] ?? 1;
  }
  const wanted = functions.mark((info) => hasKey(info, key));
  let best = NONE;
  for (let frame = 0; frame < frames.length; frame++) {
    if (!wanted[names.frames.func[frame]] || frames.flags[frame] & FrameFlag.NO_ADDRESS) continue;
    if (best === NONE || leaves[frame] > leaves[best]) best = frame;
  }
  if (best === NONE) return null;
  return {
    address: frameAddress(frames, best).toString(16),
    space: frames.space[best],
    pid: pidOf(profile, best),
    isReturn: (frames.flags[best] & FrameFlag.RETURN_ADDRESS) !== 0,
  };
}

function frameAt(profile: Profile, anchor: Anchor): number {
  const { frames } = profile;
  const address = BigInt(`0x${anchor.address}`);
  const low = Number(address & 0xffffffffn);
  for (let frame = frames.addressLow.indexOf(low); frame >= 0; frame = frames.addressLow.indexOf(low, frame + 1)) {
    const isReturn = (frames.flags[frame] & FrameFlag.RETURN_ADDRESS) !== 0;
    const samePlace = frameAddress(frames, frame) === address && frames.space[frame] === anchor.space;
    if (samePlace && isReturn === anchor.isReturn && pidOf(profile, frame) === anchor.pid) return frame;
  }
  return NONE;
}

/** For each pin, the key of the function that its anchor is in now, or null where that is still the pinned one. */
export function followPins([{ profile, names, functions }]: IndexedReport[], pins: FunctionPin[]): (string | null)[] {
  const { infos } = functions;
  return pins.map(({ key, anchor }) => {
    const frame = anchor ? frameAt(profile, anchor) : NONE;
    const info = infos[names.frames.func[frame]];
    return info && !hasKey(info, key) ? info.key : null;
  });
}
