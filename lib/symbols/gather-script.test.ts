import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { Profile } from '@/lib/profile/profile';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { readSymbolFiles } from '@/lib/reading/read-symbols';
import { workshop } from '@/tests/support/binaries';
import { leaves, mapsFile, profileOf, symbolFile } from '@/tests/support/naming';
import { hasTools } from '@/tests/support/tools';
import { gatherScript } from './gather-script';
import { nameProfile } from './name-profile';
import { parseManifest } from './text/manifest';

const ODD_NAME = 'it\'s a "$(touch pwned)" `touch pwned` \\n *';
/** Prints an address of its own, one in libc and one of generated code, and waits. */
const PROGRAM = `#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
static void spin(void) { getchar(); }
int main(void) {
  printf("%p %p %p\\n", spin, getpid, mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  fflush(stdout);
  spin();
}`;

describe.skipIf(!hasTools('gcc', 'objcopy', 'llvm-readelf', 'tar', 'gzip'))(
  'the gathering script, on live processes',
  () => {
    const shop = workshop();
    const children: ChildProcess[] = [];
    let profile: Profile;
    let maps: SymbolFile;
    let jitMap: string;

    async function start(name: string) {
      const child = spawn(shop.path(name));
      children.push(child);
      const [own, libc, generated] = String((await once(child.stdout, 'data'))[0])
        .trim()
        .split(' ')
        .map(Number);
      return {
        pid: child.pid!,
        own,
        libc,
        generated,
        maps: () => readFileSync(`/proc/${child.pid}/maps`, 'utf8'),
        child,
      };
    }

    beforeAll(async () => {
      shop.write('program.c', PROGRAM);
      shop.run(`gcc program.c -Wl,--build-id=0x0123456789abcdef -o replaced; gcc -Dspin=upgraded program.c -o upgrade
      gcc program.c -Wl,--build-id=none -o plain; gcc -g program.c -o full
      objcopy --only-keep-debug full exited.debug; objcopy --strip-all full exited`);
      renameSync(shop.path('plain'), shop.path(ODD_NAME));
      const [replaced, odd, exited] = [await start('replaced'), await start(ODD_NAME), await start('exited')];
      shop.run('mv upgrade replaced');
      const notElf = `00001000-00002000 r-xp 00000000 fe:00 1 ${shop.path('program.c')}\n`;
      maps = mapsFile({ [replaced.pid]: notElf + replaced.maps(), [odd.pid]: odd.maps(), [exited.pid]: exited.maps() });
      jitMap = `/tmp/perf-${odd.pid}.map`;
      shop.run(`echo '${odd.generated.toString(16)} 10 compiled' > ${jitMap}`);
      const samples = [
        ...[replaced, odd, exited].map(({ pid, own }) => ({ pid, user: [own] })),
        { pid: odd.pid, user: [odd.libc] },
        { pid: odd.pid, user: [odd.generated] },
        { pid: replaced.pid, user: [0x1010] },
      ];
      profile = profileOf(samples, {
        host: { hostname: hostname() },
        recording: { durationNs: 1e6, startedAtMs: Date.now() },
      });
      exited.child.kill();
      await once(exited.child, 'exit');
    });

    afterAll(() => {
      for (const child of children) child.kill();
      if (jitMap) rmSync(jitMap);
    });

    async function gather(shell: string, traced: Profile, files: SymbolFile[]) {
      shop.write('gather.sh', gatherScript(nameProfile(traced, files)));
      shop.run(`install -m 644 /dev/null 'all of it.tgz'; ${shell} gather.sh 'all of it.tgz'`);
      expect(shop.run("stat -c %a 'all of it.tgz'").trim()).toBe('600');
      const gathered = await readSymbolFiles([{ name: 'gathered.tgz', path: shop.path('all of it.tgz') }]);
      onTestFinished(() => gathered.close());
      return gathered.files;
    }

    test.each(['sh', 'bash'])('under %s, its archive names and proves all that was missing', async (shell) => {
      expect(leaves(nameProfile(profile, [maps]))).toEqual([
        '(deleted-file)',
        '(no-symbols)',
        '(no-symbols)',
        '(no-symbols)',
        '(jit)',
        '(no-symbols)',
      ]);
      const files = await gather(shell, profile, [maps]);
      const after = nameProfile(profile, [maps, ...files]);
      expect(leaves(after)).toEqual([
        'spin',
        'spin',
        'spin',
        expect.stringMatching(/^_*getpid$/),
        'compiled',
        '(no-symbols)',
      ]);
      expect(after.names.warnings).toEqual([]);
      expect(existsSync(shop.path('pwned'))).toBe(false);
      expect(shop.run("tar -tzf 'all of it.tgz'")).not.toContain('program.c');

      const manifest = files.find(({ kind }) => kind === 'manifest')!;
      const { host, entries } = parseManifest(manifest.source, manifest.name);
      expect(host).toBe(hostname());
      const buildIds = ['replaced', ODD_NAME, 'exited'].map(
        (name) => entries.find(({ path }) => path === shop.path(name))?.buildId,
      );
      expect(buildIds).toEqual(['0123456789abcdef', null, shop.buildId('exited')]);
    });

    test.skipIf(!hasTools('busybox'))('needs nothing but BusyBox', async () => {
      shop.run('mkdir bin; busybox --install -s bin');
      const files = await gather('PATH=$PWD/bin sh', profile, [maps]);
      expect(leaves(nameProfile(profile, [maps, ...files])).slice(0, 3)).toEqual(['spin', 'spin', 'spin']);
    });

    test('it does not take a deleted file’s successor for it', async () => {
      const { source } = maps;
      const text = Buffer.from(source.read(0, source.size)).toString();
      const gone = 2 ** 22 + 1;
      const moved = symbolFile('maps', text.replace(`/proc/${children[0].pid}/`, `/proc/${gone}/`));
      const traced = { ...profile, processes: profile.processes.with(0, { pid: gone, name: 'app' }) };
      expect(leaves(nameProfile(traced, [moved, ...(await gather('sh', traced, [moved]))]))[0]).toBe('(deleted-file)');
    });

    test('a trace without maps gets them, with the files of the processes that still run', async () => {
      const files = await gather('sh', profile, []);
      expect(leaves(nameProfile(profile, files)).slice(0, 3)).toEqual(['spin', 'spin', '(process-exited)']);
    });

    test.skipIf(!readFileSync('/proc/self/maps', 'utf8').includes('[vdso]'))('it copies the vDSO', async () => {
      const start = parseInt(/^(\w+)-.*\[vdso\]/m.exec(readFileSync(`/proc/${children[0].pid}/maps`, 'utf8'))![1], 16);
      const everywhere = profileOf(
        Array.from({ length: 512 }, (_, index) => ({ pid: children[0].pid, user: [start + index * 16] })),
      );
      const files = await gather('sh', everywhere, [maps]);
      expect(leaves(nameProfile(everywhere, [maps, ...files]))).toContainEqual(
        expect.stringMatching(/clock_getres|getcpu|gettimeofday/),
      );
    });
  },
);
