import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { expect, test } from 'vitest';
import { jsonOf } from '@/tests/support/importers';
import { loadReport } from '@/tests/support/reports';
import { folderOf } from '@/tests/support/scratch-folders';

const BLUR = 'blur_with_a_name_that_is_long_enough_to_be_numbered(float*)';
const TABLE = `
  CREATE TABLE rocpd_dispatch (dispatch_id, name, start, "end");
  INSERT INTO rocpd_dispatch VALUES
    (1, '${BLUR}.kd', 9007199254740993, 9007199254741994), (2, 'sharpen', 9007199254750001, 9007199254750501),
    (3, '${BLUR}.kd', 9007199254760001, 9007199254762001);`;
const KERNELS = `${TABLE}
  CREATE VIEW kernels AS SELECT *, "end" - start AS duration, 2 AS agent_abs_index, 1 AS queue_id,
    1024 AS grid_x, 2 AS grid_y, 1 AS grid_z, 64 AS workgroup_x, 1 AS workgroup_y, 1 AS workgroup_z,
    16 AS sgpr_count, 24 AS arch_vgpr_count, NULL AS accum_vgpr_count FROM rocpd_dispatch;`;
const ENDLESS = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)';

function databaseOf(sql: string) {
  const path = join(folderOf({ 'results.db': '' }), 'results.db');
  const database = new Sqlite(path);
  database.exec(sql);
  database.close();
  return readFileSync(path);
}
const load = (bytes: Buffer) => loadReport({ name: '4711_results.db', bytes });

test('reads dispatches, with every digit of their times', async () => {
  const report = await load(databaseOf(KERNELS));
  expect(await jsonOf(report)).toMatchObject({
    format: 'rocprofv3',
    capture: '4711',
    warnings: [],
    gpu: {
      kernels: [
        { name: BLUR, calls: 2, totalNs: 3001 },
        { name: 'sharpen', calls: 1, totalNs: 500 },
      ],
    },
  });
  const { dispatches, launches, queues } = report.profile.gpu!;
  expect([...dispatches.startNs]).toEqual([0, 9008, 19_008]);
  expect(queues).toEqual([{ device: '2', queue: '1' }]);
  expect(launches).toMatchObject([
    { grid: [1024, 2, 1], group: [64, 1, 1], vectorRegisters: 24, scalarRegisters: 16, accumulationRegisters: null },
  ]);
});

test('joins counters to their dispatches', async () => {
  const counters = `CREATE VIEW counters_collection AS SELECT dispatch_id, name AS kernel_name, agent_abs_index,
    'SQ_WAVES' AS counter_name, dispatch_id * 1.125 AS value FROM kernels;`;
  const { gpu } = (await load(databaseOf(KERNELS + counters))).profile;
  expect(gpu!.counters.map(({ name, values }) => [name, ...values])).toEqual([['SQ_WAVES', 1.125, 2.25, 3.375]]);
});

test('a run without kernels is a report', async () => {
  const report = await load(databaseOf(`${KERNELS} DELETE FROM rocpd_dispatch;`));
  expect(await jsonOf(report)).toMatchObject({ format: 'rocprofv3', findings: [{ id: 'gpu-no-kernels' }] });
});

test.each([
  ['no view of kernels', TABLE, /no "kernels" view/],
  [
    'endless rows',
    `${TABLE} CREATE VIEW kernels AS ${ENDLESS} SELECT 'k' AS name FROM n`,
    /more rows than it can hold/,
  ],
  ['text that is not UTF-8', `${TABLE} CREATE VIEW kernels AS SELECT CAST(x'ff41' AS TEXT) AS name`, /damaged/],
  ['a view that loads code', `${TABLE} CREATE VIEW kernels AS SELECT load_extension('none') AS name`, /damaged/],
])('refuses a database with %s', async (_, sql, message) => {
  await expect(load(databaseOf(sql))).rejects.toThrow(message);
});

test('refuses a database that is cut short', async () => {
  await expect(load(databaseOf(KERNELS).subarray(0, 4200))).rejects.toThrow(/4711_results\.db: .*cut short or damaged/);
});

test('stops a view that never answers', { timeout: 60_000 }, async () => {
  const sql = `${TABLE} CREATE VIEW kernels AS ${ENDLESS} SELECT 'k' AS name FROM n WHERE i < 0`;
  await expect(load(databaseOf(sql))).rejects.toThrow(/no answer within 11 s/);
});
