import { formatAddress } from '@/lib/base/format';
import { SyscallSeen } from '@/lib/profile/event-kinds';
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
export function describeCall({ tables, host, threads, processes }: Profile, call: number): DescribedCall {
  const { columns, texts } = tables.syscalls!;
  const name = syscallNamer(host.architecture)(columns.number[call]);
  const path = texts.path?.[columns.path[call]];
  const [start, length, offset, result] = [columns.argument0, columns.argument1, columns.argument5, columns.result].map(
    (column) => formatAddress(Math.max(column[call], 0)),
  );
  const descriptor = columns.argument4[call] | 0;
  const access = protection(columns.argument2[call]);
  const timeNs = columns.timeNs[call];
  const { pid } = processes[threads[columns.thread[call]].process];
  const described = (text: string): DescribedCall => ({ timeNs, pid, text });

  // A share link that hides addresses has zeros for every argument and result.
  const hasNumbers = columns.seen[call] === SyscallSeen.BOTH && (columns.argument1[call] || columns.result[call]);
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
