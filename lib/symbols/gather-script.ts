import type { Reason } from '@/lib/profile/reasons';
import type { Report } from '@/lib/profile/report';
import { GATHER_FUNCTIONS } from './gather-functions';
import { shellWord } from './shell';

/** One live process is enough to reach a file; a few more allow for those that have exited since. */
const MOST_PROCESSES = 20;
const KERNEL_REASONS: Reason[] = ['no-kallsyms', 'kallsyms-hidden', 'not-in-kallsyms'];

/** A POSIX shell script for the traced host. It packs all that the report lacks, with a manifest, into one archive. */
export function gatherScript({ profile, names }: Report): string {
  const lacking = names.functions.filter(({ unknown, unverified }) => unknown || unverified);
  const reasons = new Set(lacking.map(({ unknown }) => unknown?.reason));
  const wanted = new Set(lacking.map(({ object }) => object));
  const steps: string[][] = [];

  if (
    KERNEL_REASONS.some((reason) => reasons.has(reason)) ||
    lacking.some(({ space, unverified }) => unverified && space === 'kernel')
  ) {
    steps.push(['gather_kernel']);
  }
  if (reasons.has('no-maps')) steps.push(['gather_maps']);
  if (names.objects.some(({ kind }, index) => kind === 'vdso' && wanted.has(index))) steps.push(['gather_vdso']);
  names.objects.forEach(({ kind, path, deleted, isForeign, device = '-', inode = '-', processes }, index) => {
    const pids = [...new Set(processes.flatMap((process) => profile.processes[process].pid ?? []))].map(String);
    if (kind === 'jit' && wanted.has(index)) for (const pid of pids) steps.push(['gather_jit', pid]);
    if (kind !== 'file' || !path?.startsWith('/') || path.includes('\0')) return;
    // What the host now has at the path of a deleted file, or of a container's, is some other file.
    const onlyInProcess =
      deleted ||
      isForeign ||
      (processes.every((process) => profile.processes[process].container) && processes.length > 0);
    const action = !wanted.has(index) ? 'list' : onlyInProcess ? 'recover' : 'copy';
    steps.push(['gather_file', action, path, device, inode, ...pids.slice(0, MOST_PROCESSES)]);
  });
  // Without maps nothing says which files ran, so the processes themselves are asked.
  if (reasons.has('no-maps')) {
    const sampled = new Set(profile.frames.addressSpace);
    const spaces = profile.addressSpaces.filter(({ mappings }, index) => !mappings && sampled.has(index));
    const pids = new Set(spaces.flatMap(({ process }) => profile.processes[process].pid ?? []));
    for (const pid of pids) steps.push(['gather_process', String(pid)]);
  }

  return [
    '#!/bin/sh',
    '# Gathers the symbols that a Tickscope report lacks. Run it on the traced host, then attach the archive to the report:',
    '#   sudo sh gather-symbols.sh [ARCHIVE]',
    '# It changes nothing on the host, and writes only that archive and a temporary folder.',
    `traced_host=${shellWord((profile.host.hostname ?? '').replaceAll('\0', ''))}`,
    GATHER_FUNCTIONS,
    'begin "$@"',
    ...steps.map((words) => words.map(shellWord).join(' ')),
    'finish',
    '',
  ].join('\n');
}
