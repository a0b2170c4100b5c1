import { loadReport } from '@/tests/support/reports';
import { execFileSync } from 'node:child_process';
import {
  closeSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { LimitError } from '@/lib/base/errors';
import { tarHeader, tarOf } from '@/tests/support/linuxki';
import { hasTools } from '@/tests/support/tools';
import { Spool } from './spool';
import { walk, type Input } from './walk';

const folder = mkdtempSync(join(tmpdir(), 'tickscope-archive-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

async function unpack(input: Input | Uint8Array) {
  const spool = new Spool();
  const files: Record<string, Buffer> = {};
  const cut: string[] = [];
  const damage = await walk([input instanceof Uint8Array ? { name: 'in', source: memorySource(input) } : input], {
    spool,
    async visit(member) {
      const source = await member.seekable();
      files[member.path] = Buffer.from(source.read(0, source.size));
      if (member.wasCut()) cut.push(member.path);
    },
  }).finally(() => spool.close());
  return { files, cut, warnings: damage.map(({ message }) => message) };
}

/** Compresses about twofold, and is never taken for text or an archive. */
function noise(length: number, seed = 1) {
  const bytes = Buffer.alloc(length);
  for (let at = 0; at < length; at++) bytes[at] = (seed = (Math.imul(seed, 1664525) + 1013904223) | 0) >>> 28;
  return bytes;
}

function expectFiles(actual: Record<string, Buffer>, expected: Record<string, Buffer>) {
  expect(Object.keys(actual).sort()).toEqual(Object.keys(expected).sort());
  for (const [name, bytes] of Object.entries(expected)) expect(actual[name].equals(bytes), name).toBe(true);
}

const shell = (script: string, input?: Uint8Array) =>
  execFileSync('sh', ['-c', script], { cwd: folder, input, maxBuffer: 2 ** 28 });
const contents = { 'a.bin': noise(300_000), 'deep/b.txt': Buffer.from('two\nlines\n'), empty: Buffer.alloc(0) };
const under = (prefix: string) =>
  Object.fromEntries(Object.entries(contents).map(([name, bytes]) => [`${prefix}/${name}`, bytes]));
mkdirSync(join(folder, 'tree/deep'), { recursive: true });
for (const [name, bytes] of Object.entries(contents)) writeFileSync(join(folder, 'tree', name), bytes);

describe('packing', () => {
  const packings = {
    tar: 'tar -cf - -C tree .',
    gzip: 'tar -cf - -C tree . | gzip',
    xz: 'tar -cf - -C tree . | xz',
    zstd: 'tar -cf - -C tree . | zstd',
    bzip2: 'tar -cf - -C tree . | bzip2',
    zip: 'cd tree && zip -qr - . | cat',
    cpio: 'cd tree && find . -type f -size +0 | cpio --quiet -o -H newc',
  };
  for (const [tool, script] of Object.entries(packings)) {
    test.skipIf(!hasTools(tool))(`${tool} is known by its content`, async () => {
      const { files, warnings } = await unpack(shell(script));
      expectFiles({ 'in/empty': contents.empty, ...files }, under('in'));
      expect(warnings).toEqual([]);
    });

    test.skipIf(!hasTools(tool))(`a cut ${tool} says that it broke`, async () => {
      const whole = shell(script);
      const { files, warnings } = await unpack(whole.subarray(0, whole.length >> 1));
      expect(warnings).toEqual([expect.stringMatching(/^in breaks off /)]);
      const read = files['in/a.bin'] ?? Buffer.alloc(0);
      expect(read.equals(contents['a.bin'].subarray(0, read.length))).toBe(true);
      // bzip2 gives nothing of a block that is not whole.
      if (tool !== 'bzip2') expect(read.length).toBeGreaterThan(100_000);
    });
  }

  for (const tool of ['gzip', 'xz', 'zstd', 'bzip2']) {
    test.skipIf(!hasTools(tool))(`a changed byte in ${tool} never changes a file without a warning`, async () => {
      const file = noise(6000);
      const whole = shell(tool, tarOf({ file }));
      const change = async (at: number, bits: number) => {
        const { files, warnings } = await unpack(whole.map((byte, index) => (index === at ? byte ^ bits : byte)));
        if (warnings.length === 0) expectFiles(files, { 'in/file': file });
      };
      const pastMagic = fc.integer({ min: 10, max: whole.length - 1 });
      await fc.assert(fc.asyncProperty(pastMagic, fc.integer({ min: 1, max: 255 }), change), { seed: 8, numRuns: 60 });
    });
  }

  test.skipIf(!hasTools('zstd'))('zstd with a wrong checksum gives everything, and a huge window is read', async () => {
    const spoiled = shell(packings.zstd);
    spoiled[spoiled.length - 1] ^= 1;
    const { files, warnings } = await unpack(spoiled);
    expectFiles(files, under('in'));
    expect(warnings).toEqual([expect.stringMatching(/^in fails its checksum/)]);
    expectFiles((await unpack(shell(`${packings.zstd} --long=30`))).files, under('in'));
    expectFiles((await unpack(shell(`${packings.zstd} --long=31`))).files, under('in'));
  });

  test.skipIf(!hasTools('xz', 'zip'))('archives nest, also xz inside xz', async () => {
    writeFileSync(join(folder, 'inner.tar.xz'), shell(packings.xz));
    const { files } = await unpack(shell('tar -cf - inner.tar.xz | xz > outer.txz && zip -q - outer.txz | cat'));
    expectFiles(files, under('in/outer.txz/inner.tar.xz'));
  });

  test('gzip streams and tars that were joined with cat are read through', async () => {
    const { files } = await unpack(Buffer.concat([gzipSync(tarOf({ one: '1' })), gzipSync(tarOf({ two: '2' }))]));
    expect(Object.keys(files)).toEqual(['in/one', 'in/two']);
  });

  test('a large gzip is exact', async () => {
    const large = noise(40 * 2 ** 20);
    expectFiles((await unpack(gzipSync(tarOf({ large }), { level: 1 }))).files, { 'in/large': large });
  });

  test('a folder is read in name order, past a loop and a dead link', async () => {
    shell('cp -r tree linked');
    symlinkSync('..', join(folder, 'linked/deep/up'));
    symlinkSync('nowhere', join(folder, 'linked/dead'));
    const { files, warnings } = await unpack({ name: 'linked/', path: join(folder, 'linked') });
    expect(Object.keys(files)).toEqual(Object.keys(under('linked')));
    expect(warnings).toEqual([]);
  });

  test.skipIf(!hasTools('dpkg-deb'))('a .deb gives its payload', async () => {
    shell('cp -r tree deb && mkdir -m 755 deb/DEBIAN');
    writeFileSync(
      join(folder, 'deb/DEBIAN/control'),
      'Package: x\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: x\n',
    );
    shell('dpkg-deb --build deb x.deb');
    expectFiles((await unpack(readFileSync(join(folder, 'x.deb')))).files, under('in'));
  });

  test.skipIf(!hasTools('rpmbuild'))('an .rpm gives its payload', async () => {
    const spec = [
      'Name: x',
      'Version: 1',
      'Release: 1',
      'Summary: x',
      'License: MIT',
      'BuildArch: noarch',
      '%description',
      '%install',
    ];
    writeFileSync(
      join(folder, 'x.spec'),
      [...spec, `cp -r ${folder}/tree/* %{buildroot}`, '%files', '/a.bin', '/deep/b.txt', '/empty'].join('\n'),
    );
    shell('HOME=$PWD rpmbuild --quiet -bb --define "_topdir $PWD/rpm" x.spec 2>&1');
    const { files, warnings } = await unpack(readFileSync(join(folder, 'rpm/RPMS/noarch/x-1-1.noarch.rpm')));
    expectFiles({ 'in/empty': contents.empty, ...files }, under('in'));
    expect(warnings).toEqual([]);
  });

  test.skipIf(!hasTools('zip'))('an encrypted zip says so', async () => {
    const { files, warnings } = await unpack(shell('cd tree && zip -q -P secret - a.bin | cat'));
    expect(files).toEqual({});
    expect(warnings).toEqual([expect.stringContaining('in/a.bin is left out: it is encrypted')]);
  });
});

describe('tar', () => {
  const name = `${'long-name-'.repeat(15)}.bin`;
  const descriptor = openSync(join(folder, name), 'w');
  // More regions than a header and its first extension hold.
  for (let region = 0; region < 30; region++)
    writeSync(descriptor, noise(5000, region), 0, 5000, 70_000 + region * 131_072);
  closeSync(descriptor);
  truncateSync(join(folder, name), 9 * 2 ** 20);

  test
    .skipIf(process.platform !== 'linux')
    .each([
      '--format=gnu',
      '--format=oldgnu',
      ...['0.0', '0.1', '1.0'].map((version) => `--format=pax --sparse-version=${version}`),
    ])('sparse members are exact with %s', async (flags) => {
    const archive = shell(`tar -cSf - ${flags} ${name} tree/a.bin`);
    expect(archive.length).toBeLessThan(2 ** 20);
    expectFiles((await unpack(archive)).files, {
      [`in/${name}`]: readFileSync(join(folder, name)),
      'in/tree/a.bin': contents['a.bin'],
    });
  });

  test('names cannot climb out of the archive', async () => {
    const { files } = await unpack(tarOf({ '../../up': 'x', '/etc/absolute': 'y' }));
    expect(Object.keys(files)).toEqual(['in/up', 'in/etc/absolute']);
  });

  test('a damaged header costs one file', async () => {
    const archive = tarOf({ one: '1', two: '2', three: '3' });
    archive[1024] ^= 0xff;
    const { files, warnings } = await unpack(archive);
    expect(Object.keys(files)).toEqual(['in/one', 'in/three']);
    expect(warnings).toEqual([expect.stringContaining('damaged tar header')]);
  });

  test.each(['', '7'])(
    'binary data whose signed sum happens to be its bytes at the checksum, "%s", is no tar',
    async (digit) => {
      const bytes = Buffer.alloc(2048);
      // Kernel addresses are full of these, which count as -1 each.
      bytes.fill(0xff, 160, 160 + 8 * 32 - Number(digit)).write(digit, 148);
      const { files, warnings } = await unpack(tarOf({ 'ki.bin.000': bytes }));
      expectFiles(files, { 'in/ki.bin.000': bytes });
      expect(warnings).toEqual([]);
    },
  );

  test('a cut is told once, with the file it falls in', async () => {
    const whole = gzipSync(tarOf({ 'inner.tgz': gzipSync(tarOf({ first: 'whole', second: noise(400_000) })) }));
    const { cut, warnings } = await unpack(whole.subarray(0, 100_000));
    expect(cut).toEqual(['in/inner.tgz/second']);
    expect(warnings).toEqual([
      'in breaks off at inner.tgz/second (unexpected end of file). Only what came before that was read.',
    ]);
  });

  test('a wrong checksum gives every file, and a warning', async () => {
    const archive = gzipSync(tarOf(contents));
    archive[archive.length - 6] ^= 1;
    const { files, warnings } = await unpack(archive);
    expectFiles(files, under('in'));
    expect(warnings).toEqual([expect.stringContaining('fails its checksum')]);
  });

  test('any files come back, however the stream is chunked', async () => {
    const files = fc.dictionary(
      fc.stringMatching(/^[a-z]{1,20}$/),
      fc.nat(3000).map((length) => noise(length + 64)),
      { minKeys: 1, maxKeys: 6 },
    );
    const property = fc.asyncProperty(
      files,
      fc.integer({ min: 1, max: 2000 }),
      fc.boolean(),
      async (members, step, gzipped) => {
        const archive = gzipped ? gzipSync(tarOf(members)) : tarOf(members);
        // One buffer for every chunk, as the file reader does it.
        async function* chunks() {
          const reused = Buffer.alloc(step);
          for (let at = 0; at < archive.length; at += step) yield reused.subarray(0, archive.copy(reused, 0, at));
        }
        const expected = Object.fromEntries(Object.entries(members).map(([member, bytes]) => [`in/${member}`, bytes]));
        expectFiles((await unpack({ name: 'in', chunks: chunks() })).files, expected);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

describe('text', () => {
  const text = 'première ligne\nsecond line\n';
  const utf16 = Buffer.from(`\ufeff${text}`, 'utf16le');
  test.each([
    ['a UTF-8 mark', Buffer.from(`\ufeff${text}`)],
    ['UTF-16', utf16],
    ['big-endian UTF-16', Buffer.from(utf16).swap16()],
  ])('with %s becomes plain UTF-8', async (_, bytes) => {
    expect((await unpack(bytes)).files.in.toString()).toBe(text);
    expect((await unpack(gzipSync(bytes))).files.in.toString()).toBe(text);
  });

  test.each<[string, Buffer, RegExp?]>([
    ['UTF-16 without a mark', Buffer.from('main;work 3\nmain;rest 2\n', 'utf16le')],
    [
      'lines that end in a return alone',
      Buffer.from('main;work 3\rmain;rest 2\r'),
      /a.folded.*carriage returns.*tr '\\r'/,
    ],
  ])('%s is not guessed at, and so is no text', async (_, bytes, said = /a.folded.*binary data/s) => {
    await expect(loadReport({ name: 'a.folded', bytes })).rejects.toThrow(said);
  });

  test('binary data that starts like a mark is left alone', async () => {
    const bytes = Buffer.concat([Buffer.of(0xff, 0xfe), noise(1000)]);
    expectFiles((await unpack(bytes)).files, { in: bytes });
  });
});

describe('limits', () => {
  test('a decompression bomb is refused', async () => {
    const zeros = gzipSync(Buffer.alloc(2 ** 26));
    const bomb = Buffer.concat([gzipSync(tarHeader('zeros', 2 ** 33 - 1)), ...Array(128).fill(zeros)]);
    const refusal = walk([{ name: 'bomb.tgz', source: memorySource(bomb) }], {
      spool: new Spool(),
      visit: async () => {},
    });
    await expect(refusal).rejects.toThrow(
      /^bomb.tgz: past the limit on compression ratio.*TICKSCOPE_MAX_INFLATION_RATIO/,
    );
  });

  test.each([
    ['TICKSCOPE_MAX_MEMBERS', '3', tarOf({ a: '', b: '', c: '', d: '' })],
    ['TICKSCOPE_MAX_PATH_LENGTH', '20', tarOf({ 'ten-letters': tarOf({ 'ten-letters': 'x' }) })],
    ['TICKSCOPE_MAX_NESTING', '2', tarOf({ a: tarOf({ b: tarOf({ c: 'x' }) }) })],
    ['TICKSCOPE_MAX_NESTING', '1', gzipSync(gzipSync(gzipSync('x')))],
    ['TICKSCOPE_MAX_INFLATED_BYTES', '1M', gzipSync(tarOf({ a: Buffer.alloc(2 ** 21) }))],
  ])('%s=%s', async (variable, value, archive) => {
    expect((await unpack(archive)).warnings).toEqual([]);
    vi.stubEnv(variable, value);
    await expect(unpack(archive)).rejects.toSatisfy(
      (error) => error instanceof LimitError && error.message.includes(variable),
    );
  });

  test.skipIf(process.platform !== 'linux')('holes count before any is filled', async () => {
    const archive = shell('truncate -s 1T holes && tar -cSf - holes && rm holes');
    await expect(unpack(archive)).rejects.toThrow(/^in\/holes: past the limit on inflated size/);
  });
});
