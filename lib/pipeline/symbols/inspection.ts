import { parseChoice, parseInteger, parseSwitch } from '@/lib/analysis/filter';
import { UsageError } from '@/lib/base/errors';
import { SPACE_NAMES } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { inspectAddress, type AddressQuery, type Inspection } from '@/lib/symbols/inspect';

export type { Inspection };

const HIGHEST_INDEX = 2 ** 31;

function addressQueryOf(query: URLSearchParams): AddressQuery {
  const frame = parseInteger(query, 'frame', 0, HIGHEST_INDEX);
  const address = query.get('address');
  if (frame !== null) return { frame };
  if (!address) throw new UsageError('Give frame=INDEX, or address=HEX with space=user, kernel or gpu.');
  return {
    address,
    space:
      parseChoice(query, 'space', SPACE_NAMES) ?? (/^(0x)?f[0-9a-f]{15}$/i.test(address.trim()) ? 'kernel' : 'user'),
    pid: parseInteger(query, 'process', 0, HIGHEST_INDEX) ?? undefined,
    returnAddress: parseSwitch(query, 'caller') ?? false,
  };
}

export function inspect(report: Report, query: URLSearchParams, files: SymbolFile[]): Inspection {
  return inspectAddress(report, files, addressQueryOf(query));
}

/** What the report alone knows of one of its frames: all that a share link may learn, since it gets no symbol files. */
export function frameView(report: Report, query: URLSearchParams): Inspection {
  return inspectAddress(report, [], { frame: parseInteger(query, 'frame', 0, HIGHEST_INDEX) ?? 0 });
}
