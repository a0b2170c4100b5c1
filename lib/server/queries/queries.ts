import { randomUUID } from 'node:crypto';
import { rm, stat, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { LRUCache } from 'lru-cache';
import { FIRST_VIEWS, RELEASE, type FirstViews } from '@/lib/jobs/first-views';
import { withLocalBlobs } from '@/lib/store/blobs';
import { numberSetting } from '@/lib/store/settings';
import type { Store } from '@/lib/store/store';
import type { StoredSymbolFile } from '@/lib/symbol-store/report-files';
import { showsWholeReport, type RedactionPolicy } from '@/lib/team/redactions';
import { HttpError } from '../problem';
import { QueryPool } from './query-pool';
import type { Answer, Question } from './query-tasks';

export interface StoredSubject {
  blob: string;
  /** Holds the report's tables of events, where `blob` does not. */
  eventsBlob?: string | null;
  firstViewsBlob?: string | null;
  companionsAt?: number | null;
  redactions?: RedactionPolicy;
  /** For a view that uses symbol files. */
  symbols?: { companionsBlob: string; files: StoredSymbolFile[] };
}

const LARGE_BYTES = 32 * 2 ** 20;

/** One question that is being answered, or whose answer is being read, for however many have asked it. */
interface InHand {
  answer: Promise<Answer | null>;
  askers: number;
  abandon: AbortController;
}

/** Answers questions about stored reports. Blobs never change, so neither does an answer. */
export class Queries {
  private readonly pool: QueryPool;
  private readonly inHand = new Map<string, InHand>();
  /** Of the large answers that wait in files for their readers. */
  private bytesOnDisk = 0;
  private readonly warming = new Set<string>();
  private readonly answers = new LRUCache<string, Answer>({
    maxSize: 64 * 2 ** 20,
    sizeCalculation: (answer, key) => answer.body.length + key.length + 1024,
  });

  private readonly firstViews = new LRUCache<string, FirstViews>({
    max: 8,
    ignoreFetchAbort: true,
    fetchMethod: async (blob) => (await json(await this.store.blobs.read(blob))) as FirstViews,
  });

  constructor(private readonly store: Store) {
    this.pool = new QueryPool(numberSetting('queryWorkers').value, store.scratch);
  }

  /** Abort `done` when the answer has been read or is no longer wanted. The last to do so ends the work, and its file. */
  async ask(question: Question, subjects: StoredSubject[], done: AbortSignal): Promise<Answer | null> {
    done.throwIfAborted();
    const key = JSON.stringify([question, subjects]);
    const known = this.answers.get(key);
    if (known) return known;
    const work = this.inHand.get(key) ?? this.begin(key, question, subjects);
    work.askers++;
    done.addEventListener('abort', () => --work.askers === 0 && work.abandon.abort(done.reason));
    return work.answer;
  }

  stop(): void {
    this.pool.stop();
  }

  private begin(key: string, question: Question, subjects: StoredSubject[]): InHand {
    const abandon = new AbortController();
    const find = async (): Promise<Answer | null> => {
      const stored = await this.storedAnswer(question, subjects[0]);
      if (stored) return stored;
      const answer = await this.run(question, subjects, abandon.signal);
      if (answer?.body instanceof Uint8Array) this.answers.set(key, answer);
      return answer;
    };
    const work: InHand = { answer: find(), askers: 0, abandon };
    const forget = (): boolean => this.inHand.get(key) === work && this.inHand.delete(key);
    work.answer.catch(forget);
    abandon.signal.addEventListener('abort', forget);
    this.inHand.set(key, work);
    return work;
  }

  private async storedAnswer(question: Question, subject: StoredSubject): Promise<Answer | null> {
    const { firstViewsBlob, redactions } = subject;
    if (redactions && !showsWholeReport(redactions)) return null;
    if (!firstViewsBlob || question.kind !== 'view' || question.query) return null;
    const name = FIRST_VIEWS.find((first) => first === question.name);
    if (!name) return null;
    const { release, answers } = await this.firstViews.forceFetch(firstViewsBlob);
    if (release !== RELEASE || !answers[name]) return null;
    this.warm(subject);
    return { body: Buffer.from(answers[name]), contentType: 'application/json' };
  }

  /** Has a worker load and index a large report, so that it is there by the time of the first filter. */
  warm({ blob, eventsBlob }: StoredSubject): void {
    if (this.warming.has(blob)) return;
    this.warming.add(blob);
    this.run({ kind: 'warm', query: '' }, [{ blob, eventsBlob }], new AbortController().signal)
      // Whatever goes wrong here goes wrong again, and is reported, when someone asks.
      .catch(() => {})
      .finally(() => this.warming.delete(blob));
  }

  private async run(question: Question, stored: StoredSubject[], signal: AbortSignal): Promise<Answer | null> {
    const answerPath = join(this.store.scratch, `answer-${randomUUID()}`);
    try {
      const answer = await withLocalBlobs(this.store.blobs, async (pathOf) => {
        const subjects = await Promise.all(
          stored.map(async ({ blob, eventsBlob, companionsAt, redactions, symbols }) => ({
            path: await pathOf(blob),
            eventsPath: eventsBlob ? await pathOf(eventsBlob) : undefined,
            companionsAt,
            redactions,
            symbols: symbols && {
              companionsPath: await pathOf(symbols.companionsBlob),
              companionsAt: companionsAt ?? 0,
              extraFiles: await Promise.all(
                symbols.files.map(async (file) => ({ ...file, path: await pathOf(file.blob) })),
              ),
            },
          })),
        );
        const isLarge = (await stat(subjects[0].eventsPath ?? subjects[0].path)).size > LARGE_BYTES;
        return this.pool.run({ question, subjects, answerPath, isLarge, signal });
      });
      if (answer && 'path' in answer.body) await this.keepFile(answerPath, answer.body.length, signal);
      return answer;
    } catch (error) {
      await rm(answerPath, { force: true });
      throw error;
    }
  }

  /** Until `signal` aborts. Slow readers may take up half of the disk's free space, and leave the rest to uploads. */
  private async keepFile(path: string, bytes: number, signal: AbortSignal): Promise<void> {
    const { bavail, bsize } = await statfs(path);
    signal.throwIfAborted();
    if (this.bytesOnDisk > 0 && this.bytesOnDisk + bytes > bavail * bsize) {
      throw new HttpError(503, 'Too many large downloads are under way. Try again when they have ended.');
    }
    this.bytesOnDisk += bytes;
    signal.addEventListener('abort', () => {
      this.bytesOnDisk -= bytes;
      // What cannot be removed now goes with the scratch folder.
      rm(path).catch(() => {});
    });
  }
}
