import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { corpusArchive, exportedText, loadReport } from './support/reports';
import { corpus, hasCorpus, sharedTool } from './support/shared';
import { hasTools } from './support/tools';

const jsonOf = async (...given: Parameters<typeof loadReport>) => exportedText(await loadReport(...given), 'json');

describe.skipIf(!hasCorpus || !hasTools('python3'))('the tables of real LinuxKI traces', () => {
  test.each(['slow-orders', 'postgres', 'mixed'])('%s agrees with its key', async (folder) => {
    const key = corpus(`linuxki/${folder}/expected-events.json`);
    const { stdout } = spawnSync('python3', [sharedTool('check-events'), key], {
      input: await jsonOf(corpusArchive(folder)),
      encoding: 'utf8',
    });
    expect(stdout).toMatch(/^0 differences in \d\d+ rows/);
  });

  test('slow-orders names its lock, file and disk, and finds what is wrong with them', async () => {
    const { locks, files, disks, findings } = JSON.parse(
      await jsonOf(corpusArchive('slow-orders'), [corpus('symbols/orders')]),
    );
    expect(locks).toEqual([expect.objectContaining({ name: 'journal_lock', use: 'contended' })]);
    expect([files[0].path, files[0].calls, disks[0].name]).toEqual(['/slow/orders.journal', 1191, 'vdb']);
    expect(findings.map(({ id }) => id)).toEqual(
      expect.arrayContaining(['slow-disk', 'contended-lock', 'failing-calls']),
    );
  });
});
