import { LRUCache } from 'lru-cache';
import { stat } from 'node:fs/promises';
import { withLocalBlobs } from '@/lib/store/blobs';
import { numberSetting } from '@/lib/store/settings';
import type { Store } from '@/lib/store/store';
import type { RedactionPolicy } from '@/lib/team/redactions';
import { QueryPool } from './query-pool';
import type { Answer, Question } from './query-tasks';

export interface StoredSubject {
  blob: string;
  redactions?: RedactionPolicy;
}

const LARGE_BYTES = 32 * 2 ** 20;

/** What a report's page asks for first. */
const FIRST_VIEWS = ['about', 'overview', 'timeline', 'findings', 'flame'];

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
  private readonly answers = new LRUCache<string, Answer>({
    maxSize: 64 * 2 ** 20,
    maxEntrySize: 16 * 2 ** 20,
    sizeCalculation: (answer, key) => answer.body.length + key.length + 1024,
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

  /** Loads a large report and works out its first views, before its page asks. */
  warm(reportId: string): void {
    const load = async (): Promise<void> => {
      const blob = (await this.store.db.report.findUnique({ where: { id: reportId } }))?.namedBlob;
      if (!blob || !(await withLocalBlobs(this.store.blobs, async (pathOf) => isLarge(await pathOf(blob))))) return;
      for (const name of FIRST_VIEWS) await this.ask({ kind: 'view', name, query: '' }, [{ blob }]);
    };
    // Whatever goes wrong here goes wrong again, and is reported, when the page asks.
    load().catch(() => {});
  }

  stop(): void {
    this.pool.stop();
  }

  private begin(key: string, question: Question, stored: StoredSubject[]): InHand {
    const abandon = new AbortController();
    const answer = withLocalBlobs(this.store.blobs, async (pathOf) => {
      const subjects = await Promise.all(
        stored.map(async ({ blob, redactions }) => ({ path: await pathOf(blob), redactions })),
      );
      const query = { question, subjects, isLarge: await isLarge(subjects[0].path), signal: abandon.signal };
      const result = await this.pool.run(query);
      if (result) this.answers.set(key, result);
      return result;
    }).finally(() => this.inHand.get(key) === work && this.inHand.delete(key));
    const work: InHand = { answer, askers: 0, abandon };
    this.inHand.set(key, work);
    return work;
  }
}

async function isLarge(path: string): Promise<boolean> {
  return (await stat(path)).size > LARGE_BYTES;
}
