import { beforeAll, describe, expect, test } from 'vitest';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { workshop } from '@/tests/support/binaries';
import { candidatesOf, leafFrame, leafFunction, leaves, mapsFile, named, symbolFile } from '@/tests/support/naming';
import { fixture } from '@/tests/support/shared';
import { hasTools } from '@/tests/support/tools';
import { MapsFile } from '../text/maps';

const BASE = 0x550000000000;
const PATH = '/usr/bin/app';

describe.skipIf(!hasTools('gcc', 'objcopy', 'llvm-nm', 'llvm-readelf'))('matching files to objects', () => {
  const shop = workshop();
  let user: number[];
  let lines: string;

  beforeAll(() => {
    shop.write('padding.s', '.skip 0x3000\n.section .note.GNU-stack,""\n');
    shop.run(`build() { mkdir $1; gcc -O1 -g -fPIE -pie ${fixture('symbols/sample.c')} $2 -o $1/full
        objcopy --only-keep-debug $1/full $1/app.debug; objcopy --strip-all --add-gnu-debuglink=$1/app.debug $1/full $1/app; }
      build ran; build other -DOTHER_BUILD; build large padding.s; sed 's/^.skip/.data; .skip/' padding.s > data.s; build data data.s
      build plain -Wl,--build-id=none; build plain-other '-Wl,--build-id=none -DOTHER_BUILD'
      mkdir self; cp plain/app.debug self/app; objcopy --strip-all --add-gnu-debuglink=self/app plain/full self/stripped`);
    user = [BASE + shop.addressOf('ran/full', 'beta')];
    lines = shop.maps('ran/full', PATH, BASE);
  });

  const report = (...files: SymbolFile[]) => named([{ user }], [mapsFile({ 10: lines }), ...files]);
  const recorded = (...files: SymbolFile[]) => {
    const mappings = new MapsFile(mapsFile({ 10: lines })).mappingsOf(10)!.filter(({ executable }) => executable);
    return named([{ user }], files, {
      mappings: mappings.map((mapping) => ({ ...mapping, buildId: shop.buildId('ran/app') })),
    });
  };

  test('a build id proves a file of any name, and refuses another build', () => {
    expect(leaves(recorded(shop.attach('ran/app.debug', 'ab/cdef.debug', 'debuginfod')))).toEqual(['beta']);
    const wrong = recorded(shop.attach('other/app.debug'));
    expect(leaves(wrong)).toEqual(['(symbols-mismatch)']);
    expect(wrong.names.warnings).toEqual([expect.stringContaining(`other/app.debug was refused for ${PATH}`)]);
    expect(leafFunction(wrong).unknown?.remedy.summary).toContain(shop.buildId('ran/app'));
  });

  test('name and layout prove nothing, and the warning says how to', () => {
    const alone = report(shop.attach('ran/app.debug'));
    expect(leaves(alone)).toEqual(['beta?']);
    expect(alone.names.warnings).toEqual([expect.stringMatching(/\/usr\/bin\/app are unverified.*--buildid-mmap/)]);
    expect(leaves(report(shop.attach('ran/full', 'usr/bin/app', 'capture')))).toEqual(['beta?']);
  });

  test('the warning offers the gathering script only where that can prove something', () => {
    const warning = (parts: object) =>
      named([{ user }], [mapsFile({ 10: lines }), shop.attach('ran/app.debug')], parts).names.warnings.join();
    const recording = { durationNs: 1e9, startedAtMs: 1e6 };
    const log = { tool: 'gdb', backtraces: [], faults: [], messages: [] };
    expect(warning({ recording })).toContain('gathering script');
    expect(warning({})).not.toContain('gathering script');
    expect(warning({ debugger: log })).toMatch(/apart\. A debugger’s log has no build ids[^.]*\.$/);
  });

  test.each(['large/app', 'large/app.debug'])('%s does not fit the mappings', (name) => {
    expect(leaves(report(shop.attach(name)))).toEqual(['(symbols-mismatch)']);
  });

  test('more data alone is another build, whichever process is sampled in the file', () => {
    const maps = mapsFile({ 10: `5000-6000 r-xp 00000000 fe:00 1 /lib/other\n${lines}`, 11: lines });
    const samples = [
      { pid: 10, user: [0x5000] },
      { pid: 11, user },
    ];
    expect(leaves(named(samples, [maps, shop.attach('data/app')]))[1]).toBe('(symbols-mismatch)');
    expect(leaves(named(samples, [maps, shop.attach('ran/app.debug')]))[1]).toBe('beta?');
  });

  test('a binary at hand chooses between debug files', () => {
    const all = report(
      shop.attach('ran/app.debug', 'by/id.debug'),
      shop.attach('ran/app'),
      shop.attach('other/app.debug'),
    );
    expect(leaves(all)).toEqual(['beta?']);
    expect(candidatesOf(all, PATH)).toEqual([
      'ran/app used path',
      'by/id.debug used build-id',
      'other/app.debug refused',
    ]);
    expect(leaves(report(shop.attach('ran/app'), shop.attach('other/app.debug')))).toEqual(['(symbols-mismatch)']);
    expect(leaves(report(shop.attach('ran/app')))).toEqual(['(no-symbols)']);
  });

  test('of two builds that fit alike, the last is used, with a warning', () => {
    const both = report(shop.attach('other/app.debug'), shop.attach('ran/app.debug'));
    expect(leaves(both)).toEqual(['beta?']);
    expect(both.names.warnings[0]).toContain('more than one build');
  });

  describe('many programs of one name', () => {
    const programs = (count: number) => Array.from({ length: count }, (_, at) => at);
    const pathOf = (at: number) => `/farm/job${at}/app`;
    /** Each process runs its own `app`. */
    const farm = (count: number, files: SymbolFile[]) => {
      const maps = programs(count).map((at) => [10 + at, lines.replaceAll(PATH, pathOf(at))]);
      const samples = programs(count).map((at) => ({ pid: 10 + at, user }));
      return named(samples, [mapsFile(Object.fromEntries(maps)), ...files]);
    };

    test('each gets the files of its own folder, and is not compared with all the others', () => {
      const files = programs(300).flatMap((at) => [
        shop.attach('ran/app', `job${at}/app`),
        shop.attach('ran/app.debug', `debug/job${at}/app.debug`),
      ]);
      const report = farm(300, files);
      expect(new Set(leaves(report))).toEqual(new Set(['beta?']));
      expect(candidatesOf(report, pathOf(250))).toEqual([
        'job250/app used path',
        'debug/job250/app.debug used build-id',
      ]);
      expect(report.names.warnings).toEqual([
        expect.stringContaining('Too many files are called app'),
        expect.stringContaining('are unverified'),
      ]);
    });

    test('one program is still found among many files that do not fit', () => {
      const others = programs(100).map((at) => shop.attach('large/app.debug', `old${at}/app.debug`));
      expect(leaves(farm(1, [shop.attach('ran/app.debug'), ...others]))).toEqual(['beta?']);
    });

    test('a file that fits none of them is one warning', () => {
      expect(farm(20, [shop.attach('large/app')]).names.warnings).toEqual([
        expect.stringMatching(/^large\/app was refused for \/farm\/job0\/app: .* for 19 other objects too\.$/),
      ]);
    });
  });

  describe('without build ids', () => {
    const plain = (...files: SymbolFile[]) =>
      named([{ user: [BASE + shop.addressOf('plain/full', 'beta')] }], [mapsFile({ 10: lines }), ...files]);

    test('the debuglink’s checksum decides', () => {
      const linked = plain(
        shop.attach('plain/app'),
        shop.attach('plain-other/app.debug'),
        shop.attach('plain/app.debug'),
      );
      expect(candidatesOf(linked, PATH)).toEqual([
        'plain/app used path',
        'plain/app.debug used debuglink',
        'plain-other/app.debug refused',
      ]);
    });

    test('a debuglink to the binary’s own name finds the file in the debug folder', () => {
      const linked = plain(shop.attach('self/stripped', 'bin/app'), shop.attach('self/app', 'debug/bin/app'));
      expect(leaves(linked)).toEqual(['beta?']);
      expect(candidatesOf(linked, PATH)).toEqual(['bin/app used path', 'debug/bin/app used debuglink']);
    });
  });

  test('a stored file is never applied by its name, nor warned about; an attached one that fits nothing is', () => {
    const stored = report(shop.attach('ran/full', 'app', 'store'));
    expect([leaves(stored), stored.names.warnings]).toEqual([['(no-symbols)'], []]);
    expect(report(shop.attach('ran/full', 'tool')).names.warnings).toEqual([
      'tool fits nothing that was sampled, and was left out.',
    ]);
  });

  test.each(['app (1)', 'usr/lib/debug/usr/bin/app-1.2-3.el9.x86_64.debug', 'app.dbg'])(
    '%s is taken to be for app',
    (name) => {
      expect(leaves(report(shop.attach('ran/app.debug', name)))).toEqual(['beta?']);
    },
  );

  describe('skeletons', () => {
    const skeleton = () => shop.skeleton('ran/full', PATH);

    test('prove the file that has their symbols, and refuse another', () => {
      const same = report(skeleton(), shop.attach('ran/app.debug'));
      expect([leaves(same), same.names.warnings]).toEqual([['beta'], []]);
      expect(same.names.frames.line[leafFrame(same)]).toBeGreaterThan(0);
      const other = report(skeleton(), shop.attach('other/app.debug'));
      expect(leaves(other)).toEqual(['beta']);
      expect(candidatesOf(other, PATH)[1]).toBe('other/app.debug refused');
    });

    test.each(['_usr_bin_app', '%3Fusr%3Fbin%3Fapp', '\uf03fusr\uf03fbin\uf03fapp'])('are found as %s', (name) => {
      expect(leaves(report({ ...skeleton(), name: `objdump.0101_1200/${name}` }))).toEqual(['beta']);
    });

    test('do not name the deleted file that was at their path', () => {
      const maps = mapsFile({ 10: lines.replaceAll(PATH, `${PATH} (deleted)`) });
      expect(leaves(named([{ user }], [maps, skeleton()]))).toEqual(['(deleted-file)']);
    });

    test.each([[[11]], [[]]])('name only the host’s of two files at one path (known containers: %j)', (containers) => {
      const maps = mapsFile({ 10: lines, 11: shop.maps('ran/full', PATH, BASE, '00:2f 900') });
      const both = named(
        [
          { pid: 11, user },
          { pid: 10, user },
        ],
        [maps, skeleton()],
        { containers },
      );
      expect(leaves(both)).toEqual(['(no-symbols)', 'beta']);
      expect(both.names.objects.map(({ inode }) => inode)).toEqual(['900', '100']);
      expect(leaves(named([{ pid: 11, user }], [maps, skeleton()], { containers }))).toEqual(['(no-symbols)']);
    });

    test('cannot be proved for a file that only a container maps', () => {
      expect(leaves(named([{ user }], [mapsFile({ 10: lines }), skeleton()], { containers: [10] }))).toEqual(['beta?']);
    });
  });

  describe('a manifest', () => {
    const TRACED_AT = 2000;
    const withManifest = (
      { host = 'db1', inode = 100, changed = 1000, time = 3000, ...parts }: Record<string, any>,
      ...files: SymbolFile[]
    ) => {
      const text = `# tickscope-manifest 1\nhost ${host}\ntime ${time}\nfile fe:00 ${inode} ${shop.buildId('ran/app')} ${changed} - - ${PATH}\n`;
      return named([{ user }], [mapsFile({ 10: lines }), symbolFile('manifest', text, 'attached'), ...files], {
        ...parts,
        host: { hostname: 'db1.example.test' },
        recording: { durationNs: 1e9, startedAtMs: TRACED_AT * 1000 },
      });
    };
    const stored = () => shop.attach('ran/app.debug', 'by-id', 'store');

    test('alone gives the build id, by which files are proved or refused', () => {
      expect(withManifest({}).names.objects[0].buildId).toBe(shop.buildId('ran/app'));
      expect(leaves(withManifest({}, stored()))).toEqual(['beta']);
      expect(leaves(withManifest({}, shop.attach('other/app.debug')))).toEqual(['(symbols-mismatch)']);
    });

    test('speaks against an id that was read from the path only if the file changed about then', () => {
      const mappings = new MapsFile(mapsFile({ 10: lines }))
        .mappingsOf(10)!
        .map((mapping) => ({ ...mapping, buildId: shop.buildId('ran/app'), buildIdFrom: 'path' as const }));
      const after = (changed: number, inode = 100) =>
        leaves(withManifest({ changed, inode, time: 9000, mappings }, stored()));
      expect([after(1000), after(TRACED_AT + 0.5), after(1000, 101), after(8000, 101)].flat()).toEqual([
        'beta',
        'beta?',
        'beta?',
        'beta',
      ]);
      // perf’s own cache links the file after the last sample.
      expect(after(TRACED_AT + 2.5)).toEqual(['beta']);
    });

    test('says nothing of another host or another inode', () => {
      expect(leaves(withManifest({ inode: 101 }, stored()))).toEqual(['(no-symbols)']);
      expect(withManifest({ host: 'db2' }, stored()).names.warnings).toEqual([
        expect.stringContaining('it is from db2'),
      ]);
    });

    test('proves nothing where the file could have changed between it and the trace', () => {
      expect(leaves(withManifest({ changed: TRACED_AT + 60 }, stored()))).toEqual(['beta?']);
      expect(leaves(withManifest({ changed: TRACED_AT + 0.5 }, stored()))).toEqual(['beta?']);
      expect(leaves(withManifest({ time: TRACED_AT - 60 }, stored()))).toEqual(['beta?']);
    });
  });
});
