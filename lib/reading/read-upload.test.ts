import { readFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '@/lib/base/errors';
import { KERNEL, runkiArchive, tagged, tarOf, traceFile, USER } from '@/tests/support/linuxki';
import { exportedText, inputOf, loadReport, mixedArchive, type TestInput } from '@/tests/support/reports';
import { readUpload } from './read-upload';

const trace = traceFile([{ kind: 'hardclock', timeNs: 1, tid: 7, state: 'SYS', stack: [KERNEL, 0xffffffff81000010n] }]);
const kallsyms = (name: string) => `ffffffff81000000 T ${name}\nffffffff81000100 T next\nffffffff81000200 T last\n`;
const run = (host: string) => ({
  'ki.bin.000': trace,
  'uname-a': `Linux ${host} 6.1.0 #1 x86_64 GNU/Linux\n`,
  kallsyms: kallsyms(`on_${host}`),
});
const inFolder = (folder: string, members: object) =>
  Object.fromEntries(Object.entries(members).map(([name, bytes]) => [`${folder}/${name}`, bytes]));

async function captures(...inputs: TestInput[]) {
  const upload = await readUpload(inputs.map(inputOf), { keepTexts: true });
  upload.close();
  return upload.captures;
}

/** Each capture's name, with the first symbol of each kallsyms that it was given. */
async function symbolsByCapture(...inputs: TestInput[]) {
  const firstSymbol = ({ source }: any) => Buffer.from(source.read(0, 100)).toString().split(/\s/)[2];
  return Object.fromEntries(
    (await captures(...inputs)).map(({ profile, symbolFiles }) => [profile.name, symbolFiles.map(firstSymbol)]),
  );
}

describe('several captures', () => {
  const pack = (members: Record<string, Uint8Array | string>) => ({ name: 'case.tar', bytes: tarOf(members) });

  test('two tags in one folder each keep their own files', async () => {
    const members = { ...tagged(run('a'), '0101_1200'), ...tagged(run('b'), 'nightly') };
    expect(await symbolsByCapture(pack(members))).toEqual({ 'a.0101_1200': ['on_a'], 'b.nightly': ['on_b'] });
  });

  test('so do a cluster’s archives with one tag', async () => {
    const archives = ['a', 'b'].map((host) => runkiArchive(run(host), { host }));
    const expected = { 'a.0101_1200': ['on_a'], 'b.0101_1200': ['on_b'] };
    expect(await symbolsByCapture(pack(Object.fromEntries(archives.map(({ name, bytes }) => [name, bytes]))))).toEqual(
      expected,
    );
    expect(await symbolsByCapture(...archives)).toEqual(expected);
  });

  test('a host whose trace is missing lends its symbols to no other', async () => {
    const { kallsyms: symbols, 'uname-a': uname } = run('b');
    const members = {
      ...inFolder('a', tagged({ 'ki.bin.000': trace })),
      ...inFolder('b', tagged({ kallsyms: symbols, 'uname-a': uname })),
    };
    expect(await symbolsByCapture(pack(members))).toEqual({ '0101_1200': [] });
  });

  test('a file beside the archives is offered to each, as attached', async () => {
    const [{ symbolFiles }] = await captures(runkiArchive(run('a')), { name: 'kallsyms', bytes: kallsyms('later') });
    expect(symbolFiles.map(({ origin }) => origin)).toEqual(['capture', 'attached']);
  });

  test('two of one name are named after their folders', async () => {
    const members = { ...inFolder('x', tagged(run('a'))), ...inFolder('y', tagged(run('a'))) };
    expect(Object.keys(await symbolsByCapture(pack(members)))).toEqual(['x/a.0101_1200', 'y/a.0101_1200']);
    const stacks = 'main;work 3\nmain;rest 2\n';
    const nested = pack({
      'case/db1/out/cpu.folded': stacks,
      'case/db2/out/cpu.folded': stacks,
      'case/b.folded': stacks,
    });
    expect(Object.keys(await symbolsByCapture(nested))).toEqual(['db1/cpu.folded', 'db2/cpu.folded', 'b.folded']);
  });

  test('or numbered, where those are the same', async () => {
    const input = { name: 'cpu.folded', bytes: 'main;work 3\nmain;rest 2\n' };
    expect(Object.keys(await symbolsByCapture(input, input, input))).toEqual([
      'cpu.folded',
      'cpu.folded~2',
      'cpu.folded~3',
    ]);
  });

  test('damage is told only by the capture that it is in', async () => {
    const whole = tarOf({ ...tagged(run('b')), log: 'x'.repeat(5000) });
    const read = await captures(runkiArchive(run('a')), {
      name: 'b.tar',
      bytes: whole.subarray(0, whole.length - 3000),
    });
    expect(read.map(({ profile }) => profile.warnings)).toEqual([
      [],
      [expect.stringContaining('b.tar breaks off at log')],
    ]);
  });

  test('loose files are known by their content, whatever their names', async () => {
    const { names } = await loadReport([
      { name: 'one', bytes: trace },
      { name: 'two.gz', bytes: gzipSync(kallsyms('found')) },
    ]);
    expect(names.functions.map(({ name }) => name)).toEqual(['found']);
  });
});

describe('unusable input', () => {
  test.each([
    ['empty.tgz', '', 'empty.tgz is an empty file.'],
    ['photo.jpg', Buffer.from(`ffd8ffe000104a464946${'00'.repeat(99)}`, 'hex'), 'photo.jpg is a JPEG image.'],
    ['login.tgz', '<!DOCTYPE html><title>Sign in</title>', 'login.tgz is a web page.'],
    [
      'docs.tgz',
      gzipSync(tarOf({ notes: 'some words\n', kallsyms: kallsyms('a') })),
      'docs.tgz holds no trace, only 2 other files: notes (text in no known format) and kallsyms (a list of kernel symbols).',
    ],
    ['early.tar', tarOf({ notes: 'x'.repeat(5000) }).subarray(0, 3000), 'early.tar breaks off at notes'],
  ])('%s says what was found and what is needed', async (name, bytes, found) => {
    const error = await captures({ name, bytes }).catch((failure) => failure);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(found);
    expect(error.message).toContain('\nTickscope reads a LinuxKI archive');
  });
});

describe('damage', () => {
  test('a cut kallsyms is left out, because the symbols that remain would stretch', async () => {
    const archive = tarOf(tagged({ 'ki.bin.000': trace, kallsyms: kallsyms('a').repeat(100) }));
    const [{ symbolFiles, profile }] = await captures({ name: 'cut.tar', bytes: archive.subarray(0, 4000) });
    expect(symbolFiles).toEqual([]);
    expect(profile.warnings).toContainEqual(expect.stringContaining('kallsyms.0101_1200 is incomplete'));
  });

  test('a real archive that is cut gives what could be read, and says where it broke', async () => {
    const bytes = readFileSync(mixedArchive).subarray(0, 1_500_000);
    const { profile } = await loadReport({ name: 'cut.tgz', bytes });
    const reachable = gunzipSync(bytes, { finishFlush: 2 });
    expect(profile.warnings[0]).toMatch(/^cut.tgz breaks off at ki.bin.001.1225_0900 \(unexpected end of file\)/);
    expect(profile.recording.records).toBe(
      (await loadReport({ name: 'cut.tar', bytes: reachable })).profile.recording.records,
    );
    expect(profile.events[0].samples.length).toBeGreaterThan(1111);
  });

  test('changed bytes give a report or a clear error, never a crash', async () => {
    const records = [0, 1, 2].flatMap((at) => [
      {
        kind: 'hardclock',
        timeNs: at * 9 + 1,
        tid: 7,
        state: 'SYS',
        stack: [KERNEL, 0xffffffff81000010n, USER, 0x1000n],
      },
      {
        kind: 'switch',
        timeNs: at * 9 + 2,
        tid: 7,
        name: 'a',
        state: at,
        next: 8,
        stack: [KERNEL, 0xffffffff81000010n],
      },
      { kind: 'wakeup', timeNs: at * 9 + 3, tid: 8, woken: 7 },
    ]);
    const archive = tarOf(tagged({ ...run('a'), 'ki.bin.000': traceFile(records as any) }));
    const changes = fc.array(fc.tuple(fc.nat(1600), fc.constantFrom(0, 1, 0x7f, 0x80, 0xff)), {
      minLength: 1,
      maxLength: 12,
    });
    const property = fc.asyncProperty(changes, async (edits) => {
      const bytes = Buffer.from(archive);
      for (const [at, byte] of edits) bytes[at < 40 ? at * 4 : at] = byte;
      const outcome = await loadReport({ name: 'x.tar', bytes }).catch((error) => error);
      if (outcome instanceof Error) expect(outcome).toBeInstanceOf(InputError);
      else expect(JSON.parse(await exportedText(outcome, 'json')).samples).toBeLessThanOrEqual(9);
    });
    await fc.assert(property, { seed: 4, numRuns: Number(process.env.FUZZ_RUNS ?? 300) });
  });
});

test('CRLF and a byte order mark in every text member change nothing', async () => {
  const [{ texts, symbolFiles }] = await captures(mixedArchive);
  const whole = ({ source }: any) => Buffer.from(source.read(0, source.size));
  const resaved = texts.map((text) => [text.path, `\ufeff${whole(text).toString().replaceAll('\n', '\r\n')}`]);
  const skeletons = symbolFiles
    .filter(({ kind }) => kind === 'elf')
    .map((file) => [file.name.replace(/^[^/]*\//, ''), whole(file)]);
  const original = gunzipSync(readFileSync(mixedArchive));
  const traces = [0, 1, 2, 3].map((cpu) => {
    const name = `ki.bin.00${cpu}.1225_0900`;
    const header = original.indexOf(`${name}\0`);
    return [
      name,
      original.subarray(
        header + 512,
        header + 512 + parseInt(original.toString('latin1', header + 124, header + 135), 8),
      ),
    ];
  });
  const json = async (input: TestInput) => exportedText(await loadReport(input), 'json');
  expect(
    await json({ name: 'resaved.tar', bytes: tarOf(Object.fromEntries([...resaved, ...skeletons, ...traces])) }),
  ).toBe(await json(mixedArchive));
});
