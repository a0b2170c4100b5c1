// The stored form of a profile or report: the model itself, in a container.
import type { ByteSource } from '@/lib/base/byte-source';
import { Contents, readContainer, Section, writeContainer } from '@/lib/base/container';
import { mapTables } from './event-kinds';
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
  return writeContainer(FORMAT_VERSION, { profile: withSections(profile) });
}

export function encodeReport({ profile, names, queryIndex }: Report): Iterable<Uint8Array> {
  return writeContainer(FORMAT_VERSION, { profile: withSections(profile), names, queryIndex });
}

/** `source` must stay readable for as long as the result is in use: sections are read on first use. */
export function decodeReport(source: ByteSource): Report {
  const { version, value } = readContainer(source, FORMAT_VERSION);
  return version === 1 ? upgradeReport(value) : (value as Report);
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
  return companionsOfVersion1(source) ?? (readContainer(source, FORMAT_VERSION).value as Companions[])[capture];
}
