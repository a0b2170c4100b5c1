import type { ByteSource } from '@/lib/base/byte-source';
import { readDataLines } from './data-lines';

/** What the gathering script found on the traced host. The format is in docs/symbols.md. */
export interface Manifest {
  host?: string;
  /** In seconds since 1970. */
  gatheredAt?: number;
  entries: ManifestEntry[];
  warnings: string[];
}

export interface ManifestEntry {
  /** As /proc/PID/maps has it. */
  path: string;
  device: string;
  inode: string;
  buildId: string | null;

  /** When the file last changed, in seconds since 1970. Null where it was read through a process that had it mapped. */
  changedAt: number | null;
  /** The folder of the gathered archive that holds its copy. */
  folder: string | null;
}

/** Fields are apart by tabs, or by spaces after a paste; only the last, the path, can hold either. */
const LINE =
  /^(?:(host|kernel|time)\s+(\S+)|file\s+([0-9a-f]+:[0-9a-f]+)\s+(\d+)\s+([0-9a-f]+|-)\s+(\d+|-)\s+(\S+)\s+(\S+)\s+(.+))$/s;

const orNull = (field: string): string | null => (field === '-' ? null : field);

export function parseManifest(source: ByteSource, name: string): Manifest {
  const manifest: Manifest = { entries: [], warnings: [] };
  manifest.warnings = readDataLines(
    { source, name },
    LINE,
    ([, fact, value, device, inode, buildId, changed, , folder, path]) => {
      if (fact === 'host') manifest.host = value;
      else if (fact === 'time') manifest.gatheredAt = Number(value);
      else if (!fact) {
        manifest.entries.push({
          path,
          device,
          inode,
          buildId: orNull(buildId),

          changedAt: changed === '-' ? null : Number(changed),
          folder: orNull(folder),
        });
      }
    },
  );
  return manifest;
}
