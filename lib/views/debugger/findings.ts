import { plural } from '@/lib/base/format';
import type { DebuggerLog, LogMessage, MessageKind } from '@/lib/profile/debugger';
import { bySeverity, type Finding } from '@/lib/profile/finding';
import { markedName } from '@/lib/profile/marks';
import type { Report } from '@/lib/profile/report';
import { shortName } from '../gpu/describe';
import { faultsOf, type FaultDescription } from './backtraces';
import { describeThread, formatPosition } from './describe';
import { EXPLANATIONS, type Circumstances } from './explanations';
import type { FrameDescription } from './frames';

const MOST_QUOTES = 3;
const LONGEST_QUOTE = 240;
/** Few programs go so deep other than in a runaway recursion. */
const OVERFLOW_DEPTH = 1000;

const FAULT_REMEDIES = new Map([
  ['CUDA_EXCEPTION_5', 'Check the indexes into shared and local memory there. compute-sanitizer names the access.'],
  [
    'CUDA_EXCEPTION_6',
    'Check that each pointer there is aligned to the size of its type. compute-sanitizer names the access.',
  ],
  [
    'CUDA_EXCEPTION_14',
    'Check the indexes and pointers there against the sizes allocated on the GPU. compute-sanitizer names the access.',
  ],
  [
    'CORE_DUMP',
    'The text does not name the signal. "coredumpctl info" does, and "coredumpctl debug" opens the core in gdb.',
  ],
  ['SIGABRT', 'The program ended itself. Read its last output, and look at the first caller outside the C library.'],
  ['SIGFPE', 'Look for an integer division by zero there.'],
  ['SIGILL', 'Check that the binary was built for this processor, and that the code does not trap there on purpose.'],
]);

const OVERFLOW_REMEDY =
  'Find out why the calls that repeat in the backtrace do not end. If they are meant to go so deep, give the thread a larger stack, as with ulimit -s.';

function quote({ line, text }: { line: number; text: string }): string {
  if (text === '') return `See line ${line} of the log.`;
  return `Line ${line}: “${text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text}”`;
}

function placeOf(frame: FrameDescription): string | null {
  return formatPosition(frame) ?? (frame.unknown ? frame.address : markedName(shortName(frame.name), frame));
}

/** `depth` is how many frames its thread's stack is known to have. */
function faultFinding(fault: FaultDescription, depth: number, log: DebuggerLog): Finding {
  const { signal, description, at, stoppedAt, thread, kernel, side } = fault;
  const place = at && placeOf(at);
  const mayHaveOverflowed = signal === 'SIGSEGV' && side === 'host' && depth >= OVERFLOW_DEPTH;
  const evidence = [
    quote(fault),
    thread && `It was in ${describeThread(thread, log.tool)}${kernel ? ` of ${shortName(kernel)}` : ''}.`,
    at?.address &&
      `The faulting instruction is at ${at.address}${at.unknown ? '' : `, in ${markedName(shortName(at.name), at)}`}.`,
    stoppedAt && 'The backtrace shows a later place, because the warp ran on before it was stopped.',
    mayHaveOverflowed && `The stack is at least ${plural(depth, 'frame')} deep, so it may have overflowed.`,
  ];
  const usualRemedy =
    side === 'gpu'
      ? 'Check the indexes and pointers there against the sizes allocated on the GPU.'
      : 'Check the pointers used there, and the arguments that its callers passed. A build with -fsanitize=address often finds the first bad access.';
  return {
    id: signal.startsWith('CUDA') ? 'cuda-exception' : 'fatal-signal',
    severity: 'critical',
    title: `${description || signal}${place ? ` at ${place}` : ''}`,
    evidence: evidence.filter(Boolean).join(' '),
    remedy: mayHaveOverflowed ? OVERFLOW_REMEDY : (FAULT_REMEDIES.get(signal) ?? usualRemedy),
    link: { tab: 'backtraces', query: { side } },
  };
}

function messageFindings({ profile }: Report, log: DebuggerLog): Finding[] {
  const ofKind = (kind: MessageKind): LogMessage[] => log.messages.filter((message) => message.kind === kind);
  const circumstances: Omit<Circumstances, 'subjects'> = {
    tool: log.tool,
    alongside: (...kinds) => kinds.flatMap(ofKind)[0],
    folderOf(library) {
      const path = profile.labels.find(({ object }) => object?.endsWith(`/${library}`))?.object;
      return path?.slice(0, -library.length - 1);
    },
  };
  // After the driver's refusal, the failed attach is the same event.
  const refusal = ofKind('debug-ioctl-failed');
  return (Object.keys(EXPLANATIONS) as MessageKind[]).flatMap((kind) => {
    const messages = ofKind(kind);
    if (messages.length === 0 || (kind === 'attach-failed' && refusal.length > 0)) return [];
    const subjects = messages.flatMap(({ subject }) => subject ?? []);
    const { severity, title, cause, remedy } = EXPLANATIONS[kind]({ ...circumstances, subjects });
    const quoted = [...messages, ...(kind === 'debug-ioctl-failed' ? ofKind('attach-failed') : [])].slice(
      0,
      MOST_QUOTES,
    );
    const evidence = [...quoted.map(quote), cause].join(' ');
    return [{ id: kind, severity, title, evidence, remedy, link: { tab: 'backtraces', query: {} } }];
  });
}

/** The most severe first, and causes before their symptoms. None unless the report is of a debugger's log. */
export function debuggerFindings(report: Report): Finding[] {
  const log = report.profile.debugger;
  if (!log) return [];
  const depths = log.faults.map(({ backtrace }) => (log.backtraces[backtrace]?.frames.at(-1)?.level ?? 0) + 1);
  const faults = new Map(
    faultsOf(report, log)
      .map((fault, at) => faultFinding(fault, depths[at], log))
      .reverse()
      .map((finding) => [finding.title, finding]),
  );
  const findings = [...messageFindings(report, log), ...[...faults.values()].reverse()];
  return findings.sort(bySeverity);
}
