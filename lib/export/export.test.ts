import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import Papa from 'papaparse';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import Markdown from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { afterAll, describe, expect, test } from 'vitest';
import { summarise } from '@/lib/views/overview/summary';
import { query, reportOf } from '@/tests/support/diagram';
import { loadReport, mixedArchive, wholeBody } from '@/tests/support/reports';
import { corpus, hasCorpus } from '@/tests/support/shared';
import { hasTools } from '@/tests/support/tools';
import { EXPORT_FORMATS, exportReport } from './export';

const report = reportOf(`
  30 USER pid=7 comm=db cpu=0: main > work~
  10 USER pid=7 cpu=0: main > /lib/c.so\`?no-symbols
   4 SYS pid=7 cpu=1: main > /lib/c.so\`?no-symbols | read
   1 SYS pid=7 cpu=1: | ?not-in-kallsyms
   5 IDLE cpu=1: | idle`);

const bytesOf = async (format: string, text = '', of = report) =>
  wholeBody(await exportReport(of, format, query(text)));
const textOf = async (format: string, text = '', of = report) => (await bytesOf(format, text, of)).toString();

describe('json', () => {
  test('follows the documented shape', async () => {
    const json = JSON.parse(await textOf('json'));
    expect(json).toMatchObject({
      schemaVersion: 1,
      samples: 50,
      states: { USER: 40, SYS: 5, INTR: 0, IDLE: 5 },
      warnings: [],
    });
    expect(json.cpus[1]).toEqual({ cpu: 1, USER: 0, SYS: 5, INTR: 0, IDLE: 5 });
    expect(json.functions).toEqual([
      { state: 'USER', space: 'user', object: '/bin/app', name: 'work', self: 30, total: 30, unverified: true },
      { state: 'USER', space: 'user', object: null, name: 'UNKNOWN', self: 10, total: 10 },
      { state: 'SYS', space: 'kernel', object: 'vmlinux', name: 'read', self: 4, total: 4 },
      { state: 'SYS', space: 'kernel', object: null, name: 'UNKNOWN', self: 1, total: 1 },
      { state: 'USER', space: 'user', object: '/bin/app', name: 'main', self: 0, total: 40 },
      { state: 'SYS', space: 'user', object: '/bin/app', name: 'main', self: 0, total: 4 },
      { state: 'SYS', space: 'user', object: null, name: 'UNKNOWN', self: 0, total: 4 },
    ]);
    expect(json.unknown).toMatchObject([
      { state: 'USER', reason: 'no-symbols', object: '/lib/c.so', samples: 10, remedy: 'Remedy for no-symbols.' },
      { state: 'SYS', reason: 'not-in-kallsyms', object: null, samples: 1 },
    ]);
    expect(json.threads[0]).toMatchObject({ pid: 7, tid: 7, name: 'db', samples: 45, runSeconds: null });
  });

  test('has weights beside counts, and inlined calls count for their function', async () => {
    const { functions } = JSON.parse(await textOf('json', '', reportOf('3 USER weight=50: f + inlined')));
    expect(functions).toMatchObject([{ name: 'f', self: 3, total: 3, selfWeight: 150, totalWeight: 150 }]);
  });
});

test('text has a row for each UNKNOWN however small, and its remedy', async () => {
  const text = await textOf('text', 'limit=1');
  expect(text).toMatch(/Count +USER% +SYS% +INTR% +IDLE%\n +50 +80.00% +10.00% +0.00% +10.00%/);
  expect(text).toMatch(/10 +20.00% +USER +UNKNOWN\n +1 +2.00% +SYS +UNKNOWN\n +and 1 more function/);
  expect(text).toMatch(/SYS not-in-kallsyms: 1 sample .*\n +Remedy: Remedy for not-in-kallsyms/);
});

test('folded keeps idle samples unless they are switched off, and takes the flame graph’s options', async () => {
  expect((await textOf('folded')).split('\n')).toEqual([
    'db;[USER];main [in /bin/app];work [unverified] 30',
    'db;[USER];main [in /bin/app];UNKNOWN [no-symbols] [in /lib/c.so] 10',
    'db;[SYS];main [in /bin/app];UNKNOWN [no-symbols] [in /lib/c.so];read [in vmlinux]_[k] 4',
    'db;[SYS];UNKNOWN [not-in-kallsyms]_[k] 1',
    'idle;[IDLE];idle [in vmlinux]_[k] 5',
    '',
  ]);
  expect(await textOf('folded', 'idle=0')).not.toContain('IDLE');
  expect(await textOf('folded', 'focus=kernel|vmlinux|read')).toBe('db;[SYS];read [in vmlinux]_[k] 4\n');
});

test('folded has weights only where they differ', async () => {
  expect(await textOf('folded', '', reportOf('3 USER weight=50: f'))).toMatch(/ 3\n$/);
  expect(await textOf('folded', '', reportOf('3 USER weight=50: f\n1 USER weight=7: f'))).toMatch(/ 157\n$/);
});

describe.each(EXPORT_FORMATS.filter((format) => !['pprof', 'trace-event'].includes(format)))('%s', (format) => {
  test('follows the filter, and marks unverified names', async () => {
    expect(await textOf(format)).toMatch(format === 'csv' ? /work,.*,true/ : /work.*unverified/);
    const filtered = await textOf(format, 'state=SYS');
    expect([filtered.includes('work'), filtered.includes('read')]).toEqual([false, true]);
  });

  test('has no NaN or undefined when nothing is selected', async () => {
    expect((await textOf(format, 'pid=1')) + (await textOf(format, '', reportOf('')))).not.toMatch(/NaN|undefined/);
  });
});

