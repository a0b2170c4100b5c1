// The trace of `runki -f`: a file for each CPU, and a `NAME.fmt` that describes each tracepoint.
import type { ByteSource } from '@/lib/base/byte-source';
import { formatBytes, formatCount, plural } from '@/lib/base/format';
import { NONE, type HostFacts, type Loss, type Profile } from '@/lib/profile/profile';
import type { LinesOf } from '../linuxki/host-facts';
import { MOST_CPUS } from '../linuxki/layout';
import { parseFormat, type TracepointFormat } from '../tracepoints/format';
import { meaningOf } from '../tracepoints/meanings';
import { RecordReader, type RecordLayout } from '../tracepoints/record-reader';
import { TracepointEvents } from '../tracepoints/tracepoint-events';
import { ListedThreads } from './listed-threads';
import { MissingPages } from './missing-pages';
import { baseTimeOf, forEachRecord } from './pages';

export interface FtraceFile {
  name: string;
  source: ByteSource;
  /** The upload broke off inside it. */
  wasCut: boolean;
}

export interface FtraceRun {
  files: FtraceFile[];
  tag: string | null;
  host: HostFacts;
  /** The names of the archive's other members. */
  companions: string[];
  linesOf: LinesOf;
}

const NO_SAMPLES =
  'This trace was taken in ftrace mode (runki -f), which records no hardclock samples and no stacks. To collect them, run ' +
  'runki without -f, so that it loads its LiKI kernel module; if that does not build on the host, record with perf instead.';
const NO_FORMATS =
  'The files that describe the trace’s records, such as sched_switch.fmt, are missing, so none can be read. ' +
  'Upload the whole archive.';

/** Every record starts with its type in 16 bits, and has the running thread's id in its second word. */
const [TYPE_AT, TID_AT, COMMON_BYTES] = [0, 4, 8];

export function readFtrace(run: FtraceRun): Partial<Profile> {
  const formats = run.companions.flatMap((name) => (name.endsWith('.fmt') && parseFormat(run.linesOf(name))) || []);
  if (formats.length === 0) return { warnings: [NO_SAMPLES, NO_FORMATS] };
  return new FtraceReader(run, formats).read();
}

class FtraceReader {
  private readonly events = new TracepointEvents();
  private readonly records = new RecordReader(this.events, true);
  private readonly layouts = new Map<number, RecordLayout>();
  private readonly baseTime: number;
  private readonly warnings = [NO_SAMPLES];
  private readonly losses: Loss[] = [];
  private gaps = 0;
  private count = 0;

  constructor(
    private readonly run: FtraceRun,
    private readonly formats: TracepointFormat[],
  ) {
    this.baseTime = baseTimeOf(run.files.find(({ source }) => source.size > 0)?.source ?? run.files[0].source);
    for (const format of formats) {
      const meaning = meaningOf(format.name);
      const layout = meaning && this.records.layoutOf(format, meaning);
      if (layout) this.layouts.set(format.id, layout);
      else if (meaning)
        this.warnings.push(`${format.name}.fmt is damaged or of an unknown shape; its records are left out.`);
    }
  }

  read(): Partial<Profile> {
    const { host, linesOf } = this.run;
    const { startNs, endNs, logsSwitches } = this.survey();
    if (!(endNs >= startNs)) return { warnings: [...this.warnings, 'The trace holds no records that can be read.'] };
    const files = this.filesByCpu();
    for (const [cpu, file] of files) this.readFile(cpu, file, startNs, endNs, logsSwitches);
    if (this.gaps > 0) {
      this.warnings.push(
        `Pages of the kernel’s buffer are missing in ${plural(this.gaps, 'place')}. Calls and requests that were under way there are not counted.`,
      );
    }
    // A container's cpuinfo can list its own CPUs alone, while the trace is of the whole host.
    host.cpuCount &&= Math.max(host.cpuCount, files.size);
    const missing = (host.cpuCount ?? 0) - files.size;
    if (missing > 0) {
      this.warnings.push(`The trace covers ${formatCount(files.size)} of the host’s ${plural(host.cpuCount!, 'CPU')}.`);
    }
    for (let cpu = 0, left = missing; left > 0; cpu++) {
      if (files.has(cpu)) continue;
      this.losses.push({ cpu, fromNs: startNs, toNs: endNs });
      left--;
    }

    const listed = new ListedThreads(linesOf);
    const tasks = listed.table.finish();
    const { parts, recording, notes } = this.events.finish({
      ...tasks,
      startNs,
      architecture: host.architecture,
      losses: this.losses,
      isPerTask: false,
      linesOf,
      addThread: (thread) => listed.add(thread),
      widthOf: (thread) => listed.widthOf(thread),
    });
    return {
      recording: { durationNs: endNs - startNs, records: this.count, ...recording },
      warnings: [...this.warnings, ...notes.map((note) => `The trace: ${note}`)],
      ...tasks,
      ...parts,
    };
  }

