// All that is known of format version 1. Blobs never change, so one of that version is upgraded each time it is read.
import { asBuffer, sliceSource, type ByteSource } from '@/lib/base/byte-source';
import { readExactly, sliceExactly } from '@/lib/base/container';
import type { SchedulerEvents } from './event-kinds';
import type { Profile, StateRule } from './profile';
import type { Report } from './report';
import type { Companions, SymbolFile, TextFile } from './symbol-file';

interface ProfileOfVersion1 extends Omit<Profile, 'stateRule'> {
  stateRule: StateRule | 'linuxki';
  scheduler?: ({ length: number } & SchedulerEvents['columns']) | null;
}

/** Changes it in place, since a copy would read every section. */
export function upgradeReport(stored: unknown): Report {
  const report = stored as Omit<Report, 'profile'> & { profile: ProfileOfVersion1 };
  const { profile } = report;
  profile.collector = profile.stateRule === 'linuxki' ? 'linuxki' : null;
  if (profile.stateRule === 'linuxki') profile.stateRule = 'logged';
  profile.tables = {};
  profile.resources = [];
  profile.devices = [];
  if (profile.scheduler) {
    const { length, ...columns } = profile.scheduler;
    profile.tables.scheduler = { length, columns, texts: {} };
  }
  delete profile.scheduler;
  delete report.queryIndex;
  return report as Report;
}

type PackedFile<File> = Omit<File, 'source'> & { at: [offset: number, bytes: number] };

/** One capture's files: an 8-byte magic, the length of a JSON index, the index, and the contents. Null for any other blob. */
export function companionsOfVersion1(pack: ByteSource): Companions | null {
  const preamble = asBuffer(pack.read(0, 12));
  if (preamble.toString('latin1', 0, 8) !== 'TICKPAK1') return null;
  const index = readExactly(pack, preamble.length, readExactly(pack, 8, 4).readUInt32LE());
  const contents = sliceSource(pack, preamble.length + index.length, pack.size);
  const files: { symbolFiles: PackedFile<SymbolFile>[]; texts: PackedFile<TextFile>[] } = JSON.parse(index.toString());
  return {
    symbolFiles: files.symbolFiles.map(({ at, ...file }) => ({ ...file, source: sliceExactly(contents, ...at) })),
    texts: files.texts.map(({ at, path }) => ({ path, source: sliceExactly(contents, ...at) })),
  };
}
