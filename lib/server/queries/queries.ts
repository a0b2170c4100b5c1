import { LRUCache } from 'lru-cache';
import { stat } from 'node:fs/promises';
import { json } from 'node:stream/consumers';
import { FIRST_VIEWS, RELEASE, type FirstViews } from '@/lib/pipeline/first-views';
import { withLocalBlobs } from '@/lib/store/blobs';
import { numberSetting } from '@/lib/store/settings';
import type { Store } from '@/lib/store/store';
import type { RedactionPolicy } from '@/lib/team/redactions';
import { QueryPool } from './query-pool';
import type { Answer, Question } from './query-tasks';

export interface StoredSubject {
  blob: string;
  firstViewsBlob?: string | null;
  redactions?: RedactionPolicy;
}

const LARGE_BYTES = 32 * 2 ** 20;

/** One question that is being answered, for however many have asked it. */
interface InHand {
  answer: Promise<Answer | null>;
  askers: number;
  abandon: AbortController;
}

/** Answers questions about stored reports. Blobs never change, so neither does an answer. */
export class Queries {
  private readonly pool: QueryPool;
  private readonly inHand = new Map<string, InHand>();
  private readonly warming = new Set<string>();
  private readonly answers = new LRUCache<string, Answer>({
    maxSize: 64 * 2 ** 20,
    maxEntrySize: 16 * 2 ** 20,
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

  /** The work is dropped once every asker's `signal` has aborted. */
  async ask(question: Question, subjects: StoredSubject[], signal?: AbortSignal): Promise<Answer | null> {
    signal?.throwIfAborted();
    const key = JSON.stringify([question, subjects]);
    const known = this.answers.get(key);
    if (known) return known;
    const shared = this.inHand.get(key);
    const work = shared && !shared.abandon.signal.aborted ? shared : this.begin(key, question, subjects);
    work.askers++;
    const leave = (): void => void (--work.askers === 0 && work.abandon.abort(signal?.reason));
    signal?.addEventListener('abort', leave);
    try {
      return await work.answer;
    } finally {
      signal?.removeEventListener('abort', leave);
    }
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
      if (answer) this.answers.set(key, answer);
      return answer;
    };
    const answer = find().finally(() => this.inHand.get(key) === work && this.inHand.delete(key));
    const work: InHand = { answer, askers: 0, abandon };
    this.inHand.set(key, work);
    return work;
  }

  private async storedAnswer(question: Question, subject: StoredSubject): Promise<Answer | null> {
    const { blob, firstViewsBlob, redactions } = subject;
    if (!firstViewsBlob || redactions?.hidden.length || question.kind !== 'view' || question.query) return null;
    const name = FIRST_VIEWS.find((first) => first === question.name);
    if (!name) return null;
    const { release, answers } = await this.firstViews.forceFetch(firstViewsBlob);
    if (release !== RELEASE || !answers[name]) return null;
    this.warm(blob);
    return { body: Buffer.from(answers[name]), contentType: 'application/json' };
  }

  /** Has a worker load and index a large report, so that it is there by the time of the first filter. */
  warm(blob: string): void {
    if (this.warming.has(blob)) return;
    this.warming.add(blob);
    this.run({ kind: 'warm', query: '' }, [{ blob }], new AbortController().signal)
      // Whatever goes wrong here goes wrong again, and is reported, when someone asks.
      .catch(() => {})
      .finally(() => this.warming.delete(blob));
  }

  private run(question: Question, stored: StoredSubject[], signal: AbortSignal): Promise<Answer | null> {
    return withLocalBlobs(this.store.blobs, async (pathOf) => {
      const subjects = await Promise.all(
        stored.map(async ({ blob, redactions }) => ({ path: await pathOf(blob), redactions })),
      );
      const isLarge = (await stat(subjects[0].path)).size > LARGE_BYTES;
      return this.pool.run({ question, subjects, isLarge, signal });
    });
  }
}
