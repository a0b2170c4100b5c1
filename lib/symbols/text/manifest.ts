import type { ByteSource } from '@/lib/base/byte-source';
import { readDataLines } from './data-lines';

/** What the gathering script or the collector found on the traced host. The format is in docs/symbols.md. */
export interface Manifest {
  host?: string;
  /** In seconds since 1970. */
  gatheredAt?: number;
  /** When the collector began the recording that it packed with this. */
  recordedAt?: number;
  entries: ManifestEntry[];
  warnings: string[];
}

export interface ManifestEntry {
  /** As /proc/PID/maps has it. */
  path: string;
  device: string;
  inode: string;
  buildId: string | null;
  /** The latest that the file can have changed, in seconds since 1970. Null where a traced process vouches for it. */
  changedAt: number | null;
  /** The folder of the gathered archive that holds its copy. */
  folder: string | null;
}

/** Fields are apart by tabs, or by spaces after a paste; only the last, the path, can hold either. */
const LINE =
  /^(?:(host|kernel|time|recorded)\s+(\S+)|file\s+([0-9a-f]+:[0-9a-f]+)\s+(\d+)\s+([0-9a-f]+|-)\s+(\d+(?:\.\d+)?|-)\s+(\S+)\s+(\S+)\s+(\S.*))$/s;

const orNull = (field: string): string | null => (field === '-' ? null : field);

export function parseManifest(source: ByteSource, name: string): Manifest {
  const manifest: Manifest = { entries: [], warnings: [] };
  manifest.warnings = readDataLines(
    { source, name },
    LINE,
    ([, fact, value, device, inode, buildId, changed, , folder, path]) => {
      if (fact === 'host') manifest.host = value;
      else if (fact === 'time') manifest.gatheredAt = Number(value);
      else if (fact === 'recorded') manifest.recordedAt = Number(value);
      else if (!fact) {
        manifest.entries.push({
          path,
          device,
          inode,
          buildId: orNull(buildId),
          changedAt: changed === '-' ? null : Number(changed) + (changed.includes('.') ? 0 : 1),
          folder: orNull(folder),
        });
      }
    },
  );
  return manifest;
}
