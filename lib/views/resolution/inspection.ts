import { UsageError } from '@/lib/base/errors';
import { Space, SPACE_NAMES, type SpaceName } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { choiceParameter, integerParameter, SWITCH, textParameter } from '@/lib/query/parameters';
import { isGpuAddress } from '@/lib/symbols/gpu/locate';
import { inspectAddress } from '@/lib/symbols/inspect';
import { declareView } from '../view';

const INDEX = integerParameter(0, 2 ** 31);

/** For when the caller does not say: kernels lie at the top of the address space, and GPU code may be given by offset. */
function likelySpace({ profile }: Report, address: string): SpaceName {
  if (/^(0x)?f[0-9a-f]{15}$/i.test(address)) return 'kernel';
  if (!profile.frames.space.includes(Space.GPU)) return 'user';
  if (/\+|^(0x)?[0-9a-f]{1,5}$/i.test(address)) return 'gpu';
  const [, digits] = /^(?:0x)?([0-9a-f]+)$/i.exec(address) ?? [];
  return digits && isGpuAddress(profile, BigInt(`0x${digits}`)) ? 'gpu' : 'user';
}

/** Follows one of the report's frames, or any address, step by step to its name. */
export const addressView = declareView(
  {
    parameters: {
      frame: INDEX,
      address: textParameter('search'),
      space: choiceParameter(SPACE_NAMES),
      process: INDEX,
      caller: SWITCH,
    },
    usesSymbolFiles: true,
  },
  (report, { frame, address, space, process, caller }, files) => {
    if (frame !== null) return inspectAddress(report, files, { frame });
    if (!address) throw new UsageError('Give frame=INDEX, or address=HEX with space=user, kernel or gpu.');
    return inspectAddress(report, files, {
      address,
      space: space ?? likelySpace(report, address.trim()),
      pid: process ?? undefined,
      returnAddress: caller ?? false,
    });
  },
);

/** What the report alone knows of one of its frames: all that a share link may learn. */
export const frameView = declareView({ parameters: { frame: INDEX } }, (report, { frame }) =>
  inspectAddress(report, [], { frame: frame ?? 0 }),
);
