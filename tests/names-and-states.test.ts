import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { SchedulerKind } from '@/lib/profile/event-kinds';
import { NO_FILTER } from '@/lib/query/filter';
import { ElfFile } from '@/lib/symbols/elf/elf-file';
import { timedThreads } from '@/lib/views/waiting/waiting';
import { workshop } from './support/binaries';
import { leafFunction, leaves, mapsFile, named, stacksOf } from './support/naming';
import { perfCanRecord, perfWorkshop } from './support/perf-recording';
import { loadReport } from './support/reports';
import { fixture } from './support/shared';
import { listedFunctions } from './support/symbolizer';
import { hasTools } from './support/tools';

const load = (name: string, ...symbols: string[]) =>
  loadReport(
    fixture(`cases/${name}`),
    symbols.map((each) => fixture(`cases/${each}`)),
  );

test.each([
  ['liki-arm64-timer-rest.tgz', 'SYS clear_page < do_anonymous_page'],
  ['liki-fred.tgz', 'SYS clear_page_erms < do_anonymous_page'],
  ['liki-ppc64le-lr.tgz', 'USER its_caller? < main?'],
  ['module-size-6.4.tgz', 'SYS (not-in-kallsyms) < process_one_work'],
])('every sample of %s is %s', async (name, stack) => {
  expect(stacksOf(await load(name))).toEqual(Array(300).fill(stack));
});

test('a thread’s own work on the way out of a tick is SYS', async () => {
  expect(stacksOf(await load('task-work.txt'))).toEqual([expect.stringMatching(/^SYS change_pte_range /)]);
});

test('inherited counters add up by thread', async () => {
  const { samples } = (await load('inherit-read.perf.data')).profile.events[0];
  expect([...samples.weight!]).toEqual(Array(300).fill(1000));
});

test('a thread exits as kernels before 4.14 say it, and on later ones the same state is no exit', async () => {
  const report = await load('kitrace-exit.txt');
  expect([...report.profile.tables.scheduler!.columns.kind]).toEqual([SchedulerKind.EXIT]);
  expect(timedThreads(report, NO_FILTER).filter(({ sleepSeconds }) => sleepSeconds > 0)).toEqual([]);

  const bytes = `Linux db1 4.18.0-513.el8.x86_64 #1 SMP x86_64\n${readFileSync(fixture('cases/kitrace-exit.txt'))}`;
  const { profile } = await loadReport({ name: 'parked.txt', bytes });
  expect([...profile.tables.scheduler!.columns.kind]).toEqual([SchedulerKind.SLEEP]);
});

test('a Go build id proves a file', async () => {
  const report = await load('go-build-id/cpu.pprof', 'go-build-id/debuginfo');
  expect([leaves(report), [...report.profile.events[0].samples.count!]]).toEqual([['spin'], [10]]);

  const bytes = readFileSync(fixture('cases/go-build-id/debuginfo'));
  bytes.write('5555', bytes.indexOf('PPPP4444') + 4);
  const otherBuild = await loadReport(fixture('cases/go-build-id/cpu.pprof'), [{ name: 'app', bytes }]);
  expect(leaves(otherBuild)).toEqual(['(symbols-mismatch)']);
});

describe.skipIf(!hasTools('go', 'gcc', 'ld.lld', 'llvm-readelf', 'llvm-symbolizer', 'objcopy'))(
  'a stripped Go program with cgo',
  { timeout: 300_000 },
  () => {
    const shop = workshop();
    const build = (flags: string) =>
      shop.run(`CGO_ENABLED=1 CC=gcc go build -o app ${flags} ${fixture('symbols/cgo.go')}`);

    test.each([
      ['by default', '', 0],
      ['as position-independent by lld', '-buildmode=pie -ldflags=-extldflags=-fuse-ld=lld', 2 ** 32],
    ])('has the names of its symbol table, linked %s', (_, flags, base) => {
      build(flags);
      shop.run('objcopy --strip-all app stripped');
      const functions = listedFunctions(shop.path('app')).filter(({ name }) => /^(main|time)\.\w+$/.test(name));
      const samples = functions.map(({ start }) => ({ user: [Number(start) + base] }));
      const report = named(samples, [
        mapsFile({ 10: shop.maps('app', '/opt/app', base) }),
        shop.attach('stripped', 'app'),
      ]);
      expect(leaves(report)).toContain('main.hot?');
      expect(leaves(report)).toEqual(functions.map(({ name }) => `${name}?`));
    });

    test('is proved by Go’s id beside a GNU one, but not by a word in its place', () => {
      build("-ldflags='-s -w'");
      const buildId = Buffer.from(shop.run('go tool buildid app').trim()).toString('hex');
      const { offset, address, size } = shop.segments('app').find(({ flags }) => flags.includes('E'))!;
      const mapping = { start: BigInt(address), end: BigInt(address + size), offset: BigInt(offset), executable: true };
      const mappings = [{ ...mapping, path: '/opt/other', buildId }];
      const report = named([{ user: [address + (size >> 1)] }], [shop.attach('app')], { mappings });
      expect(report.names.objects[leafFunction(report).object].candidates).toMatchObject([
        { status: 'used', match: 'build-id' },
      ]);

      build('-ldflags=-buildid=redacted');
      expect(new ElfFile(shop.attach('app').source).goBuildId).toBeUndefined();
    });

    describe.skipIf(!perfCanRecord())('under perf', () => {
      const perf = perfWorkshop();
      test('spends its time in main.hot', async () => {
        build("-ldflags='-s -w'");
        perf.run('perf', 'record', '-e', 'cpu-clock:u', '-F', '499', '-o', 'go.data', shop.path('app'));
        const found = leaves(await loadReport(perf.path('go.data'), [shop.path('app')]));
        expect(found.filter((name) => /^main\.hot\??$/.test(name)).length).toBeGreaterThan(found.length * 0.8);
      });
    });
  },
);
