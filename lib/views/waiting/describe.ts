// The words for waiting, which pages and exports share.
import { markedName, type NameMarks } from '@/lib/profile/marks';
import { pathStep } from '@/lib/query/keys';

export const CAUSE_KINDS = ['cpu', 'run-queue', 'disk', 'network', 'timer', 'unknown'] as const;
export type CauseKind = (typeof CAUSE_KINDS)[number];

/** Why a wait cannot be followed any further. */
export const UNKNOWN_WAITS = {
  'missing-records': {
    label: 'records are missing',
    meaning: 'Records were lost, or a CPU or thread was not traced, so the trace does not show what the thread did.',
  },
  'no-wakeup': {
    label: 'no wakeup was logged',
    meaning: 'The thread ran again with no record of who woke it.',
  },
  'still-asleep': {
    label: 'asleep until the trace ended',
    meaning: 'Nothing woke the thread before the trace ended. It is idle, or stuck.',
  },
  'before-first-record': {
    label: 'before the waker’s first record',
    meaning: 'The trace does not show what the waking thread did until then.',
  },
  'unlogged-interrupt': {
    label: 'an interrupt that was not logged',
    meaning: 'An interrupt ended the sleep, and the trace does not say which. The local timer’s is never logged.',
  },
  'other-interrupt': {
    label: 'an interrupt of no disk, network or timer',
    meaning: 'The interrupt that ended the sleep completed no logged block request, and received no packet.',
  },
  'unseen-sender': {
    label: 'a sender that is not known',
    meaning: 'A packet ended the sleep. It came from this host, or may have, and the trace does not show who sent it.',
  },
} satisfies Record<string, { label: string; meaning: string }>;
export type UnknownWait = keyof typeof UNKNOWN_WAITS;

/** What like threads do at one place in a chain. */
export interface Step {
  thread: string;
  process: string;
  /** How many such threads the trace has. */
  threads: number;
  /** `further` stands for the middle of a long chain: a wait of these threads, and others behind it. */
  doing: 'waiting' | 'running' | 'queued' | 'unknown' | 'further';
  /** Null outside a system call, and where the trace does not say. */
  syscall: string | null;
  /** The lock, file or socket. */
  on: (NameMarks & { name: string }) | null;
  /** The wait is for a mutex, a file lock or a semaphore, which the next thread held. */
  isLock: boolean;
}

export function placeName({ on }: Step): string | null {
  return on && markedName(on.name, on);
}

/** Identifies it in an address. */
export function stepKey({ process, thread, doing, syscall, on }: Step): string {
  return pathStep([process, thread, doing, syscall, on?.name].join('|'));
}

/** How the threads were chosen. */
export const CHOICE_MEANINGS = {
  filter: '',
  bottleneck: 'No thread was chosen, so these are the ones that feel the bottleneck.',
  work: 'No thread was chosen and the trace shows no bottleneck, so these are the ones that were at work.',
  all: 'These are all the threads, idle ones included.',
};

const DOING_WORDS = {
  waiting: 'asleep',
  running: 'running',
  queued: 'in the run queue',
  unknown: 'not seen',
  further: 'further waits',
};

/** "futex journal_lock", "running". */
export function stepLabel(step: Step): string {
  return [step.syscall ?? DOING_WORDS[step.doing], placeName(step)].filter(Boolean).join(' ');
}

/** "disk vdb", "checkout-io running". */
export function causeLabel({
  kind,
  detail,
  thread,
}: {
  kind: CauseKind;
  detail: string | null;
  thread: string;
}): string {
  return {
    cpu: `${thread} running`,
    'run-queue': `${thread} waiting for a CPU`,
    disk: `disk ${detail}`,
    network: detail ? `network peer ${detail}` : 'the network',
    timer: `${thread} on a timer`,
    unknown: `unknown: ${detail}`,
  }[kind];
}
