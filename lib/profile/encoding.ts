// The stored form of a profile or report: the model itself, in a container.
import type { ByteSource } from '@/lib/base/byte-source';
import type { Column } from '@/lib/base/columns';
import { Contents, defineLazy, readContainer, Section, writeContainer } from '@/lib/base/container';
import { mapTables, type EventTables } from './event-kinds';
import type { EventTable } from './event-table';
import type { Profile } from './profile';
import type { Report } from './report';
import type { Companions } from './symbol-file';
import { companionsOfVersion1, upgradeReport } from './upgrade';

export const FORMAT_VERSION = 2;

/** The large parts that most queries never touch become sections. */
function withSections(profile: Profile): object {
  return {
    ...profile,
    addressSpaces: new Section(profile.addressSpaces),
    labels: new Section(profile.labels),
    savedStacks: new Section(profile.savedStacks),
    tables: mapTables(profile.tables, ({ length, columns, texts, registers }) => ({
      length,
      columns: new Section(columns),
      texts: new Section(texts),
      registers: registers && new Section(registers),
    })),
    resources: new Section(profile.resources),
  };
}

export function encodeProfile(profile: Profile): Iterable<Uint8Array> {
  // A report that shares the profile's tables has its own form of these.
  const [events, frames, stacks] = [profile.events, profile.frames, profile.stacks].map((part) => new Section(part));
  return writeContainer(FORMAT_VERSION, { profile: { ...withSections(profile), events, frames, stacks } });
}

/** What a report stores of a table that it shares: the columns that naming changed. */
type OwnColumns = Pick<EventTable, 'length'> & { ownColumns: Partial<EventTable['columns']> };

function ownColumnsOf({ length, columns }: EventTable, recorded: EventTable): object {
  const unchanged = new Set<Column>(Object.values(recorded.columns));
  const changed = Object.entries(columns).filter(([, column]) => !unchanged.has(column));
  return { length, ownColumns: new Section(Object.fromEntries(changed)) };
}

/**
 * Events are most of a trace, and naming changes only their stacks. With the `recorded` profile that the report was made
 * from, the rest is left out, and the report can be read only together with that profile's stored form.
 */
export function encodeReport({ profile, names, queryIndex }: Report, recorded?: Profile): Iterable<Uint8Array> {
  const tables = recorded && mapTables(profile.tables, (table, _, name) => ownColumnsOf(table, recorded.tables[name]!));
  return writeContainer(FORMAT_VERSION, {
    profile: { ...withSections(profile), ...(tables && { tables }) },
    names,
    queryIndex,
  });
}

function sharedTable(stored: OwnColumns, recorded: EventTable): EventTable {
  const table = { length: stored.length } as EventTable;
  defineLazy(table, 'columns', () => ({ ...recorded.columns, ...stored.ownColumns }));
  defineLazy(table, 'texts', () => recorded.texts);
  defineLazy(table, 'registers', () => recorded.registers);
  return table;
}

/**
 * `recordedSource` is the stored profile, for a report that shares its tables. Both must stay readable for as long as the
 * result is in use: sections are read on first use.
 */
export function decodeReport(source: ByteSource, recordedSource?: ByteSource): Report {
  const { version, value } = readContainer(source, FORMAT_VERSION);
  const report = version === 1 ? upgradeReport(value) : (value as Report);
  if (recordedSource) {
    const { tables } = decodeProfile(recordedSource);
    report.profile.tables = mapTables(report.profile.tables, (stored, _, name) =>
      sharedTable(stored as EventTable & OwnColumns, tables[name]!),
    ) as EventTables;
  }
  return report;
}

/** A stored profile is a stored report without names. */
export function decodeProfile(source: ByteSource): Profile {
  return decodeReport(source).profile;
}

/** All of an upload's captures' files in one blob, so that they cost one write, and one that several share is stored once. */
export function encodeCompanions(captures: Companions[]): Iterable<Uint8Array> {
  const sections = captures.map(
    ({ symbolFiles, texts }) =>
      new Section({
        symbolFiles: symbolFiles.map(({ kind, name, origin, source }) => ({
          kind,
          name,
          origin,
          source: new Contents(source),
        })),
        texts: texts.map(({ path, source }) => ({ path, source: new Contents(source) })),
      }),
  );
  return writeContainer(FORMAT_VERSION, sections);
}

export function decodeCompanions(source: ByteSource, capture: number): Companions {
  return companionsOfVersion1(source) ?? (readContainer(source, FORMAT_VERSION, capture).value as Companions);
}
