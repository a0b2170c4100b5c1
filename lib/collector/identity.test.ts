import { spawn, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Report } from '@/lib/profile/report';
import { gatherScript } from '@/lib/symbols/gather-script';
import { rowsOf } from '@/tests/support/importers';
import { perfCanRecord, perfWorkshop } from '@/tests/support/perf-recording';
import { loadReport } from '@/tests/support/reports';
import { findTool, has } from '@/tests/support/tools';
import { collectorScript } from '.';

const canRecord = perfCanRecord();
const canContain =
  canRecord && has('leave to make a mount namespace', spawnSync('unshare', ['-m', 'true']).status === 0);

describe.skipIf(!canRecord)('which file ran', () => {
  const { folder, env, path, build, run } = perfWorkshop();
  const sh = (script: string) => run('sh', '-ec', script);
  const record = (script: string, options = '') =>
    sh(`perf record -N -e cpu-clock -F 999 ${options} -o perf.data -- sh -ec '${script}'`);

  /** Two builds that differ in the name of the function that runs. Only with -g does that change the build id. */
  function builds(...flags: string[]) {
    sh('rm -rf one two bin; mkdir one two bin');
    for (const name of ['one', 'two'])
      build(`${name}/app`, `-DLEAF=spin_${name}`, '-g', '-fno-omit-frame-pointer', ...flags);
    sh('cp one/app bin/app');
  }

  /** `old` stands in for a perf that lacks the options which the pattern matches. */
  function collect(args: string[], lacking?: string) {
    writeFileSync(path('collect.sh'), collectorScript());
    mkdirSync(path('old'), { recursive: true });
    const older = `#!/bin/sh\nfor word; do case $word in ${lacking}) exit 129 ;; esac; done\nexec ${findTool('perf')} "$@"\n`;
    writeFileSync(path('old/perf'), older, { mode: 0o755 });
    const PATH = lacking ? `${path('old')}:${process.env.PATH}` : process.env.PATH;
    const options = { cwd: folder, env: { ...env, PATH }, encoding: 'utf8' as const };
    const { status, stderr } = spawnSync('sh', ['collect.sh', '-F', '999', '-o', 'all.tgz', ...args], options);
    expect(status, stderr).toBe(0);
    return path('all.tgz');
  }

  /** What each run of the app spun in, in order of time: a name, with `?` if unverified, or the reason for none. */
  function spun(report: Report) {
    const byPid = new Map<number | null, Map<string, number>>();
    for (const { thread, functions } of rowsOf(report).sort((a, b) => a.timeNs! - b.timeNs!)) {
      const { name, unknown, unverified, object } = functions.at(-1)!;
      if (report.names.objects[object]?.path !== path('bin/app')) continue;
      const counts = byPid.get(thread.tid) ?? new Map();
      const shown = unknown?.reason ?? `${name}${unverified ? '?' : ''}`;
      byPid.set(thread.tid, counts.set(shown, (counts.get(shown) ?? 0) + 1));
    }
    const hottest = (counts: Map<string, number>) => [...counts].sort((a, b) => b[1] - a[1])[0][0];
    return new Map([...byPid].map(([pid, counts]) => [pid, hottest(counts)]));
  }
  const names = async (input: string, ...attached: string[]) => [
    ...spun(await loadReport(input, attached.map(path))).values(),
  ];

  const REPLACEMENTS = {
    'by a rename': 'cp two/app bin/new; mv bin/new bin/app',
    'by a file that may get its inode number': 'rm bin/app; cp two/app bin/app',
    'in place': 'cp two/app bin/app',
  };
  const CONTAINED = 'unshare -m sh -c "mount --bind two/app bin/app; exec bin/app"';

  describe.each(Object.entries(REPLACEMENTS))('a binary that is replaced %s during the recording', (_, replace) => {
    const script = `bin/app; ${replace}; sleep 0.05; bin/app`;

    it('has the id that it had when it was mapped', async () => {
      builds();
      const archive = collect(['sh', '-c', script]);
      expect(await names(archive)).toEqual(['symbols-mismatch', 'spin_two']);
      expect(await names(archive, 'one/app')).toEqual(['spin_one', 'spin_two']);
    });

    it('is not proved by an older perf, and the right file is not refused', async () => {
      builds();
      const archive = collect(['sh', '-c', `bin/app; ${replace}`], '--buildid-mmap');
      expect(await names(archive)).toEqual([expect.stringMatching(/^(no-symbols|spin_two\?)$/)]);
      expect(await names(archive, 'one/app')).toEqual(['spin_one?']);
    });
  });

  it.each(Object.entries(REPLACEMENTS).slice(0, 2))(
    'a header’s id proves nothing of a binary that was replaced %s',
    async (_, replace) => {
      builds();
      record(`bin/app; ${replace}; bin/app`, '--buildid-all');
      expect(await names(path('perf.data'), 'two/app')).toEqual(['spin_two?', 'spin_two?']);
      expect((await names(path('perf.data'), 'one/app', 'two/app'))[0]).toBe('spin_one?');
    },
  );

  it('a header’s id that nothing speaks against is proof', async () => {
    builds();
    record('bin/app; bin/app');
    expect(await names(path('perf.data'), 'one/app', 'two/app')).toEqual(['spin_one', 'spin_one']);
  });

  it.each([undefined, '--buildid-mmap', '--buildid-mmap|-k'])(
    'a file without a build id is proved by being unchanged (perf lacks: %s)',
    async (lacking) => {
      builds('-Wl,--build-id=none');
      expect(await names(collect(['bin/app'], lacking))).toEqual(['spin_one']);
    },
  );

  it.each([
    ['', '', 'spin_one?'],
    ['', 'cp two/app bin/app', 'spin_two?'],
    ['-k mono', '', 'spin_one'],
    ['-k mono', 'cp two/app bin/app', 'spin_two?'],
  ])('a manifest is proof only with a start time (record %j, then %j)', async (options, afterwards, expected) => {
    builds();
    record('bin/app', `--no-buildid ${options}`);
    writeFileSync(path('gather.sh'), gatherScript(await loadReport(path('perf.data'))));
    sh(`${afterwards}\nsh gather.sh gathered.tgz`);
    expect(await names(path('perf.data'), 'gathered.tgz')).toEqual([expected]);
  });

  describe.skipIf(!canContain)('with a container', () => {
    it('that has exited, the host’s file does not name it', async () => {
      builds();
      const archive = collect(['sh', '-c', `bin/app; ${CONTAINED}`]);
      expect(await names(archive)).toEqual(['spin_one', 'symbols-mismatch']);
      expect(await names(archive, 'two/app')).toEqual(['spin_one', 'spin_two']);
    });

    it('that has exited, nor does it with an older perf', async () => {
      builds();
      const archive = collect(['sh', '-c', CONTAINED], '--buildid-mmap');
      expect(await names(archive)).toEqual(['no-symbols']);
      expect(await names(archive, 'two/app')).toEqual(['spin_two?']);
    });

    it('that has exited, a header’s id is no proof where only the device differs from the host’s', async () => {
      builds();
      sh('cp one/app bin/other');
      record('bin/other; unshare -m sh -c "mount -t tmpfs none bin; cp two/app bin; exec bin/app"');
      expect(await names(path('perf.data'), 'one/app')).toEqual(['spin_one?']);
      expect(await names(path('perf.data'), 'two/app', 'one/app')).toEqual(['spin_two?']);
    });

    it.each([
      ['sha1', undefined],
      ['sha1', '--buildid-mmap'],
      ['none', undefined],
    ])(
      'that is alive beside a host process, each has its own names (build id: %s, perf lacks: %s)',
      async (id, lacking) => {
        builds(`-Wl,--build-id=${id}`);
        const scripts = ['exec bin/app long', `exec ${CONTAINED.replace(/"$/, ' long"')}`];
        const pids = scripts.map((script) => {
          const child = spawn('sh', ['-c', script], { cwd: folder });
          onTestFinished(() => void child.kill());
          return child.pid!;
        });
        await vi.waitFor(() => {
          for (const pid of pids) expect(readFileSync(`/proc/${pid}/maps`, 'utf8')).toMatch(/bin\/app\n[^]*libc/);
        }, 10_000);
        const archive = collect(['-d', '0.5', '-p', pids.join()], lacking);
        const expected = new Map([
          [pids[0], 'spin_one'],
          [pids[1], 'spin_two'],
        ]);
        expect(spun(await loadReport(archive))).toEqual(expected);

        // Without a manifest, the folders of the copies still say which is whose.
        sh('rm -rf tickscope; tar -xzf all.tgz; rm tickscope/manifest');
        const unmarked = [...spun(await loadReport(path('tickscope')))].map(([pid, name]) => [
          pid,
          name.replace('?', ''),
        ]);
        expect(Object.fromEntries(unmarked)).toEqual(Object.fromEntries(expected));
      },
    );
  });
});
