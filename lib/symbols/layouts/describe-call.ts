import { formatAddress } from '@/lib/base/format';
import { argumentOf, hasArguments, passedPathOf, resultOf } from '@/lib/profile/calls';
import { Seen } from '@/lib/profile/event-kinds';
import type { Profile } from '@/lib/profile/profile';
import { syscallNamer } from '@/lib/profile/syscall-names';

export interface DescribedCall {
  timeNs: number;
  pid: number | null;
  /** Such as `openat("/usr/lib/libz.so.1") = 3`. */
  text: string;
}

function protection(bits: number): string {
  return [...'rwx'].map((letter, bit) => (bits & (1 << bit) ? letter : '-')).join('');
}

/** A row of the table of system calls, with the arguments that bear on a memory layout. */
export function describeCall(profile: Profile, call: number): DescribedCall {
  const { tables, host, threads, processes } = profile;
  const calls = tables.syscalls!;
  const { columns } = calls;
  const name = syscallNamer(host.architecture)(columns.number[call]);
  const path = passedPathOf(profile, call);
  const argument = (position: number): number => argumentOf(calls, call, position);
  const [start, length, offset, result] = [argument(0), argument(1), argument(5), resultOf(calls, call)].map((value) =>
    formatAddress(Math.max(value, 0)),
  );
  const descriptor = argument(4) | 0;
  const access = protection(argument(2));
  const timeNs = columns.timeNs[call];
  const { pid } = processes[threads[columns.thread[call]].process];
  const described = (text: string): DescribedCall => ({ timeNs, pid, text });

  const hasNumbers = columns.seen[call] === Seen.BOTH && hasArguments(calls, call);
  const subject = path === undefined ? '…' : JSON.stringify(path);
  if (!hasNumbers || name.startsWith('exec')) return described(`${name}(${subject})`);
  if (name === 'mmap') {
    const source = descriptor < 0 ? '' : `, descriptor ${descriptor}, offset ${offset}`;
    return described(`mmap(${length} bytes, ${access}${source}) = ${result}`);
  }
  if (name === 'munmap') return described(`munmap(${start}, ${length} bytes)`);
  if (name === 'mremap') return described(`mremap(${start}, ${length} bytes) = ${result}`);
  if (name.endsWith('mprotect')) return described(`${name}(${start}, ${length} bytes, ${access})`);
  return described(`${name}(${subject}) = ${columns.result[call]}`);
}
