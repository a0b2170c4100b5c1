import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readSymbolFiles } from '@/lib/reading/read-symbols';
import { readUpload } from '@/lib/reading/read-upload';
import { acme, billingManifest } from '@/tests/support/acme';
import { mapsFile, profileOf, symbolFile } from '@/tests/support/naming';
import { inputOf, mixedArchive } from '@/tests/support/reports';
import { fixture } from '@/tests/support/shared';
import { Evidence } from './evidence';
import { fileOutcomes } from './file-outcomes';
import { nameProfile } from './name-profile';

/** For each attached file, its status and then its detail. */
async function outcomesOf(trace: string, attached: Record<string, Uint8Array | string>) {
  const upload = await readUpload([inputOf(trace)]);
  const extra = await readSymbolFiles(Object.entries(attached).map(([name, bytes]) => inputOf({ name, bytes })));
  try {
    const [{ profile, symbolFiles }] = upload.captures;
    const files = [...symbolFiles, ...extra.files];
    const evidence = new Evidence(files);
    const outcomeOf = fileOutcomes(nameProfile(profile, files, evidence), evidence);
    return extra.files.map(outcomeOf).map((outcome) => outcome && `${outcome.status}: ${outcome.detail}`);
  } finally {
    for (const opened of [upload, extra]) opened.close();
  }
}

const cubin = readFileSync(fixture('debuggers/kernel.sm_80.cubin'));
const like = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

test('files of another boot, host, process or machine are refused, each with its reason', async () => {
  const outcomes = await outcomesOf(mixedArchive, {
    kallsyms: 'ffffffffa5c00000 T _text\nffffffffa5c00000 T _stext\nffffffffa5c01000 T _etext\n',
    modules: 'acmecrypt 16384 0 - Live 0xffffffffc0f00000 (OE)\n',
    manifest: billingManifest().replace('shop1', 'shop2'),
    'perf-999.map': acme('perf-150.map'),
    'kernel.cubin': cubin,
  });
  expect(outcomes).toEqual(
    like(
      /^refused: .*another boot/,
      /^refused: .*another boot/,
      /^refused: .*it is from shop2/,
      /^refused: .*process 999/,
      /^refused: .*GPU code adds nothing/,
    ),
  );
});

test('a file that is cut too short to fit anything is said to be damaged', async () => {
  const outcomes = await outcomesOf(mixedArchive, { 'download.debug': acme('billing.debug').subarray(0, 100) });
  expect(outcomes).toEqual(like(/^refused: It is damaged.*cut short/));
});

test('a file that is used says for what, and whose names it replaces', async () => {
  const outcomes = await outcomesOf(mixedArchive, {
    'old/billing.debug': acme('billing.debug'),
    'new/billing.debug': acme('other-build/billing.debug'),
    'old/perf-150.map': acme('perf-150.map'),
    'new/perf-150.map': acme('perf-150.map').toString().replaceAll('Rule', 'Law'),
    unrelated: readFileSync(fixture('cases/go-build-id/debuginfo')),
  });
  expect(outcomes).toEqual([
    ...like(
      /^refused: .*another build/,
      /^used: For \/opt\/acme\/billing .*Nothing proves.*replaces old\/billing.debug/,
      /^used: .*process 150 \(JIT map\).$/,
      /^used: .*differs from old\/perf-150.map, its names replace those/,
    ),
    null,
  ]);
});

test('of two GPU files, the one that fits the log is used', async () => {
  const other = readFileSync(fixture('gpu-code/zstd.fatbin'));
  expect(
    await outcomesOf(fixture('debuggers/cricket-checkpoint.log'), { 'a.fatbin': other, 'b.cubin': cubin }),
  ).toEqual(like(/^refused: .*GPU code adds nothing/, /^used: For its kernels/));
});

test('of two programs with one name, neither file is said to replace the other', () => {
  const mapped = (folder: string) => `10001000-10002000 r-xp 00001000 fe:00 7 /opt/${folder}/billing\n`;
  const files = [
    mapsFile({ 10: mapped('old'), 11: mapped('new') }),
    symbolFile('old/billing.debug', acme('billing.debug'), 'attached'),
    symbolFile('new/billing.debug', acme('other-build/billing.debug'), 'attached'),
  ];
  const evidence = new Evidence(files);
  const profile = profileOf([10, 11].map((pid) => ({ pid, user: [0x10001150] })));
  const outcomeOf = fileOutcomes(nameProfile(profile, files, evidence), evidence);
  expect(files.slice(1).map((file) => outcomeOf(file)?.detail)).toEqual(
    like(/^For \/opt\/old\/billing .* the one that ran\.$/, /^For \/opt\/new\/billing .* the one that ran\.$/),
  );
});
