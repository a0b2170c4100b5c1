import { GEMM, SAXPY, workload } from '@/tests/support/gpu';
import { readdirSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { exportReport } from '@/lib/export/export';
import { EXPORT_FORMATS } from '@/lib/export/formats';
import { frameAddress } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { views } from '@/lib/views/views';
import { reportOf } from '@/tests/support/diagram';
import { corpusArchive, loadReport, mixedArchive, wholeBody, type TestInput } from '@/tests/support/reports';
import { corpus, fixture, hasCorpus } from '@/tests/support/shared';
import { Masker } from './masker';
import { redactReport } from './redact';
import { REDACTIONS, type Redaction } from './redactions';

const policy = (...hidden: Redaction[]) => ({ hidden, extras: ['events' as const], aliasKey: 'key' });
const asText = (value: unknown) =>
  JSON.stringify(value, (_key, held) =>
    ArrayBuffer.isView(held) ? null : typeof held === 'bigint' ? held.toString(16) : held,
  );

/** Those of a report's own strings that are too odd to turn up in Tickscope's prose. */
function secretsOf({ profile, names }: Report) {
  const kernelNames = names.functions.flatMap(({ name, space }) => (space === 'kernel' ? name : [])).join();
  const texts = [
    ...names.functions.flatMap(({ name, mangledName, space }) => (space === 'kernel' ? [] : [name, mangledName])),
    ...names.objects.flatMap(({ kind, path, buildId }) => [kind === 'module' ? null : path, buildId]),
    ...names.sourceFiles,
    ...(names.locks ?? []).map(({ name }) => name),
    ...profile.resources.flatMap((each) =>
      each.kind === 'lock'
        ? each.address!.toString(16)
        : each.kind === 'file' || each.kind === 'socket'
          ? Object.values(each)
          : [],
    ),
    ...profile.processes.map(({ commandLine }) => (commandLine?.startsWith('[') ? null : commandLine)),
    ...Array.from({ length: Math.min(500, profile.frames.length) }, (_, frame) =>
      frameAddress(profile.frames, frame).toString(16),
    ),
  ].filter(
    (text): text is string => !!text && text.length >= 8 && /[\d_/:(]/.test(text) && !kernelNames.includes(text),
  );
  // The gathering script has a /dev/null of its own, and bare digits turn up in any long fraction.
  return [
    ...new Set(texts.filter((text) => !/^(\/dev\/null|\d+)$/.test(text))),
    ...(profile.host.hostname ? [profile.host.hostname] : []),
  ];
}

async function everythingFrom(report: Report) {
  const query = new URLSearchParams({ frame: '0', function: 'user||UNKNOWN' });
  const viewed = Object.values(views).map(async (view) => asText(await view.answer(report, query)));
  const exported = EXPORT_FORMATS.map(async (format) => {
    const filter = new URLSearchParams(format === 'trace-event' ? 'to=1' : '');
    const body = await wholeBody(await exportReport(report, format, filter));
    return (format === 'pprof' ? gunzipSync(body) : body).toString();
  });
  // Not every view and format suits every report, but the refusal is seen too.
  const refusal = (error: Error) => (error.name === 'UsageError' ? error.message : Promise.reject(error));
  return asText(report) + (await Promise.all([...viewed, ...exported].map((text) => text.catch(refusal)))).join('\n');
}

async function expectNoSecrets(path: string) {
  const report = await loadReport(path);
  const secrets = secretsOf(report);
  const shown = await everythingFrom(redactReport(report, policy(...REDACTIONS)));
  expect(secrets.filter((secret) => shown.includes(secret))).toEqual([]);
  return secrets.length;
}

describe('with everything hidden, no view or export holds a name, path or address of', () => {
  const logs = readdirSync(fixture('debuggers')).filter((name) => name.endsWith('.log'));
  test('the sample', async () => expect(await expectNoSecrets(mixedArchive)).toBeGreaterThan(400));
  test.skipIf(!hasCorpus)('a trace with files, sockets and locks', async () =>
    expect(await expectNoSecrets(corpusArchive('slow-orders'))).toBeGreaterThan(100),
  );
  test('a perf recording', async () => expect(await expectNoSecrets(fixture('perf/perf-z.data'))).toBeGreaterThan(0));

  test('debuggers’ logs', async () => {
    const counts = await Promise.all(logs.map((name) => expectNoSecrets(fixture(`debuggers/${name}`))));
    expect(counts.filter((count) => count > 0).length).toBeGreaterThan(3);
  });

  test('a GPU run', async () => {
    const csv = 'Index,KernelName,gpu-id,queue-id,BeginNs,EndNs\n0,"price_options(float*) [clone .kd]",0,0,100,900\n';
    const report = await loadReport({ name: 'secret_run.csv', bytes: csv });
    expect(await everythingFrom(report)).toMatch(/secret_run[^]*price_options/);
    const redacted = redactReport(report, policy('functions'));
    expect(redacted.profile.gpu?.dispatches.length).toBe(1);
    expect(await everythingFrom(redacted)).not.toMatch(/secret_run|price_options/);
  });

  test
    .skipIf(!hasCorpus)
    .each(['perf-script/perf-js-stacks-01.txt', 'perf-script/perf-java-stacks-02.txt', 'pprof/sample.pb.gz'])(
    '%s',
    async (path) => expect(await expectNoSecrets(corpus(`public/${path}`))).toBeGreaterThan(0),
  );
});

/** Every object in a report, whatever it is of. */
function objectsIn(value: any): object[] {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return [];
  return [...(Array.isArray(value) ? [] : [value]), ...Object.values(value).flatMap(objectsIn)];
}

test.each([
  ['a trace with scheduler events', mixedArchive],
  ['a debugger’s log', fixture('debuggers/cuda-gdb-python.log')],
  ['a GPU run', Object.entries(workload([SAXPY, GEMM])).map(([name, bytes]) => ({ name, bytes }))],
])('a field that is not declared stays hidden, anywhere in %s', async (_, input) => {
  const { profile, names } = await loadReport(input);
  for (const holder of objectsIn({ profile, names })) Object.assign(holder, { addedLater: 'a secret' });
  expect(asText(redactReport({ profile, names }, policy('host')))).not.toContain('a secret');
});

describe('frames that are no functions', () => {
  const shown = async (input: TestInput, hidden: Redaction) =>
    everythingFrom(redactReport(await loadReport(input), policy(hidden)));
  const folded = fixture('command-line-frame.folded');
  const SECRETS = /hunter2|db-password|acme-billing/;

  test('a command line or a process’s name in folded stacks goes with command lines, and the functions stay', async () => {
    expect(await shown(folded, 'addresses')).toMatch(SECRETS);
    const text = await shown(folded, 'commands');
    expect(text).not.toMatch(SECRETS);
    expect(text).toMatch(/charge_card[^]*sys_write/);
  });

  test('also in speedscope’s form, and after an export has been read back', async () => {
    const frames = ['acme-billing', 'process 7:"app --db-password hunter2"', 'run'].map((name) => ({ name }));
    const profiles = [
      { type: 'sampled', name: 'p', unit: 'none', startValue: 0, endValue: 1, samples: [[0, 1, 2]], weights: [1] },
    ];
    const speedscope = JSON.stringify({
      $schema: 'https://www.speedscope.app/file-format-schema.json',
      shared: { frames },
      profiles,
    });
    const exported = async (format: string) =>
      wholeBody(await exportReport(await loadReport(folded), format, new URLSearchParams()));
    for (const bytes of [speedscope, await exported('folded'), await exported('speedscope'), await exported('pprof')]) {
      expect(await shown({ name: 'in', bytes }, 'commands')).not.toMatch(SECRETS);
    }
  });

  test.each<[Redaction, string, RegExp]>([
    ['commands', 'main;[payroll-worker tid=81];run', /payroll/],
    ['commands', 'main;thread (0x7F): payroll;run', /payroll/],
    ['commands', 'sh;java -Dpassword=hunter2;run', /hunter2/],
    ['host', 'db7.corp.example;main;run', /db7/],
    ['host', 'main;GET https://db7.corp.example/orders;connect 10.4.5.6', /db7|10\.4/],
    ['paths', 'process 7:"python3 payroll/run";work', /payroll/],
    ['paths', 'main;libpayroll.so`run;[payroll]', /payroll/],
  ])('hiding %s covers %s', async (hidden, stack, secret) => {
    const input = { name: 'a.folded', bytes: `${stack} 3\n` };
    expect(await shown(input, 'addresses')).toMatch(secret);
    expect(await shown(input, hidden)).not.toMatch(secret);
  });
});

describe('within a function’s name', () => {
  const report = reportOf('1 USER: main', { host: { hostname: 'db.corp.example' } });
  const masked = (redaction: Redaction, name: string) =>
    new Masker(report, policy(redaction)).functionName({ name, space: 'user', object: 0 }).replace(/-\w{8}\b/g, '');

  test.each<[Redaction, string, string]>([
    ['paths', 'JS:*run /srv/app/main.js:12:3', 'JS:*run file:12:3'],
    ['paths', 'LazyCompile:~load file:///srv/app/main.mjs:1', 'LazyCompile:~load file:1'],
    ['paths', 'py::handle:/srv/app/views.py', 'py::handle:file'],
    ['paths', 'handle (app/views.py:40)', 'handle (file:40)'],
    ['paths', 'handle (/srv/büro/übersicht.py:40)', 'handle (file:40)'],
    ['paths', 'handle (C:\\srv\\app\\views.py:40)', 'handle (file:40)'],
    ['paths', 'Money::operator/(Money const&)', 'Money::operator/(Money const&)'],
    ['paths', 'net/http.(*conn).serve', 'net/http.(*conn).serve'],
    ['commands', 'run /home/svc_payroll/main.js:1', 'run /home/[user]/main.js:1'],
    ['addresses', 'stub 0x7f3a9b1c0000+0x10', 'stub address+0x10'],
    ['addresses', 'bpf_prog_6deef7357e7b4530_filter', 'bpf_prog_6deef7357e7b4530_filter'],
    ['host', 'connect_DB_via_odbc db.corp.example', 'connect_[host]_via_odbc [host]'],
  ])('hiding %s turns %s into %s', (redaction, name, shown) => {
    expect(masked(redaction, name)).toBe(shown);
  });
});

test.each([1, 10_000])('a path with spaces is hidden whole, also %d folders deep', async (depth) => {
  const path = `${'/Pay Roll'.repeat(depth)}/main.js`;
  const shared = { frames: [{ name: `run ${path} (lazy)`, file: path }] };
  const profiles = [{ type: 'sampled', unit: 'none', samples: [[0]], weights: [1] }];
  const report = await loadReport({ name: 'a.json', bytes: JSON.stringify({ profiles, shared }) });
  const { functions } = redactReport(report, policy('paths')).names;
  expect(functions.map(({ name }) => name)).toEqual([expect.stringMatching(/^run file-\w{8} \(lazy\)$/)]);
});

test('a link made before the host’s counters were read does not show them', () => {
  const report = reportOf('1 USER: main', { hostCounters: { sockets: 2 } });
  expect(redactReport(report, policy('host')).profile.hostCounters).toEqual({ sockets: 2 });
  expect(redactReport(report, { hidden: [], aliasKey: 'key' }).profile.hostCounters).toBeUndefined();
});
