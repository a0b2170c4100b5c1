import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { memorySource } from '@/lib/base/byte-source';
import { loadReport as load } from '@/lib/cli/load-report';
import { exportReport } from '@/lib/export/export';
import type { Report } from '@/lib/profile/report';
import { indexed } from '@/lib/query/indexed-report';
import { corpus, fixture } from './shared';

/** A path on disk, or a file's name and contents. */
export type TestInput = string | { name: string; bytes: Uint8Array | string };

export const inputOf = (input: TestInput) =>
  typeof input === 'string'
    ? { name: basename(input), path: input }
    : { name: input.name, source: memorySource(Buffer.from(input.bytes)) };

/** The named report of the first capture in the inputs. */
export async function loadReport(inputs: TestInput | TestInput[], symbols: TestInput[] = []) {
  return indexed((await load([inputs].flat().map(inputOf), { symbols: symbols.map(inputOf) })).report);
}

/** The archive in a folder of the corpus, such as `postgres`. */
export function corpusArchive(folder: string) {
  const path = corpus(`linuxki/${folder}`);
  return join(
    path,
    readdirSync(path).find((name) => /\.(tgz|tar\.xz)$/.test(name))!,
  );
}

/** A real capture that ships with the project, as the sample. */
export const mixedArchive = fixture('../../public/sample/ki_all.shop1.1225_0900.tgz');
/** The second sample: four clients wait for a server, whose threads hold a lock while they flush to a slow disk. */
export const slowOrdersArchive = fixture('../../public/sample/ki_all.pay1.0105_1000.tgz');

/** An export's body, whether it is text or a stream. */
export const wholeBody = ({ body }: { body: string | Readable }) => buffer(Readable.from(body));

export const exportedText = async (report: Report, format: string, query = '') =>
  String(await wholeBody(await exportReport(report, format, new URLSearchParams(query))));
