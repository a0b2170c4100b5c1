import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import type { Report } from '@/lib/profile/report';
import { candidatesOf } from '@/tests/support/naming';
import { corpusArchive, exportedText, loadReport, mixedArchive } from '@/tests/support/reports';
import { corpus, hasCorpus, sharedTool } from '@/tests/support/shared';

const BILLING = '/opt/acme/billing';
const withSymbols = (...paths: string[]) => loadReport(mixedArchive, paths.map(corpus));

const namesIn = ({ names }: Report, path: string) =>
  names.functions
    .filter(({ object }) => names.objects[object]?.path === path)
    .map(({ name, unknown, unverified }) => unknown?.reason ?? `${name}${unverified ? '?' : ''}`);

describe.skipIf(!hasCorpus)('a real capture, with symbols attached later', () => {
  test('matches its key', async () => {
    const report = await withSymbols('linuxki/mixed/later', 'symbols/acme', 'symbols/debug', 'symbols/system');
    const input = await exportedText(report, 'json');
    const { stdout } = spawnSync(sharedTool('check-report'), [corpus('linuxki/mixed/expected-with-symbols.json')], {
      input,
      encoding: 'utf8',
    });
    expect(stdout).toBe('0 differences over 4433 samples\n');
    expect(namesIn(report, '/opt/acme/orders')).toContainEqual(expect.stringMatching(/@plt$/));
  });

  test('a debug file alone names its program, unverified whichever build it is of', async () => {
    expect(namesIn(await withSymbols('symbols/debug/billing.debug'), BILLING)).toContain('compute_tax?');
    const other = namesIn(await withSymbols('symbols/other-build'), BILLING);
    expect(other.filter((name) => name.endsWith('?')).length).toBeGreaterThan(0);
    expect(other.filter((name) => !name.endsWith('?') && name !== 'symbol-gap')).toEqual([]);
  });

  test('with the binary at hand, another build’s debug file is refused', async () => {
    const report = await withSymbols('symbols/acme/billing', 'symbols/other-build');
    expect(candidatesOf(report, BILLING)).toEqual(['billing used path', 'other-build/billing.debug refused']);
    expect(new Set(namesIn(report, BILLING))).toEqual(new Set(['symbols-mismatch']));
  });

  test('a kallsyms from another boot is refused', async () => {
    const report = await loadReport(corpusArchive('mixed-after'), [corpus('linuxki/mixed/later/kallsyms.gz')]);
    expect(report.names.warnings).toContainEqual(expect.stringMatching(/kallsyms.* was refused.*another boot/));
  });

  test('a module’s file and /proc/modules name what kallsyms lacks', async () => {
    const [byFile, byKallsyms] = [
      await withSymbols('symbols/acme/acmeguard.ko', 'linuxki/mixed/later/modules'),
      await withSymbols('linuxki/mixed/later/kallsyms.gz'),
    ].map((report) => namesIn(report, 'acmeguard'));
    expect(byKallsyms.length).toBeGreaterThan(0);
    expect(byFile).toEqual(byKallsyms.map((name) => `${name}?`));
  });
});
