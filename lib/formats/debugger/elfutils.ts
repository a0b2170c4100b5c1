// The stack traces that are made with elfutils: systemd's, in `coredumpctl info` and the journal, and eu-stack's.
import type { PrintedFrame } from './frames';

/** Groups: the thread's id for systemd, or for eu-stack. */
export const TRACE_HEADER = /^(?:Stack trace of thread (\d+)|TID (\d+)):$/;
/** A frame without gdb's `in`. */
export const TRACE_FRAME = /^\\?#(\d+)\s+0x([\da-f]{1,16})(?: (?!in\b)\s*(?!\s)(.*))?$/;
/** What comes before a message in the journal and in syslog. */
export const JOURNAL_PREFIX = /^.{0,100}?\bsystemd-coredump(?:\[\d+\])?: (?:\[\S{1,2}\] )?/u;

const SYSTEMD_PLACE = /^(.+?) \(([^()]+?(?: \(deleted\))?)(?: \+ 0x([\da-f]{1,16}))?\)$/;
/** With -m. With -a, a return address is followed by `- 1`. */
const EU_STACK_PLACE = /^(?:- 1\s*(?!\s))?(.*?)(?:(?<!\S)- (\S+))?$/;
const LONGEST_PLACE = 8192;

export type TraceTool = 'coredumpctl' | 'eu-stack';

export function parseTraceFrame(text: string, tool: TraceTool): PrintedFrame | null {
  const [, level, address, place = ''] = TRACE_FRAME.exec(text) ?? [];
  if (level === undefined || place.length > LONGEST_PLACE) return null;
  const parts = (tool === 'coredumpctl' ? SYSTEMD_PLACE : EU_STACK_PLACE).exec(place);
  if (!parts) return null;
  const [, paddedName, object, offset] = parts;
  const name = paddedName.trimEnd();
  const frame: PrintedFrame = {
    level: Number(level),
    address: BigInt(`0x${address}`),
    // eu-stack keeps a symbol's version.
    name: name === '' || name === 'n/a' ? null : name.replace(/@@?[A-Z][\w.]+$/, ''),
    arguments: '',
  };
  if (object && object !== 'n/a') Object.assign(frame, { object, objectOffset: offset && BigInt(`0x${offset}`) });
  return frame;
}

/** What one line above the traces says of the process. */
export interface DumpFacts {
  pid?: number;
  command?: string;
  executable?: string;
  commandLine?: string;
  signal?: string;
  /** It dumped core, whether or not the text says why. */
  hasCrashed?: boolean;
  module?: { name: string; buildId: string };
}

const DUMP_LINES: [RegExp, (groups: string[]) => DumpFacts][] = [
  [/^PID: (\d+) \((.*)\)$/, ([pid, command]) => ({ pid: Number(pid), command })],
  [/^PID (\d+) - (?:process|core)$/, ([pid]) => ({ pid: Number(pid) })],
  [/^Signal: \d+ \(([A-Z\d+]{1,12})\)/, ([signal]) => ({ signal: `SIG${signal}` })],
  [/^Executable: (\/.+)$/, ([executable]) => ({ executable })],
  [/^Command Line: (.+)$/, ([commandLine]) => ({ commandLine })],
  [
    /^(?:Message: |MESSAGE=)?Process (\d+) \((.*)\) of user \d+ (?:dumped core|terminated abnormally(?: with signal \d+\/([A-Z\d+]{1,12}))?)/,
    ([pid, command, signal]) => ({ pid: Number(pid), command, signal: signal && `SIG${signal}`, hasCrashed: true }),
  ],
  [
    /^(?:Found m|M)odule (\S+) (?:from .* )?with build-id:? ([\da-f]{8,128})$/,
    ([name, buildId]) => ({ module: { name, buildId } }),
  ],
];

export function parseDumpFacts(text: string): DumpFacts | null {
  for (const [pattern, factsOf] of DUMP_LINES) {
    const match = pattern.exec(text);
    if (match) return factsOf(match.slice(1));
  }
  return null;
}

/** As gdb words them. */
export const SIGNAL_DESCRIPTIONS: Record<string, string | undefined> = {
  SIGSEGV: 'Segmentation fault',
  SIGABRT: 'Aborted',
  SIGBUS: 'Bus error',
  SIGILL: 'Illegal instruction',
  SIGFPE: 'Arithmetic exception',
  SIGSYS: 'Bad system call',
  SIGTRAP: 'Trace/breakpoint trap',
  SIGQUIT: 'Quit',
};
