import { bareEventName } from '@/lib/profile/event-names';
import { State } from '@/lib/profile/profile';

/** The state before names are known. lib/symbols turns SYS and IDLE into INTR where the stack shows an interrupt. */
export function stateOfSample(leafInKernel: boolean, tid: number | null): number {
  if (!leafInKernel) return State.USER;
  return tid === 0 ? State.IDLE : State.SYS;
}

/** What the period of an event such as `cpu-clock:ppp` or `cpu_core/cycles/u` counts. */
export function unitOfEvent(name: string): string {
  const base = bareEventName(name);
  if (base === 'cpu-clock' || base === 'task-clock') return 'nanoseconds';
  return /^[a-z][\w.-]*$/i.test(base) ? base : 'events';
}

/** A module's name as /proc/modules spells it, from the path of its file. */
export function moduleOfPath(path: string): string | null {
  const suffixAt = path.search(/\.ko(\.(gz|xz|zst|debug))?$/);
  return suffixAt < 0 ? null : path.slice(path.lastIndexOf('/') + 1, suffixAt).replaceAll('-', '_');
}

/** Whether this is one of the kernel's names for memory that no file backs. */
export function isAnonymousMemory(path: string): boolean {
  return /^(\/\/anon|\/dev\/zero|\/anon_hugepage|\/SYSV[0-9a-f]{8})( \(deleted\))?$/.test(path);
}
