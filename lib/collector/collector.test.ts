import { spawn, spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { jsonOf, stacksOf } from '@/tests/support/importers';
import { perfCanRecord, perfCanTrace, perfWorkshop } from '@/tests/support/perf-recording';
import { loadReport } from '@/tests/support/reports';
import { fixture } from '@/tests/support/shared';
import { findTool } from '@/tests/support/tools';
import { wholeCallsOf } from '@/tests/support/tracepoints';
import { collectorScript } from '.';

const { folder, env, path, build, run } = perfWorkshop();
writeFileSync(path('collect.sh'), collectorScript());
const collect = (args: string[], options: SpawnSyncOptions = {}) =>
  spawnSync('/bin/sh', ['collect.sh', ...args], { cwd: folder, env, ...options, encoding: 'utf8' });

describe('the collector', () => {
  it('says how to install perf', () => {
    mkdirSync(path('bin'));
    for (const tool of ['uname', 'date']) symlinkSync(findTool(tool)!, path(`bin/${tool}`));
    expect(collect([], { env: { PATH: path('bin') } })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('dnf install perf'),
    });
  });

  it('answers a wrong option with its usage', () => {
    expect(collect(['-x'])).toMatchObject({ status: 2, stderr: expect.stringContaining('Usage:') });
  });
});

describe.skipIf(!perfCanRecord())('the collector, on this kernel', () => {
  const paranoia = () => Number(readFileSync('/proc/sys/kernel/perf_event_paranoid', 'utf8'));
  const nobody = { uid: 65534, gid: 65534 };
  const isRoot = process.getuid?.() === 0;

  it.skipIf(process.arch !== 'x64')('packs an archive that names every sample with nothing further', async () => {
    const program = build("it's a $(program)", '-fomit-frame-pointer');
    writeFileSync(path('all.tgz'), 'an earlier one', { mode: 0o644 });
    const { status, stdout } = collect(['-F', '999', '-g', 'dwarf', '-o', 'all.tgz', program, 'jit', 'kernel']);
    const [jitMap, archive] = stdout.trim().split('\n');
    rmSync(jitMap);
    rmSync(program);
    expect([status, archive, statSync(path(archive)).mode & 0o777]).toEqual([0, 'all.tgz', 0o600]);

    const report = await loadReport(path(archive));
    expect(Object.keys(stacksOf(report))).toContainEqual(
      expect.stringMatching(/^USER _start > .* > main > run_generated > generated > outer > middle > spin$/),
    );
    const json = await jsonOf(report);
    // A distribution's stripped libc has gaps, which only its debug package can fill.
    expect(json.unknown.filter(({ reason }: any) => !['symbol-gap', 'vdso'].includes(reason))).toEqual([]);
    expect(json.functions.filter(({ unverified }: any) => unverified)).toEqual([]);
    expect(json.functions).toContainEqual(expect.objectContaining({ state: 'SYS', object: 'vmlinux' }));
    expect(json.host.distribution).toBeDefined();
  });

  it.skipIf(process.arch !== 'x64')('packs the libraries that perf’s own unwinding does not reach', () => {
    // So few samples that none falls in libc, while perf stops at the generated code.
    const { stdout } = collect([
      '-F',
      '20',
      '-g',
      'dwarf',
      '-o',
      'few.tgz',
      build('few', '-fomit-frame-pointer'),
      'jit',
    ]);
    rmSync(stdout.split('\n')[0]);
    expect(spawnSync('tar', ['-tzf', path('few.tgz')], { encoding: 'utf8' }).stdout).toMatch(/\/libc[.-].*\n/);
  });

  it('reaches the deleted binary of a running process', async () => {
    const program = build('replaced', '-fno-omit-frame-pointer');
    const running = spawn(program, ['unlink']);
    try {
      await vi.waitFor(() => expect(existsSync(program)).toBe(false));
      expect(collect(['-d', '0.5', '-F', '499', '-p', String(running.pid), '-o', 'deleted.tgz']).status).toBe(0);
    } finally {
      running.kill();
    }
    const stacks = Object.keys(stacksOf(await loadReport(path('deleted.tgz'))));
    expect(stacks).toContainEqual(expect.stringMatching(/main > outer > middle > spin$/));
  });

  it('passes on perf’s other complaints', () => {
    expect(collect(['-e', 'no-such-event', 'true'])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^perf cannot record:[^]*no-such-event/),
    });
  });

  it('explains missing permissions', ({ skip }) => {
    skip(!isRoot || paranoia() < 1, 'needs root, to become a user who may not record every CPU');
    chmodSync(folder, 0o777);
    expect(collect(['-d', '1'], nobody)).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/perf_event_paranoid is \d[^]*with sudo/),
    });
  });

  it('records what it may for a user without permissions', async ({ skip }) => {
    skip(!isRoot || paranoia() !== 2, 'needs root, to become a user who may record only user code');
    chmodSync(folder, 0o777);
    expect(collect(['-o', 'own.tgz', build('own')], nobody)).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('Only user code'),
    });
    const json = await jsonOf(await loadReport(path('own.tgz')));
    expect(json.functions[0].name).toBe('spin');
    expect(json.warnings).toContainEqual(expect.stringContaining('only user code was sampled'));
  });
});

describe.skipIf(!perfCanTrace())('the collector’s -w', () => {
  it('is named when a command mostly slept, and then shows for what', async () => {
    const findingsWith = async (...options: string[]) => {
      expect(collect([...options, '-o', 'slept.tgz', 'sleep', '1.1']).status).toBe(0);
      return (await jsonOf(await loadReport(path('slept.tgz')))).findings.filter(
        ({ id }: any) => id === 'mostly-slept',
      );
    };
    expect(await findingsWith()).toMatchObject([{ remedy: expect.stringContaining(' -w ') }]);
    expect(await findingsWith('-w')).toEqual([]);
  });

  it.each([[[]], [['-g', 'dwarf', '-e', 'cpu-clock:u', '-F', '20']]])('keeps every call, with %j', async (options) => {
    run('gcc', '-pthread', fixture('perf/relay.c'), '-o', 'relay');
    expect(collect(['-w', ...options, '-o', 'relay.tgz', './relay']).stderr).toContain('µs longer');
    const { profile } = await loadReport(path('relay.tgz'));
    expect(wholeCallsOf(profile).filter(({ name }) => name === 'write')).toHaveLength(20);
    expect(profile.tables.scheduler!.columns.stack.filter((stack) => stack >= 0).length).toBeGreaterThanOrEqual(20);
  });

  it('names the files of a process that already runs', async () => {
    const writer = spawn('sh', ['-c', 'exec 3>"a b.log"; while echo x >&3; do sleep 0.05; done'], { cwd: folder });
    try {
      await vi.waitFor(() => expect(existsSync(path('a b.log'))).toBe(true));
      expect(collect(['-w', '-d', '1', '-p', String(writer.pid), '-o', 'files.tgz']).status).toBe(0);
    } finally {
      writer.kill();
    }
    const { resources } = (await loadReport(path('files.tgz'))).profile;
    expect(resources).toContainEqual({ kind: 'file', path: path('a b.log') });
  });
});
