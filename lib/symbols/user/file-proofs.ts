import { baseName } from '@/lib/base/format';
import { append } from '@/lib/base/lists';
import type { Mapping, Profile } from '@/lib/profile/profile';
import type { CodeObject } from '@/lib/profile/report';
import { sameBuildId, type ElfCatalog, type SuppliedElf } from '../elf-catalog';
import type { Evidence } from '../evidence';
import type { ManifestEntry } from '../text/manifest';

export type FileIdentity = Pick<
  Mapping,
  'path' | 'deleted' | 'device' | 'inode' | 'isForeign' | 'buildId' | 'buildIdFrom' | 'firstMappedNs'
>;

/** What ties supplied files to one that was mapped. */
export interface FileProof {
  /** The id to look for, proved or not. */
  buildId?: string;
  provedBuildId?: string;
  /** Something speaks against `buildId`, so a file of any other build that fits is likelier. */
  isSuspect?: boolean;
  /** The name of the copy that was made of this very file. */
  gatheredAs?: string;
  /** Whether a supplied file is known to be a copy of some other file at this path. */
  isOtherFile(supplied: SuppliedElf): boolean;
}

/** A manifest's line, and when it was written. */
interface Listed extends ManifestEntry {
  seenAt: number;
  isFromCollector: boolean;
}

/** perf reads the build ids for its header after the last sample, which takes a while for a large recording. */
const SECONDS_TO_FINISH = 600;

const shortName = (hostname: string): string => hostname.split('.')[0].toLowerCase();
const deviceKey = (device = ''): string => device.replace(/\b0+(?=\w)/g, '');

/** The collector and the gathering script put each copy in a folder that is named after its device and inode. */
const inodeOfCopy = ({ file }: SuppliedElf): string | undefined =>
  /(?:^|\/)files\/[0-9a-f-]+-(\d+)\/[^/]+$/.exec(file.name)?.[1];

/** A manifest has to show the very inode unchanged since the trace began, so the trace must give both. */
export function howToProve(profile: Profile, objects: CodeObject[]): string {
  if (profile.debugger) {
    return 'A debugger’s log has no build ids, so the match cannot be proved: make sure that the files are from the build that was debugged.';
  }
  const again = 'record with Tickscope’s collector, or with `perf record --buildid-mmap`';
  const { startedAtMs, callGaps } = profile.recording;
  // A trace of system calls shows which path on the host was opened, and when.
  const isFindable = ({ inode, isForeign }: CodeObject): boolean => inode !== undefined || (!!callGaps && !isForeign);
  if (startedAtMs !== undefined && objects.some(isFindable)) {
    return `To prove the match, run the gathering script on the traced host and attach its archive or manifest. If the files have changed since, ${again}.`;
  }
  return `This input does not say enough for any file to be proved. To have proof, ${again}, and upload the recording itself.`;
}

/** Weighs the recording's build ids against what was found on the host afterwards. */
export class FileProofs {
  private readonly listed = new Map<string, Listed[]>();
  /** In seconds since 1970. */
  private readonly startedAt: number | undefined;
  private mappedInodes: Set<string> | undefined;

  constructor(
    private readonly profile: Profile,
    evidence: Evidence,
    private readonly catalog: ElfCatalog,
  ) {
    const { hostname } = profile.host;
    const { startedAtMs } = profile.recording;
    this.startedAt = startedAtMs === undefined ? undefined : startedAtMs / 1000;
    for (const { file, content } of evidence.all('manifest')) {
      if (hostname && content.host && shortName(hostname) !== shortName(content.host)) {
        if (file.origin !== 'store')
          evidence.warn(`${file.name} was refused: it is from ${content.host}, and the trace is from ${hostname}.`);
        continue;
      }
      // Before Linux 5.9, perf notes no wall clock.
      if (file.origin === 'capture') this.startedAt ??= content.recordedAt;
      const seenAt = (content.gatheredAt ?? Infinity) + 1;
      for (const entry of content.entries) {
        append(this.listed, entry.path, { ...entry, seenAt, isFromCollector: content.recordedAt !== undefined });
      }
    }
  }

