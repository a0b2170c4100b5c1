// Small LinuxKI traces of system calls and devices, written record by record.
import { syscallNames } from '@/lib/profile/syscall-names';
import { runkiArchive, traceFile, type TraceRecord } from './linuxki';
import { loadReport } from './reports';

const NAMES = syscallNames('x86_64');
export const AT_FDCWD = -100;

/** A record without its time. Thread 7 on CPU 0 is the default. */
export type Step = Record<string, unknown>;

export const enter = (name: string, args: number[] = [], rest: Step = {}): Step => ({
  kind: 'entry',
  syscall: NAMES.indexOf(name),
  args,
  ...rest,
});
export const exit = (name: string, result: number, rest: Step = {}): Step => ({
  kind: 'exit',
  syscall: NAMES.indexOf(name),
  result,
  ...rest,
});
export const call = (name: string, args: number[], result: number, rest: Step = {}) => [
  enter(name, args, rest),
  exit(name, result, { ...rest, sequence: undefined }),
];
export const open = (path: string, descriptor: number, rest: Step = {}) =>
  call('openat', [AT_FDCWD], descriptor, { path, ...rest });
export const leave = (rest: Step = {}): Step => ({ kind: 'switch', name: 'app', state: 1, next: 0, ...rest });
export const resume = (tid = 7, rest: Step = {}): Step => leave({ tid: 0, state: 0, next: tid, ...rest });

/** The steps follow one another at 1 ms, unless one has `after`, in milliseconds. */
export function archiveOf(steps: (Step | Step[])[], members: Record<string, string> = {}) {
  let timeNs = 0;
  const records = steps
    .flat()
    .map(({ after = 1, ...step }) => ({ tid: 7, ...step, timeNs: (timeNs += Number(after) * 1e6) }) as TraceRecord);
  const cpus = [...new Set(records.map(({ cpu = 0 }) => cpu))];
  const files = cpus.map((each) => [`ki.bin.00${each}`, traceFile(records.filter(({ cpu = 0 }) => cpu === each))]);
  return runkiArchive({
    ...Object.fromEntries(files),
    'uname-a': 'Linux host1 6.1.0 #1 SMP x86_64 GNU/Linux\n',
    ...members,
  });
}

export const traced = (...given: Parameters<typeof archiveOf>) => loadReport(archiveOf(...given));

/** A listing in which each of `[pid, descriptor, path]` is open. */
export const lsof = (...files: [number, number | 'cwd', string][]) => ({
  lsof: files
    .map(
      ([pid, descriptor, path]) =>
        `app ${pid} root ${descriptor}${descriptor === 'cwd' ? '' : 'u'} REG 254,0 0 12 ${path}\n`,
    )
    .join(''),
});
