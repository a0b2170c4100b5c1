// How fast the inbox, the function search and "seen before" answer over HTTP, with many reports.
//   npx tsx bench/inbox.ts [--reports 10000] [--runs 9] [--data DIR]
// Reports are made up. The first 500 go through the product's own indexing, and the rest copy their functions in
// turn, which saves minutes. `--data` keeps them for the next run.
import { rmSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { formatCount } from '@/lib/base/format';
import { openStore, type Store } from '@/lib/store/store';
import { indexReport, type IndexedSummary } from '@/lib/team/report-index';
import { TRIAGE_STATUSES } from '@/lib/team/rules';
import { ensureOwner, OWNER_ID } from '@/lib/team/users';
import { startServer, temporaryFolder } from '@/tests/support/server';

const BAR_MS = 200;
const ORIGINALS = 500;
/** Each report has 500 functions: 200 of the kernel's, and 300 of one program's. */
const KERNEL = { functions: 4000, inReport: 200 };
const PROGRAMS = { count: 100, functions: 1500, inReport: 300 };
const WORDS = 'lock read write alloc free parse hash flush queue page sock task walk copy sync poll'.split(' ');

const idOf = (report: number): string => `report${String(report).padStart(10, '0')}`;
const wordsOf = (number: number): string => `${WORDS[number % 16]}_${WORDS[(number >> 4) % 16]}_${number}`;

/** The first tenth are in every report, as the hottest functions are. The rest differ from report to report. */
function pick(report: number, { functions, inReport }: typeof KERNEL): number[] {
  const common = inReport / 10;
  return Array.from({ length: inReport }, (_, at) =>
    at < common ? at : common + ((Math.floor(report / PROGRAMS.count) * 290 + report + at) % (functions - common)),
  );
}

function summaryOf(report: number): IndexedSummary {
  const program = report % PROGRAMS.count;
  const path = `/opt/service${program}/bin/server`;
  const shares = (rank: number): { selfShare: number; totalShare: number } => {
    const selfShare = (1 + ((report * (rank + 3)) % 11) / 10) / (20 * (rank + 1));
    return { selfShare, totalShare: 2 * selfShare };
  };
  const nameIn = (number: number): string => `service${program}::Worker<Batch>::${wordsOf(number)}(Request const&)`;
  return {
    host: `host${report % 400}`,
    samples: 100_000,
    states: { USER: 40_000, SYS: 20_000, INTR: 1000, IDLE: 39_000 },
    namedShare: (report % 97) / 96,
    findings: [{ id: 'spinlock-contention', severity: 'warning', title: 'CPUs spin on a contended lock' }],
    functions: [
      ...pick(report, KERNEL).map((number, rank) => ({ name: wordsOf(number), object: 'vmlinux', ...shares(rank) })),
      ...pick(report, PROGRAMS).map((number, rank) => ({ name: nameIn(number), object: path, ...shares(rank) })),
    ],
    objects: [path, 'vmlinux'].map((object) => ({ path: object, totalShare: 0.5 })),
  };
}

async function fill(store: Store, count: number): Promise<void> {
  const { db } = store;
  await ensureOwner(db);
  await db.$queryRaw`PRAGMA cache_size = -500000`;
  for (let first = await db.report.count(); first < count; first += 250) {
    process.stderr.write(`\rIndexing reports: ${formatCount(first)} of ${formatCount(count)}`);
    await db.$transaction(
      async (tx) => {
        for (let report = first; report < Math.min(count, first + 250); report++) {
          const id = idOf(report);
          const title = `ki_all.host${report % 400}.${report}.tgz`;
          const createdAt = new Date(Date.now() - (count - report) * 3_600_000);
          await tx.report.create({
            data: {
              ...{ id, title, createdAt, status: 'ready', triage: TRIAGE_STATUSES[report % 4] },
              deletedAt: report % 50 === 7 ? createdAt : null,
              assignee: report % 3 ? undefined : { connect: { id: OWNER_ID } },
              upload: { create: { id, name: title, completedAt: createdAt, readAt: createdAt } },
              labels: { create: { name: `team${report % 7}` } },
            },
          });
          const summary = summaryOf(report);
          await indexReport(store, tx, id, report < ORIGINALS ? summary : { ...summary, functions: [] });
          await tx.$executeRaw`
            INSERT INTO "ReportTerm" ("reportId", "termId", "share", "self")
            SELECT ${id}, "termId", "share", "self" FROM "ReportTerm" WHERE "reportId" = ${idOf(report % ORIGINALS)}
            ON CONFLICT DO NOTHING`;
        }
      },
      { timeout: 3_600_000 },
    );
  }
  console.error();
}

const { values } = parseArgs({
  options: {
    reports: { type: 'string', default: '10000' },
    runs: { type: 'string', default: '9' },
    data: { type: 'string' },
  },
});
const count = Number(values.reports);
const data = values.data ?? temporaryFolder();
// Whatever the environment says, the made-up reports go only into the embedded database in `data`.
for (const name of Object.keys(process.env)) if (/^(DATABASE_URL$|TICKSCOPE_S3_)/.test(name)) delete process.env[name];
const store = await openStore(data);
await fill(store, count);
const [terms, uses] = [await store.db.term.count(), await store.db.reportTerm.count()];
await store.close();
console.log(`${formatCount(count)} reports, ${formatCount(terms)} distinct names, ${formatCount(uses)} uses of them`);

const REQUESTS = {
  'inbox, first page': 'reports',
  'inbox, last page by title': `reports?sort=title&offset=${Math.max(0, Math.floor(count * 0.98) - 50)}`,
  'inbox, by assignee': 'reports?sort=assignee',
  'inbox, text search': 'reports?q=host1+lock',
  'inbox, all filters': 'reports?status=new,investigating&assignee=me&label=team3&q=ki_all&sort=namedShare',
  'search, a function in every report': `search?q=${wordsOf(0)}`,
  'search, a rare function': `search?q=service42+${wordsOf(200)}`,
  'search, one letter': 'search?q=e',
  'search, a module': 'search?q=service7&kind=module',
  'search, a finding': 'search?q=spinlock&kind=finding',
  'similar reports': `reports/${idOf(count - 1)}/similar`,
};

const server = await startServer({ data });
try {
  const table: Record<string, object> = {};
  for (const [name, path] of Object.entries(REQUESTS)) {
    const times: number[] = [];
    let rows = 0;
    for (let run = 0; run < Number(values.runs); run++) {
      const startedAt = performance.now();
      const answer = await server.json(`/api/v1/${path}`);
      times.push(performance.now() - startedAt);
      rows = (answer.reports ?? answer.sightings ?? answer.similar).length;
    }
    if (rows === 0) throw new Error(`${name} found nothing, so its time says nothing.`);
    const median = times.toSorted((a, b) => a - b)[times.length >> 1];
    table[name] = {
      rows,
      'first, ms': Math.round(times[0]),
      'median, ms': Math.round(median),
      [`within ${BAR_MS} ms`]: median <= BAR_MS,
    };
    if (median > BAR_MS) process.exitCode = 1;
  }
  console.table(table);
} finally {
  await server.stop();
  if (!values.data) rmSync(data, { recursive: true });
}
