// How long a large function of a large binary takes to open, against objdump's time for the same instructions and lines.
// Usage: tsx bench/annotate.ts [--browser]   It needs gcc, lld and perf, and `npm run build`.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatBytes, formatCount } from '@/lib/base/format';
import { functionKey } from '@/lib/query/keys';
import { withSignedInPage } from '@/tests/browser/support/session';
import { startServer, temporaryFolder, type TestServer } from '@/tests/support/server';

const BINARY_BYTES = 300e6;
const FUNCTIONS_IN_UNIT = 100;
const STEPS = 420;
/** Small functions that lead the table, so that `large` is not among those that are read ahead. */
const HOTTER = 3;
const BUDGET_MS = 500;
/** Between one page and the next. Without it, a new server’s workers would still be starting. */
const READING_MS = 1000;
const ROUNDS = 5;

const folder = temporaryFolder();
const path = (name: string): string => join(folder, name);
const run = (command: string): string =>
  execFileSync('sh', ['-ec', command], {
    cwd: folder,
    env: { ...process.env, HOME: folder },
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    stdio: 'pipe',
  });
const repeat = (count: number, text: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => text(index)).join('\n');

/** One unit is linked many times over, which gives the symbols and units of a large program without its build time. */
function buildBinary(): number {
  const shared = `extern volatile unsigned long sink;
static inline __attribute__((always_inline)) unsigned long mix(unsigned long k) {
  return (k ^ (k >> 7)) * 0x9e3779b97f4a7c15ul + sink;
}\n`;
  const small = (name: string, seed: number): string =>
    `static __attribute__((used, noinline)) unsigned long ${name}(unsigned long k) { return mix(mix(mix(k + ${seed}))); }`;
  writeFileSync(path('filler.c'), shared + repeat(FUNCTIONS_IN_UNIT, (index) => small(`filler_${index}`, index)));
  writeFileSync(
    path('large.c'),
    `${shared}volatile unsigned long sink;\n${repeat(STEPS, (index) => small(`helper_${index}`, index))}
__attribute__((noinline)) unsigned long large(unsigned long k) {
${repeat(STEPS, (index) => `  k = mix(k + ${index});\n  if (k % 64 == ${index % 64}) k = helper_${index}(k);`)}
  return k;
}
${repeat(HOTTER, (index) => `__attribute__((noinline)) void hotter_${index}(void) { for (long k = 0; k < 1e9; k++) sink = mix(k); }`)}
int main(void) {
  for (long round = 0; round < 500000; round++) sink = large(round);
  ${repeat(HOTTER, (index) => `hotter_${index}();`)}
}\n`,
  );
  const link = (units: number): number => {
    writeFileSync(
      path('units'),
      repeat(units, (index) => (index === units >> 1 ? 'large.o' : 'filler.o')),
    );
    run('gcc -fuse-ld=lld -Wl,--build-id -Wl,@units -o program');
    return statSync(path('program')).size;
  };
  run('gcc -O1 -g -c filler.c large.c');
  const units = Math.ceil(BINARY_BYTES / ((link(201) - link(101)) / 100));
  link(units);
  return units;
}

async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function median(measure: () => Promise<number>): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await measure());
  return times.sort((a, b) => a - b)[ROUNDS >> 1];
}

async function prepare(server: TestServer): Promise<string> {
  const id = await server.upload(path('perf.data'));
  await server.json(`/api/v1/reports/${id}/symbols?name=program`, { body: readFileSync(path('program')) });
  await server.json(`/api/v1/reports/${id}/source?name=large.c`, { body: readFileSync(path('large.c')) });
  return id;
}

try {
  const units = buildBinary();
  run('perf record -N -e cpu-clock:u -o perf.data ./program');
  const query = new URLSearchParams({ function: functionKey('user', path('program'), 'large') });
  const [start, size] = run('nm -S program | grep " large$"')
    .split(' ', 2)
    .map((hex) => parseInt(hex, 16));
  const objdumpMs = await timed(() =>
    run(`objdump -dl --start-address=${start} --stop-address=${start + size} program`),
  );
  const tell = (what: string, ms: number): void => {
    console.log(
      `${what}: ${ms.toFixed(0)} ms, ${(ms / objdumpMs).toFixed(2)} times objdump -dl; the target is ${BUDGET_MS} ms`,
    );
  };

  const data = path('data');
  let server = await startServer({ data });
  const id = await prepare(server).finally(() => server.stop());
  let instructions = 0;
  const open = async (filter = ''): Promise<void> => {
    const view = (name: string) => server.json(`/api/v1/reports/${id}/views/${name}?${query}${filter}`);
    // In the page's order: it needs the function's lines to choose a file.
    const [source, code] = await Promise.all([view('function').then(() => view('source')), view('disassembly')]);
    if (!source.text.lines) throw new Error(source.text.missing);
    instructions = code.copies[0].instructions.length;
  };
  const later: number[] = [];
  const openFirst = async (isFromTable: boolean): Promise<number> => {
    server = await startServer({ data });
    try {
      const { rows } = await server.json(`/api/v1/reports/${id}/views/functions`);
      if (rows.findIndex(({ name }: { name: string }) => name === 'large') < HOTTER)
        throw new Error('large is too hot.');
      const ahead = isFromTable && server.json(`/api/v1/reports/${id}/views/codeAhead`);
      await sleep(READING_MS);
      const ms = await timed(open);
      later.push(await timed(() => open('&from=0.1')));
      await ahead;
      return ms;
    } finally {
      await server.stop();
    }
  };
  const [fromTableMs, coldMs] = [await median(() => openFirst(true)), await median(() => openFirst(false))];
  const symbols = formatCount(units * FUNCTIONS_IN_UNIT);
  console.log(
    `${formatCount(instructions)} instructions, in ${formatBytes(statSync(path('program')).size)} with ${symbols} functions. objdump -dl: ${objdumpMs.toFixed(0)} ms`,
  );
  tell('The page’s three answers, a second after the table of functions was opened', fromTableMs);
  tell('The same by a link, on a server that has not read the binary', coldMs);
  tell('The same under another filter', await median(async () => later.pop()!));

  if (process.argv.includes('--browser')) {
    await withSignedInPage({ viewport: { width: 1440, height: 900 } }, async (page, own) => {
      await page.goto(`/reports/${await prepare(own)}/functions`);
      const link = page.getByRole('link', { name: 'large', exact: true });
      await link.waitFor();
      await sleep(READING_MS);
      const shown = (label: string): Promise<unknown> =>
        page.waitForFunction((name) => document.querySelector(`[aria-label="${name}"] [role=row]`)?.textContent, label);
      const ms = await timed(() =>
        link
          .dispatchEvent('click')
          .then(() => shown('Instructions'))
          .then(() => shown('Lines of large.c')),
      );
      tell('From the click to rows in both panes, in Chromium, the first time', ms);
    });
  }
} finally {
  rmSync(folder, { recursive: true });
}
