import { parseChoice, parseInteger, parseSwitch } from '@/lib/analysis/filter';
import { UsageError } from '@/lib/base/errors';
import { Space, SPACE_NAMES, type SpaceName } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { inspectAddress, type AddressQuery, type Inspection } from '@/lib/symbols/inspect';

export type { Inspection };

const HIGHEST_INDEX = 2 ** 31;

/** For when the caller does not say: kernels lie at the top of the address space, and GPU code is given by offset. */
function likelySpace({ profile }: Report, address: string): SpaceName {
  if (/^(0x)?f[0-9a-f]{15}$/i.test(address)) return 'kernel';
  const isOffset = /\+|^(0x)?[0-9a-f]{1,5}$/i.test(address);
  return isOffset && profile.frames.space.includes(Space.GPU) ? 'gpu' : 'user';
}

function addressQueryOf(report: Report, query: URLSearchParams): AddressQuery {
  const frame = parseInteger(query, 'frame', 0, HIGHEST_INDEX);
  const address = query.get('address');
  if (frame !== null) return { frame };
  if (!address) throw new UsageError('Give frame=INDEX, or address=HEX with space=user, kernel or gpu.');
  return {
    address,
    space: parseChoice(query, 'space', SPACE_NAMES) ?? likelySpace(report, address.trim()),
    pid: parseInteger(query, 'process', 0, HIGHEST_INDEX) ?? undefined,
    returnAddress: parseSwitch(query, 'caller') ?? false,
  };
}

export function inspect(report: Report, query: URLSearchParams, files: SymbolFile[]): Inspection {
  return inspectAddress(report, files, addressQueryOf(report, query));
}

/** What the report alone knows of one of its frames: all that a share link may learn, since it gets no symbol files. */
export function frameView(report: Report, query: URLSearchParams): Inspection {
  return inspectAddress(report, [], { frame: parseInteger(query, 'frame', 0, HIGHEST_INDEX) ?? 0 });
}
