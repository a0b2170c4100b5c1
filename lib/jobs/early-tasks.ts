// What runs inside the worker of an EarlyReading. That worker reads one upload, over many tasks.
import { createReadStream, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { fileSource, OpenFiles, withOpenFiles } from '@/lib/base/local-files';
import { needsSeeking, readUpload, type Upload } from '@/lib/reading/read-upload';
import { symbolNeeds } from '@/lib/symbol-store/facts';
import {
  nameCapture,
  writeCaptures,
  writeNamed,
  type NamedCapture,
  type NameInput,
  type Naming,
  type WrittenCapture,
} from './job-tasks';

interface Part {
  path: string;
  onRead(): void;
}

const parts = new PassThrough({ objectMode: true });
let reading: Promise<Upload> | undefined;
/** The first capture, named with its own files alone, until `name` takes or drops it. */
let namedAhead: NamedCapture | undefined;

async function* partChunks(): AsyncGenerator<Uint8Array> {
  for await (const { path, onRead } of parts as AsyncIterable<Part>) {
    yield* createReadStream(path, { highWaterMark: 2 ** 22 });
    onRead();
  }
}

async function readPart({ name, path }: { name: string; path: string }): Promise<void> {
  if (!reading && needsSeeking(fileSource(path))) {
    throw new Error('The format cannot be read before its end has come.');
  }
  reading ??= readUpload([{ name, chunks: partChunks() }], { keepTexts: true });
  // The reader may be done before the bytes are: an archive can be followed by padding.
  await Promise.race([new Promise<void>((onRead) => parts.write({ path, onRead } satisfies Part)), reading]);
}

async function finishReading({ folder }: { folder: string }): Promise<WrittenCapture[]> {
  parts.end();
  const upload = await reading!;
  // How much can be saved depends on where the chunks end, and the report must not depend on how the upload came.
  if (upload.isDamaged) throw new Error('The upload is damaged.');
  // In a folder of its own, so that a failure here leaves nothing in the way of the job's own reading.
  return writeCaptures(upload, mkdtempSync(join(folder, 'early-')), (first) => {
    // Its files stay open until the worker ends, which is with this upload.
    namedAhead = nameCapture(upload.captures[0].profile, new OpenFiles(), { ...first, extraFiles: [] });
    first.needs = symbolNeeds(namedAhead.report);
  });
}

/** The profile that was written is still in memory, and need not be read back. */
async function name(input: NameInput): Promise<Naming> {
  const raw = (await reading!).captures[input.companionsAt].profile;
  const named = namedAhead?.raw === raw && input.extraFiles.length === 0 ? namedAhead : undefined;
  namedAhead = undefined;
  return withOpenFiles((files) => writeNamed(named ?? nameCapture(raw, files, input), input));
}

export const earlyTasks = { readPart, finishReading, name };
export type EarlyTasks = typeof earlyTasks;