  /** Files are overwritten in place and inode numbers reused, so one has to be seen unchanged since it was mapped. */
  of(identity: FileIdentity): FileProof {
    const { path, device, inode, buildId, buildIdFrom, firstMappedNs = 0 } = identity;
    const isOtherFile = (supplied: SuppliedElf): boolean => this.isOtherFile(supplied, identity);
    if (buildId && !buildIdFrom) return { buildId, provedBuildId: buildId, isOtherFile };

    // Without a start time this is NaN, and no line is known to be from before or after.
    const mappedAt = (this.startedAt ?? NaN) + firstMappedNs / 1e9;
    const atPath = this.listed.get(path) ?? [];
    const isThis = (line: Listed): boolean =>
      path === '[vdso]' || (line.inode === inode && deviceKey(line.device) === deviceKey(device));
    const hasChanged = (line: Listed): boolean => (line.changedAt ?? -Infinity) > mappedAt;
    const own = atPath.filter(isThis);
    const proof = own.findLast((line) => line.seenAt >= mappedAt && !hasChanged(line) && (line.buildId ?? line.folder));
    if (proof) {
      const provedBuildId = proof.buildId ?? undefined;
      const gatheredAs = proof.folder ? `${proof.folder}/${baseName(path)}` : undefined;
      return { buildId: provedBuildId, provedBuildId, gatheredAs, isOtherFile };
    }
    if (!buildId) {
      const last = own.at(-1);
      return { buildId: last?.buildId ?? undefined, isSuspect: last && hasChanged(last), isOtherFile };
    }

    // The id was read from the path afterwards. Was it found to be that of a successor, or of a stranger?
    const endedAt = (this.startedAt ?? NaN) + (this.profile.recording.durationNs ?? 0) / 1e9;
    const readBy = endedAt + SECONDS_TO_FINISH;
    const isFromAnotherTime = (line: Listed): boolean => line.seenAt < mappedAt || (line.changedAt ?? 0) > readBy;
    const holders = atPath.filter(
      (line) => sameBuildId(line.buildId ?? undefined, buildId) && !isFromAnotherTime(line),
    );
    const copies = this.packedCopies(buildId, path);
    if (copies.length > 0 && copies.every(isOtherFile)) return { isOtherFile };
    // As it finishes, perf links each file into its cache, which counts as a change. The collector turns that off.
    const wasOverwritten = (line: Listed): boolean =>
      hasChanged(line) && (line.isFromCollector || line.changedAt! <= endedAt);
    const isSuspect = buildIdFrom === 'contested-path' || holders.some((line) => !isThis(line) || wasOverwritten(line));
    return { buildId, provedBuildId: isSuspect ? undefined : buildId, isSuspect, isOtherFile };
  }

  private packedCopies(buildId: string, path: string): SuppliedElf[] {
    return this.catalog
      .withBuildId(buildId)
      .filter(
        (copy) => copy.file.origin === 'capture' && inodeOfCopy(copy) && baseName(copy.file.name) === baseName(path),
      );
  }

  /** A copy that was gathered later may be of the same build installed anew, unless the trace has its inode too. */
  private isOtherFile(supplied: SuppliedElf, { path, inode }: FileIdentity): boolean {
    const copied = inodeOfCopy(supplied);
    if (inode === undefined || copied === undefined || copied === inode) return false;
    if (supplied.file.origin === 'capture') return true;
    if (!this.mappedInodes) {
      this.mappedInodes = new Set();
      for (const mappings of new Set(this.profile.addressSpaces.map((space) => space.mappings))) {
        for (const mapping of mappings ?? []) this.mappedInodes.add(`${mapping.inode} ${mapping.path}`);
      }
    }
    return this.mappedInodes.has(`${copied} ${path}`);
  }
}