  /** A file is named `ki.bin.CPU.TAG`. One that was renamed takes a number that is free. */
  private filesByCpu(): Map<number, FtraceFile> {
    const cpuOf = ({ name }: FtraceFile): number => Number(/^ki\.bin\.(\d{1,5})(\.|$)/.exec(name)?.[1]);
    const isNumbered = (file: FtraceFile): boolean => cpuOf(file) < MOST_CPUS;
    const files = new Map(this.run.files.filter(isNumbered).map((file) => [cpuOf(file), file]));
    let free = 0;
    for (const file of this.run.files.filter((each) => !isNumbered(each))) {
      while (files.has(free)) free++;
      files.set(free, file);
    }
    return files;
  }

  private formatOf(name: string): TracepointFormat | undefined {
    return this.formats.find((format) => format.name === name);
  }

  /** The buffers hold more than the capture, which lies between two markers. Without those, it is all that there is. */
  private survey(): { startNs: number; endNs: number; logsSwitches: boolean } {
    const [printId, switchId] = [this.formatOf('print')?.id, this.formatOf('sched_switch')?.id];
    const markers = new Map<string, number>();
    let [firstNs, lastNs, logsSwitches] = [Infinity, -Infinity, false];
    const record = (bytes: Buffer, start: number, end: number, timeNs: number): void => {
      if (end - start < COMMON_BYTES) return;
      [firstNs, lastNs] = [Math.min(firstNs, timeNs), Math.max(lastNs, timeNs)];
      const type = bytes.readUInt16LE(start + TYPE_AT);
      logsSwitches ||= type === switchId;
      if (type !== printId) return;
      const [, side, tag] = /kitrace_marker_(BEGIN|END)_?([^\0\n]*)/.exec(bytes.toString('utf8', start, end)) ?? [];
      // An earlier run's markers can still be in the buffer. The files may also have been given another tag since.
      for (const key of side ? [side, `${side} ${tag}`] : [])
        markers.set(key, Math.max(markers.get(key) ?? -Infinity, timeNs));
    };
    for (const { source } of this.run.files) forEachRecord(source, this.baseTime, record);
    const [beginNs, endNs] = ['BEGIN', 'END'].map(
      (side) => markers.get(`${side} ${this.run.tag}`) ?? markers.get(side),
    );
    const startNs = beginNs ?? firstNs;
    return { startNs, endNs: endNs !== undefined && endNs > startNs ? endNs : lastNs, logsSwitches };
  }

  private readFile(cpu: number, file: FtraceFile, startNs: number, endNs: number, logsSwitches: boolean): void {
    const { records, layouts, losses } = this;
    const switchFormat = this.formatOf('sched_switch');
    const nextTidAt = switchFormat?.fields.get('next_pid')?.offset ?? Infinity;
    const missing = new MissingPages(cpu, logsSwitches && nextTidAt !== Infinity);
    records.origin.cpu = cpu;
    this.events.noteBreak();
    const brokenAt = forEachRecord(file.source, this.baseTime, (bytes, start, end, timeNs, page) => {
      if (end - start < COMMON_BYTES) return;
      const [type, tid] = [bytes.readUInt16LE(start + TYPE_AT), bytes.readInt32LE(start + TID_AT)];
      // An idle CPU can be silent. On any other, a late start means that the first pages were overwritten.
      if (missing.running === NONE && tid !== 0 && timeNs > startNs)
        losses.push({ cpu, fromNs: startNs, toNs: timeNs });
      const isSwitch = type === switchFormat?.id && start + nextTidAt + 4 <= end;
      missing.noteRecord(page, timeNs, tid, isSwitch ? bytes.readInt32LE(start + nextTidAt) : tid);
      if (timeNs < startNs || timeNs > endNs) return;
      this.count++;
      records.origin.timeNs = timeNs;
      const layout = layouts.get(type);
      if (layout) records.read(layout, bytes, start, end);
    });

    const found = missing.within(startNs, endNs);
    this.gaps += found.length;
    for (const loss of found) losses.push(loss);
    const isBroken = brokenAt !== null || file.wasCut;
    if (missing.lastNs < endNs && (isBroken || missing.running !== 0)) {
      losses.push({ cpu, fromNs: Math.max(missing.lastNs, startNs), toNs: endNs });
    }
    if (brokenAt !== null && !file.wasCut) {
      this.warnings.push(
        `${file.name} is cut short or damaged at ${formatBytes(brokenAt)}. Only what came before that was read.`,
      );
    }
  }
}
