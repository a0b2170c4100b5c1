import type { SymbolFile } from '@/lib/profile/symbol-file';
import { readDataLines } from './text/data-lines';

/** What the gathering script found on the traced host. The format is in docs/symbols.md. */
export interface Manifest {
  hostname: string | null;
  kernelRelease: string | null;
  entries: ManifestEntry[];
  warnings: string[];
}

export interface ManifestEntry {
  /** As /proc/PID/maps has it. */
  path: string;
  device: string;
  inode: string;
  buildId: string | null;
  package: string | null;
  /** When the file last changed, in seconds since 1970. Null where it was read through a process that had it mapped. */
  changedAt: number | null;
  /** Its copy's name in the gathered archive. */
  member: string | null;
}

/** Fields are apart by tabs, or by spaces after a paste; only the last, the path, can hold either. */
const LINE =
  /^(?:(host|kernel)\s+(\S+)|file\s+([0-9a-f]+:[0-9a-f]+)\s+(\d+)\s+([0-9a-f]+|-)\s+(\d+|-)\s+(\S+)\s+(\S+)\s+(.+))$/s;

const orNull = (field: string): string | null => (field === '-' ? null : field);

export function parseManifest(file: SymbolFile): Manifest {
  const manifest: Manifest = { hostname: null, kernelRelease: null, entries: [], warnings: [] };
  manifest.warnings = readDataLines(
    file,
    LINE,
    ([, fact, value, device, inode, buildId, changed, version, member, path]) => {
      if (fact === 'host') manifest.hostname = value;
      else if (fact === 'kernel') manifest.kernelRelease = value;
      else {
        manifest.entries.push({
          path,
          device,
          inode,
          buildId: orNull(buildId),
          package: orNull(version),
          changedAt: changed === '-' ? null : Number(changed),
          member: orNull(member),
        });
      }
    },
  );
  return manifest;
}