describe.skipIf(!hasCorpus)('a GPU run', () => {
  test('has kernels in its tables and summary, and no stacks to write', async () => {
    const run = await loadReport(corpus('public/gpu/rocprofv3'));
    const [{ name }] = JSON.parse(await textOf('json', '', run)).gpu.kernels;
    for (const format of ['text', 'csv', 'markdown'])
      expect(await textOf(format, '', run)).toContain(name.slice(0, 12));
    expect(summarise(run).functions[0].name).toBe(name);
    await expect(textOf('folded', '', run)).rejects.toThrow(/no stacks/);
  });
});

test('refuses an unknown format', async () => {
  await expect(textOf('constructor')).rejects.toThrow(/format must be one of text, json/);
});

test.each(['folded', 'speedscope', 'pprof'])(
  'a large %s export comes in pieces that read back whole',
  async (format) => {
    const lines = Array.from(
      { length: 40_000 },
      (_, at) => `main;é${at % 200};leaf${Math.floor(at / 200)} ${at + 1}\n`,
    );
    const large = await loadReport({ name: 'large.folded', bytes: lines.join('') });
    const pieces = await ((await exportReport(large, format, query())).body as Readable).toArray();
    expect(pieces.length).toBeGreaterThan(1);
    const again = await loadReport({ name: 'again', bytes: Buffer.concat(pieces) });
    const functionsOf = async (of: typeof large) => JSON.parse(await textOf('json', '', of)).functions;
    expect(await functionsOf(again)).toEqual(await functionsOf(large));
  },
);

describe('users’ text stays text', () => {
  const NAMES = [
    '<script>alert(1)</script>',
    '=cmd()',
    '@SUM(1)',
    ' +1',
    'a|b`c\\|',
    '[x](http://x.test) **b**',
    'a,"b";c',
  ];
  const { profile, names } = reportOf(NAMES.map((_, at) => `100 USER: f${at}`).join('\n') + '\n100 USER: escapes');
  const hostile = { profile, names };
  hostile.names.functions.forEach((func, at) => (func.name = NAMES[at] ?? '\x1b[2J\x9b\u202e\n\0'));
  hostile.profile.host.hostname = '<img src=x> # *host* ![a](b)';
  hostile.profile.processes[0].name = '\x1b]0;title\x07';
  hostile.profile.warnings.push('\x1b[31m<b>red</b>\n# heading');

  test.each(['text', 'json', 'csv', 'folded', 'speedscope', 'svg', 'markdown'])(
    'no control character in %s',
    async (format) => {
      expect((await textOf(format, '', hostile)).replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
    },
  );

  test('in CSV', async () => {
    const { data } = Papa.parse<any>(await textOf('csv', '', hostile), { header: true, skipEmptyLines: true });
    const expected = NAMES.map((name) => (/^ ?[=@+]/.test(name) ? `'${name}` : name));
    expect(data.map(({ name }) => name)).toEqual(expect.arrayContaining(expected));
  });

  test('in SVG', async () => {
    const svg = await textOf('svg', 'search=<script>', hostile);
    expect(svg).toContain('&lt;script&gt;alert(1)&lt;/script&gt;');
    const elements = new Set(Array.from(svg.matchAll(/<(\w+)/g), ([, name]) => name));
    expect([...elements].sort()).toEqual(['defs', 'g', 'pattern', 'rect', 'svg', 'text', 'title']);
  });

  test('in Markdown', async () => {
    const children = await textOf('markdown', '', hostile);
    const html = renderToStaticMarkup(createElement(Markdown, { remarkPlugins: [remarkGfm], children }));
    expect(html).not.toMatch(/<(a|img|em|strong|h1)[ >]/);
    expect(children.replace(/`.*`/g, '')).not.toMatch(/(?<!\\)</);
    expect(html).toContain('<td><code>&lt;script&gt;alert(1)&lt;/script&gt;</code></td><td><code>/bin/app</code></td>');
    expect(html).toMatch(/<td><code>a\|b`c\\+\|<\/code><\/td><td><code>\/bin\/app/);
  });
});

describe.skipIf(!hasTools('go'))('go tool pprof', () => {
  const folder = mkdtempSync(join(tmpdir(), 'tickscope-pprof-'));
  afterAll(() => rmSync(folder, { recursive: true }));

  async function pprof(of: typeof report, ...flags: string[]) {
    writeFileSync(join(folder, 'profile.pb.gz'), await bytesOf('pprof', '', of));
    const command = ['tool', 'pprof', '-nodefraction=0', ...flags, 'profile.pb.gz'];
    return execFileSync('go', command, {
      cwd: folder,
      env: { ...process.env, CGO_ENABLED: '0' },
      encoding: 'utf8',
      stdio: 'pipe',
    });
  }

  test('gives the totals of the JSON report', async () => {
    const mixed = await loadReport(mixedArchive);
    const json = JSON.parse(await textOf('json', '', mixed));
    expect(await pprof(mixed, '-top')).toContain(`of ${json.samples} total`);
    const top = await pprof(mixed, '-top', '-tagfocus=state=SYS');
    const rows = Array.from(top.matchAll(/^ +(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*)$/gm), ([, ...cells]) =>
      cells.join(' '),
    );
    const kernel = json.functions.filter(({ state, object }) => state === 'SYS' && object === 'vmlinux');
    expect(kernel.length).toBeGreaterThan(100);
    expect(rows).toEqual(expect.arrayContaining(kernel.map(({ self, total, name }) => `${self} ${total} ${name}`)));
  });

  test('shows weights, and marks unverified names', async () => {
    const top = await pprof(reportOf('3 USER weight=50: f~\n1 USER weight=7: /lib/c.so`?no-symbols'), '-top');
    expect(top).toMatch(/ 150\S* .* f \[unverified\]\n.* UNKNOWN \[no-symbols\] c.so/);
  });
});
