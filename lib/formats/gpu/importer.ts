import type { Member } from '@/lib/archive/member';
import { asWritten } from '../common/as-written';
import type { Importer, Reader } from '../importer';
import { assembleProfile } from './assemble';
import { findHeader } from './header';
import { readTables, type TableFile } from './read-tables';
import { isRocpd, readRocpd } from './rocpd';
import { groupIntoRuns } from './runs';

/** Files that profilers leave empty or cut when a run fails. With no header, only their names tell what they are. */
const MAY_BE_EMPTY =
  /(?:^(?:roofline|pmc_perf|timestamps)|cuda_gpu_kern_sum|cuda_gpu_trace|gpukernsum|gputrace)\.csv$/i;
const NSYS_FOUND_NO_KERNELS = /^\W{0,40}SKIPPED: .* does not contain (?:CUDA kernel|GPU trace) data/m;

/** rocprof's statistics of API calls and copies have the header of its kernel statistics. */
const OTHER_STATISTICS_NAME = /[._](?:hsa|hip|copy|api|domain|roctx|marker|memory|allocation)_stats\.\w+$/i;
const OTHER_STATISTICS_ROW =
  /^\W*(?:hsa_[a-z_]+|_*hip[A-Z]\w+|Copy(?:Host|Device)\w+|async-copy|[A-Z_]+_API|MEMORY_COPY\w*)\W/;

function isOtherStatistics(member: Member, head: string): boolean {
  if (OTHER_STATISTICS_NAME.test(member.name)) return true;
  const rows = head.split('\n').filter((line) => /\d[,;\t]/.test(line));
  return rows.length > 0 && rows.every((row) => OTHER_STATISTICS_ROW.test(row));
}

/** rocprofiler-compute dies of an empty table when a run launches no kernel, or its filters match none. */
function isTracebackOfEmptyRun(head: string): boolean {
  if (/Empty DataFrame\s+Columns: \[(?:Dispatch_ID, Kernel_Name|Index, KernelName)\]/.test(head)) return true;
  return /^\W{0,40}KeyError: '(?:Grid_Size|grd)'/m.test(head) && /rocprof(?:iler)?[-_]compute|omniperf/.test(head);
}

const headOf = (member: Member): string => asWritten(member).head.toString('utf8', 0, 2 ** 17);

async function readFile(member: Member): Promise<TableFile> {
  if (isRocpd(member)) return readRocpd(member);
  const file = await readTables(asWritten(member));
  return isTracebackOfEmptyRun(headOf(member)) ? { ...file, tool: 'rocprofiler-compute' } : file;
}

function accepts(member: Member): boolean {
  if (isRocpd(member)) return true;
  if (MAY_BE_EMPTY.test(member.name) && member.head.length < 1024 && !/\n./.test(member.head.toString())) return true;
  if (!member.isText) return false;
  const head = headOf(member);
  const header = findHeader(head);
  if (!header) return NSYS_FOUND_NO_KERNELS.test(head) || isTracebackOfEmptyRun(head);
  return header.kind !== 'summary' || header.tool === 'nsys' || !isOtherStatistics(member, head);
}

export const gpuImporter: Importer = {
  description: 'GPU kernel tables of rocprof (CSV or rocpd), rocprofiler-compute and Nsight Systems',
  begin(): Reader {
    const files: TableFile[] = [];
    return {
      accepts,
      async read(member) {
        files.push(await readFile(member));
      },
      finish: () => groupIntoRuns(files).map((run) => ({ profile: assembleProfile(run), path: run.files[0].path })),
    };
  },
};
