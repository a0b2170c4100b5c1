import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { KERNEL, runkiArchive, tarOf, traceFile } from '../support/linuxki';
import { corpusArchive, mixedArchive } from '../support/reports';
import { LAUNCHER, temporaryFolder } from '../support/server';
import { corpus, fixture, hasCorpus, sharedTool } from '../support/shared';

const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));

function run(args: string[], input?: Uint8Array, cwd = folder) {
  const env = { PATH: process.env.PATH, TMPDIR: cwd } as any;
  return spawnSync(LAUNCHER[0], [LAUNCHER[1], ...args], { cwd, env, input, encoding: 'utf8', maxBuffer: 2 ** 26 });
}

test('--version names the release', () => {
  const { version } = JSON.parse(readFileSync(join(LAUNCHER[1], '../../package.json'), 'utf8'));
  expect(run(['--version'])).toMatchObject({ status: 0, stdout: `${version}\n` });
});

/** A host with this many samples in each of two kernel functions. */
function archiveOf(host: string, inFirst: number, inSecond: number) {
  const addresses = [...Array(inFirst).fill(0xffffffff81000010n), ...Array(inSecond).fill(0xffffffff81000110n)];
  const records = addresses.map((address, at) => ({
    kind: 'hardclock',
    timeNs: 1 + at * 1e7,
    tid: 7,
    state: 'SYS',
    stack: [KERNEL, address],
  }));
  const kallsyms = 'ffffffff81000000 T first\nffffffff81000100 T second\nffffffff81000200 T _etext\n';
  const archive = runkiArchive({ 'ki.bin.000': traceFile(records as any), kallsyms }, { host });
  writeFileSync(join(folder, host), archive.bytes);
  return archive;
}
const hosts = [archiveOf('web1', 500, 500), archiveOf('web2', 300, 701)];
writeFileSync(join(folder, 'cluster.tar'), tarOf(Object.fromEntries(hosts.map(({ name, bytes }) => [name, bytes]))));

describe('report', () => {
  test('reads standard input, prints only the result to standard output, and leaves no file', () => {
    const empty = temporaryFolder();
    const { status, stdout } = run(['report', '-', '--format', 'json'], readFileSync(mixedArchive), empty);
    expect([status, JSON.parse(stdout).states, readdirSync(empty)]).toEqual([
      0,
      { USER: 1953, SYS: 1237, INTR: 0, IDLE: 1243 },
      [],
    ]);
    rmSync(empty, { recursive: true });
  });

  test('reports the first capture, lists the rest, and picks by --capture', () => {
    const first = run(['report', 'cluster.tar', '--format', 'json']);
    expect([JSON.parse(first.stdout).samples, first.stderr]).toEqual([
      1000,
      expect.stringContaining('also holds web2.0101_1200; --capture picks one'),
    ]);
    expect(JSON.parse(run(['report', 'cluster.tar', '--format=json', '--capture', 'web2']).stdout).samples).toBe(1001);
  });

  test('filters, and writes to -o', () => {
    expect(
      run(['report', 'web1', '--from', '1', '--to', '2.5', '--state', 'sys', '--format', 'json', '-o', 'out.json'])
        .stdout,
    ).toBe('');
    expect(JSON.parse(readFileSync(join(folder, 'out.json'), 'utf8')).samples).toBe(150);
  });

  test.each([
    ['report', 'web1'],
    ['report', 'web2', '--symbols', 'web1'],
    ['diff', 'web2', 'web1'],
  ])('-o never replaces an input: %s %s %s', (...args) => {
    expect(run([...args, '-o', './web1'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('would replace'),
    });
    expect(readFileSync(join(folder, 'web1')).equals(hosts[0].bytes)).toBe(true);
  });

  test('takes symbols, and only warns of a file that is none', () => {
    writeFileSync(join(folder, 'notes'), 'some words\n');
    const { status, stdout, stderr } = run([
      'report',
      mixedArchive,
      '--symbols',
      fixture('acme/billing.debug'),
      '--symbols',
      'notes',
    ]);
    expect([status, stdout, stderr]).toEqual([
      0,
      expect.stringMatching(/compute_tax.*unverified/),
      expect.stringContaining('warning: notes is text'),
    ]);
  });

  test.each([
    [['report', 'missing.tgz'], 1, 'missing.tgz: no such file or folder.'],
    [['report', '-'], 1, 'stdin is an empty file.'],
    [['report', 'web1', '-o', 'nowhere/out'], 1, 'nowhere/out could not be written'],
    [['report', 'evil\x1b[2J'], 1, 'evil\ufffd[2J: no such file'],
    [['report'], 2, 'missing required argument'],
    [['report', 'web1', '--format', 'pdf'], 2, 'Allowed choices are'],
    [['report', 'web1', '--cpu', 'all'], 2, 'cpu must be numbers'],
    [['report', 'cluster.tar', '--capture', 'web'], 2, 'fits more than one capture'],
    [['report', 'cluster.tar', '--capture', 'db'], 2, 'The input holds web1.0101_1200 and web2.0101_1200.'],
    [['diff', 'web1', 'web2', '--fail-over', 'lots'], 2, 'percentage points'],
    [['frobnicate'], 2, 'unknown command'],
  ])('%j exits %d with a short message', (args, code, message) => {
    const { status, stdout, stderr } = run(args);
    expect([status, stdout, stderr]).toEqual([code, '', expect.stringContaining(message)]);
    expect(stderr.trim().split('\n').length).toBeLessThanOrEqual(2);
  });

  const inShell = (script: string) =>
    spawnSync('sh', ['-c', script, 'sh', ...LAUNCHER], { cwd: folder, encoding: 'utf8' });

  test.skipIf(process.platform !== 'linux')('says so when its output finds the disk full', () => {
    const { status, stderr } = inShell('"$@" report web1 > /dev/full');
    expect([status, stderr]).toEqual([1, expect.stringMatching(/The output could not be written \(ENOSPC.*\n$/)]);
  });

  test('says so when it needs a temporary file and can have none', () => {
    const tooLargeForMemory = Buffer.concat([readFileSync(fixture('acme/billing')), Buffer.alloc(2 ** 25, 1)]);
    writeFileSync(join(folder, 'large.tar'), tarOf({ billing: tooLargeForMemory }));
    const { status, stderr } = inShell('TMPDIR=nowhere "$@" report web1 --symbols large.tar');
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/^tickscope: A temporary file in nowhere .*TMPDIR.*\n$/),
    ]);
  });
});

