import { sort } from 'd3-array';
import { stillThere } from '@/lib/store/database';
import type { Store } from '@/lib/store/store';
import type { SymbolFileRow } from '@/lib/store/symbol-files';
import type { FileOutcome } from '@/lib/symbols/file-outcomes';
import { debuginfodState, type MissedBuild } from './debuginfod-state';
import { attachedKey } from './keys';
import type { AttachedOutcomes } from './outcomes';
import { offersFor, type Offer } from './team-store';

export interface AttachedFileInfo {
  name: string;
  kind: string;
  bytes: number;
  buildId: string | null;
  /** What the report's present names make of it. Null until the report has been named with it. */
  outcome: FileOutcome | null;
}

export interface AttachmentInfo {
  id: string;
  name: string;
  createdAt: string;
  fileCount: number;
  /** The first few: those that were refused, then those that were used, then the rest. If any was used, one is here. */
  files: AttachedFileInfo[];
  /** Of reading it. */
  warnings: string[];
  /** Busy samples with a named leaf, before and after. `namedAfter` is null until the report has been named with it. */
  namedBefore: number;
  namedAfter: number | null;
}

/** The answer to `GET /api/v1/reports/ID/symbols`. */
export interface SymbolStatus {
  busySamples: number;
  namedSamples: number;
  unverifiedSamples: number;
  /** The report is about to be named again, or debuginfod is still to be asked. */
  isPending: boolean;
  /** Why naming it with its present files failed. It keeps its earlier names. */
  error: string | null;
  attachments: AttachmentInfo[];
  offers: Offer[];
  /** Null while debuginfod is off. */
  debuginfodMisses: MissedBuild[] | null;
}

const FILES_LISTED = 50;
const FITS_NOTHING: FileOutcome = { status: 'unused', detail: 'It fits nothing that this report has frames in.' };

/** `outcomes` is null where they do not yet cover these files. */
function listFiles(
  files: { attachmentId: string; position: number; name: string; file: SymbolFileRow }[],
  outcomes: AttachedOutcomes | null,
): AttachedFileInfo[] {
  const listed = files.map(({ attachmentId, position, name, file: { kind, bytes, buildId } }) => {
    const outcome = outcomes && (outcomes[attachedKey(attachmentId, position)] ?? FITS_NOTHING);
    return { name, kind, bytes, buildId, outcome };
  });
  const rank = ({ outcome }: AttachedFileInfo): number => ['refused', 'used', 'unused'].indexOf(outcome?.status ?? '');
  const used = listed.filter(({ outcome }) => outcome?.status === 'used').slice(0, FILES_LISTED / 2);
  const others = sort(
    listed.filter((file) => !used.includes(file)),
    rank,
  );
  return sort([...used, ...others.slice(0, FILES_LISTED - used.length)], rank);
}

export async function symbolStatus(store: Store, reportId: string): Promise<SymbolStatus> {
  const { db } = store;
  const debuginfod = await debuginfodState(store, reportId);
  const state = await db.reportSymbols.findUnique({ where: { reportId } });
  const attachments = await db.attachment.findMany({
    where: { reportId },
    orderBy: { createdAt: 'asc' },
    include: { files: { orderBy: { position: 'asc' }, include: { file: true } } },
  });
  const outcomes: AttachedOutcomes | null = state?.fileOutcomes && !state.error ? JSON.parse(state.fileOutcomes) : null;
  const isFetching = debuginfod.unasked > 0 && Object.values(await store.jobs.count()).some((jobs) => jobs > 0);
  return {
    busySamples: state?.busySamples ?? 0,
    namedSamples: state?.namedSamples ?? 0,
    unverifiedSamples: state?.unverifiedSamples ?? 0,
    isPending: isFetching || (state !== null && state.applied < state.changes),
    error: state?.error ?? null,
    attachments: attachments.map(({ id, name, createdAt, files, warnings, namedBefore, namedAfter }) => ({
      id,
      name,
      createdAt: createdAt.toISOString(),
      fileCount: files.length,
      files: listFiles(stillThere(files, 'file'), namedAfter === null ? null : outcomes),
      warnings: warnings.split('\n').filter(Boolean),
      namedBefore,
      namedAfter,
    })),
    offers: await offersFor(store, reportId),
    debuginfodMisses: debuginfod.misses,
  };
}
