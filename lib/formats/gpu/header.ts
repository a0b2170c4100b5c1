import { stripVTControlCharacters } from 'node:util';
import type { GpuTool } from '@/lib/profile/gpu';
import { ALIGNED, alignedTitles } from './plain-table';

/** Every spelling of each column, as `plainName` writes it. The first that a header has is used. */
const SPELLINGS = {
  name: ['kernelname', 'name'],
  dispatch: ['dispatchid', 'index'],
  correlation: ['correlationid', 'corrid'],
  process: ['pid', 'processid'],
  device: ['gpuid', 'agentid', 'device'],
  queue: ['queueid', 'strm'],
  grid: ['gridsize', 'grd'],
  gridX: ['gridsizex', 'grdx'],
  gridY: ['gridsizey', 'grdy'],
  gridZ: ['gridsizez', 'grdz'],
  group: ['workgroupsize', 'wgr'],
  groupX: ['workgroupsizex', 'blkx'],
  groupY: ['workgroupsizey', 'blky'],
  groupZ: ['workgroupsizez', 'blkz'],
  shared: ['ldsperworkgroup', 'ldsblocksize', 'groupsegmentsize', 'lds', 'stcsmem'],
  dynamicShared: ['dymsmem'],
  scratch: ['scratchperworkitem', 'scratchsize', 'privatesegmentsize', 'scr'],
  vectorRegisters: ['archvgpr', 'vgprcount', 'vgpr', 'regtrd'],
  accumulationRegisters: ['accumvgpr', 'accumvgprcount'],
  scalarRegisters: ['sgpr', 'sgprcount'],
  waveSize: ['wavesize'],
  start: ['starttimestamp', 'beginns', 'start'],
  end: ['endtimestamp', 'endns'],
  duration: ['durationns', 'duration'],
  counterName: ['countername'],
  counterValue: ['countervalue'],
  calls: ['calls', 'instances', 'count'],
  total: ['totaldurationns', 'totaltime', 'sum'],
  median: ['med', 'median'],
  minimum: ['minns', 'min', 'minimum'],
  maximum: ['maxns', 'max', 'maximum'],
  percent: ['percentage', 'pct', 'time'],
} as const;

export type Field = keyof typeof SPELLINGS;
export type TableKind = 'dispatches' | 'summary' | 'system' | 'ceilings';

/** Columns of a dispatch table that are neither read nor counters. */
const BOOKKEEPING = 'kind guid tid threadid streamid kernelid queueindex xccindex sig obj fbar dispatchns completens';
const NOT_COUNTERS = new Set<string>([...Object.values(SPELLINGS).flat(), ...BOOKKEEPING.split(' ')]);

/** Columns of the Nsight Systems summaries that look like the kernel summary. */
const OTHER_SUMMARIES = ['style', 'range', 'category', 'operation', 'numcalls', 'source'];

const DELIMITERS = [',', ';', '\t', '|'];
const HEADER_HINT = /kernel[ _-]?name|total[ _]?duration|instances|grdx|gpu[ _](?:soc|arch)|hbmbw|workgroup_size/i;
const UNIT = /(?<!\s)\s*\(([^()]*)\)$/;

function plainName(title: string): string {
  return title
    .replace(UNIT, '')
    .replace(/[\s_/-]/g, '')
    .toLowerCase();
}

/** The header row of one of the tables that GPU profilers write. */
export class Header {
  private readonly columns = new Map<string, number>();
  readonly kind: TableKind | null;

  constructor(
    readonly titles: string[],
    readonly delimiter: string,
  ) {
    titles.forEach((title, column) => {
      const name = plainName(title);
      if (!this.columns.has(name)) this.columns.set(name, column);
    });
    this.kind = this.recognise();
  }

  /** The column of the first of these titles that the header has, or -1. */
  find(...titles: string[]): number {
    return titles.map((title) => this.columns.get(plainName(title))).find((column) => column !== undefined) ?? -1;
  }

  column(field: Field): number {
    return this.find(...SPELLINGS[field]);
  }

  /** What the title has in brackets, such as `ns`. */
  unit(column: number): string | null {
    return UNIT.exec(this.titles[column] ?? '')?.[1] ?? null;
  }

  get tool(): GpuTool {
    if (this.find('instances', 'grdx') >= 0) return 'nsys';
    if (this.find('agentid', 'stddev') >= 0) return 'rocprofv3';
    return this.find('dispatchid') >= 0 ? 'rocprofv2' : 'rocprof';
  }

  /** Leaves out per-channel columns such as `TCC_HIT[3]`, and what joining passes leaves behind, such as `obj_2`. */
  counterColumns(): number[] {
    if (this.tool === 'nsys') return [];
    return [...this.columns.values()].filter((column) => {
      const title = this.titles[column];
      return /^[A-Za-z]\w*$/.test(title) && !NOT_COUNTERS.has(plainName(title.replace(/_\d+$/, '')));
    });
  }

  private recognise(): TableKind | null {
    const has = (field: Field): boolean => this.column(field) >= 0;
    if (this.find('gpusoc', 'gpuarch') >= 0 && this.columns.size > 2) return 'system';
    if (this.find('hbmbw') >= 0 && this.find('device', 'l2bw', 'fp32flops') >= 0) return 'ceilings';
    // Without names it is of no use, but its reader can then say what is missing.
    if (!has('name')) return has('dispatch') && (has('group') || has('groupX')) ? 'dispatches' : null;
    if (has('calls') && has('total')) return this.find(...OTHER_SUMMARIES) < 0 ? 'summary' : null;
    if (this.find('kernelname') >= 0)
      return has('dispatch') || has('start') || has('counterName') ? 'dispatches' : null;
    return this.find('grdx') >= 0 ? 'dispatches' : null;
  }
}

/** Without colour codes and padding, and with no-break spaces and full-width characters in their plain forms. */
export function plainText(text: string): string {
  return /[^\t\n\r -~]/.test(text) ? stripVTControlCharacters(text).replaceAll('\0', '').normalize('NFKC') : text;
}

/** Titles hold no delimiters or quotes of their own, so detection can do without the CSV parser. */
export function parseHeader(line: string): Header | null {
  if (!HEADER_HINT.test(line)) return null;
  for (const delimiter of DELIMITERS) {
    if (!line.includes(delimiter)) continue;
    const titles = line.split(delimiter).map((title) => title.replace(/^[\s"'\ufeff]+|["']/g, '').trim());
    const header = new Header(titles, delimiter);
    if (header.kind) return header;
  }
  const titles = alignedTitles(line);
  const aligned = titles && new Header(titles, ALIGNED);
  return aligned?.kind ? aligned : null;
}

const MOST_TITLE_ROWS = 30;

/** The first header in a file's head. Only Nsight Systems may print other tables before its own. */
export function findHeader(head: string): Header | null {
  if (!HEADER_HINT.test(head)) return null;
  const lines = plainText(head).split(/[\r\n]+/);
  for (const [at, line] of lines.entries()) {
    const header = parseHeader(line);
    if (header && (at <= MOST_TITLE_ROWS || header.tool === 'nsys')) return header;
  }
  return null;
}