describe('why', () => {
  test('prints the chosen threads’ causes as text and as JSON', () => {
    const { causes, seconds } = JSON.parse(run(['why', mixedArchive, '--tid', '155', '--format', 'json']).stdout);
    expect(seconds).toBeCloseTo(23.9, 0);
    expect(causes[0]).toMatchObject({ kind: 'cpu', thread: 'worker-1', seconds: expect.closeTo(11.3, 1) });
    expect(run(['why', mixedArchive, '--tid', '155']).stdout).toMatch(/^worker-1 spends 4\d% of its time running\./);
    expect(run(['why', mixedArchive, '--tid', '99999'])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^No thread/),
    });
  });

  test('says what an input without switches lacks', () => {
    writeFileSync(join(folder, 'cpu.folded'), 'main;work 5\n');
    const { status, stderr } = run(['why', 'cpu.folded']);
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/cpu\.folded: This input has no switch and wakeup records/),
    ]);
  });
});

describe('diff', () => {
  test('puts the largest increase first', () => {
    const { functions } = JSON.parse(run(['diff', 'web1', 'web2', '--format', 'json']).stdout);
    expect(functions[0]).toMatchObject({ name: 'second', before: 50, after: expect.closeTo(70.03, 1) });
  });

  test.each([
    ['19', 1],
    ['21', 0],
  ])('with --fail-over %s exits %d', (points, code) => {
    expect(run(['diff', 'cluster.tar', 'cluster.tar', '--after-capture', 'web2', '--fail-over', points]).status).toBe(
      code,
    );
  });
});

describe.skipIf(!hasCorpus)('the reference captures', () => {
  const keyed = [
    'mixed',
    'mixed-after',
    'merged',
    'postgres',
    'network',
    'timer-frames',
    'lost-leaf',
    'no-maps',
    'idle',
    'unknown-split',
  ];
  test.each(keyed)('%s agrees with its key', (name) => {
    const { stdout: input } = run(['report', corpusArchive(name), '--format', 'json']);
    const check = spawnSync('python3', [sharedTool('check-report'), corpus(`linuxki/${name}/expected.json`)], {
      input,
      encoding: 'utf8',
    });
    expect(check.stdout).toMatch(/^0 differences/);
  });

  test.each([
    ['alone', [], []],
    ['with its programs', ['--symbols', corpus('symbols/batch')], ['--named', '95']],
  ])('short-lived %s has no wrong name, and its samples in their true files', (_, symbols, bars) => {
    const { stdout: input } = run(['report', corpusArchive('short-lived'), ...symbols, '--format', 'json']);
    const truth = corpus('linuxki/short-lived/truth.json');
    const check = spawnSync('python3', [sharedTool('check-names'), truth, '--placed', '90', ...bars], {
      input,
      encoding: 'utf8',
    });
    expect([check.stdout, check.status]).toEqual([expect.stringMatching(/^0 wrong/), 0]);
  });

  test('unknown-split has a row for each UNKNOWN', () => {
    const { stdout } = run(['report', corpusArchive('unknown-split')]);
    expect(stdout).toMatch(/26,853 +2\.36% +USER +UNKNOWN/);
    expect(stdout).toMatch(/ 652 +0\.06% +SYS +UNKNOWN/);
  });

  test('ftrace gives a report that says how to collect samples', () => {
    const { status, stdout } = run(['report', corpusArchive('ftrace'), '--format', 'json']);
    expect([status, JSON.parse(stdout)]).toMatchObject([
      0,
      { samples: 0, warnings: [expect.stringMatching(/ftrace mode.*no hardclock samples.*without -f/)] },
    ]);
  });
});
