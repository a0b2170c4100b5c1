// rocpd, the SQLite database that rocprofv3 writes unless it is asked for CSV.
import type { Member } from '@/lib/archive/member';
import { InputError } from '@/lib/base/errors';
import { plural } from '@/lib/base/format';
import { DispatchReader } from './dispatches';
import { Header } from './header';
import { NumberReader } from './numbers';
import type { TableFile } from './read-tables';
import { readUntrustedSqlite } from './untrusted-sqlite';

const SHARED_COLUMNS = {
  dispatch_id: 'Dispatch_Id',
  pid: 'Process_Id',
  agent_abs_index: 'Agent_Id',
  queue_id: 'Queue_Id',
  start: 'Start_Timestamp',
  end: 'End_Timestamp',
  duration: 'Duration',
  scratch_size: 'Scratch_Size',
  // Releases differ in their name for it.
  arch_vgpr_count: 'Arch_VGPR',
  vgpr_count: 'VGPR_Count',
  accum_vgpr_count: 'Accum_VGPR_Count',
  sgpr_count: 'SGPR_Count',
};

/** Each view's columns, with the titles that they have in rocprofv3's CSV files. */
const VIEWS: Record<string, Record<string, string>> = {
  kernels: {
    ...SHARED_COLUMNS,
    name: 'Kernel_Name',
    grid_x: 'Grid_Size_X',
    grid_y: 'Grid_Size_Y',
    grid_z: 'Grid_Size_Z',
    workgroup_x: 'Workgroup_Size_X',
    workgroup_y: 'Workgroup_Size_Y',
    workgroup_z: 'Workgroup_Size_Z',
    lds_size: 'LDS_Block_Size',
  },
  counters_collection: {
    ...SHARED_COLUMNS,
    kernel_name: 'Kernel_Name',
    grid_size: 'Grid_Size',
    workgroup_size: 'Workgroup_Size',
    lds_block_size: 'LDS_Block_Size',
    counter_name: 'Counter_Name',
    value: 'Counter_Value',
  },
};

/** SQLite keeps the text of its schema in its first pages. */
export function isRocpd({ head }: Member): boolean {
  return (
    head.toString('latin1', 0, 16) === 'SQLite format 3\0' &&
    (head.includes('rocpd_') || head.includes('agent_abs_index'))
  );
}

export async function readRocpd(member: Member): Promise<TableFile> {
  const { path, name } = member;
  const readers = new Map<string, DispatchReader>();
  let reader: DispatchReader;
  let unusable = 0;
  const wanted = Object.fromEntries(Object.entries(VIEWS).map(([view, titles]) => [view, Object.keys(titles)]));
  const problem = await readUntrustedSqlite(member, wanted, {
    begin(view, columns) {
      const header = new Header(
        columns.map((column) => VIEWS[view][column]),
        ',',
      );
      // SQLite writes numbers with a decimal point, and never groups digits.
      const numbers = new NumberReader([['0.5']], ',');
      readers.set(view, (reader = new DispatchReader({ file: path, header, numbers })));
    },
    row(cells) {
      if (!reader.add(cells)) unusable++;
    },
  });

  const all = [...readers.values()].map((each) => ({ ...each.finish(), tool: 'rocprofv3' as const }));
  const filled = all.filter(({ names }) => names.length > 0);
  if (problem !== null && filled.length === 0) {
    throw new InputError(`${path}: this rocpd database is cut short or damaged (${problem}).`);
  }
  if (unusable > 0 && filled.length === 0) {
    throw new InputError(`${path}: no row of its "kernels" view has both a name and numbers for its times.`);
  }
  if (!readers.has('kernels')) {
    throw new InputError(
      `${path}: this database has no "kernels" view, as those of rocprofv3 have. Run rocprofv3 with --kernel-trace.`,
    );
  }
  const warnings = [
    ...(problem === null ? [] : [`${path} is damaged (${problem}). The report holds what could be read.`]),
    ...(unusable > 0 ? [`${path}: ${plural(unusable, 'row')} left out, for want of a name or a number.`] : []),
  ];
  return { path, name, tables: filled.length > 0 ? filled : all.slice(0, 1), warnings };
}
