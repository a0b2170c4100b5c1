import { READING_CALLS, WRITING_CALLS } from '@/lib/formats/trace/call-classes';
import { ResourceList } from '@/lib/formats/trace/resource-list';
import { CallFlag, DISK_OPERATIONS, EVENT_KINDS, INTERRUPT_KINDS, Seen } from '@/lib/profile/event-kinds';
import { EventBuilder } from '@/lib/profile/event-table';
import { NONE, type Thread } from '@/lib/profile/profile';
import type { Device, Resource } from '@/lib/profile/resources';
import { syscallNames } from '@/lib/profile/syscall-names';

type Options = Record<string, string>;

const FUTEX_FLAGS: Record<string, number> = { mutex: CallFlag.WAITS | CallFlag.MUTEX, wait: CallFlag.WAITS, wake: 0 };
const nanoseconds = (seconds = '0') => Math.round(Number(seconds) * 1e9);

function resourceOf({ file, local, remote, lock, special }: Options, process: number): Resource | null {
  if (file) return { kind: 'file', path: file };
  if (local || remote) return { kind: 'socket', protocol: 'tcp', local: local ?? null, remote: remote ?? null };
  if (lock) return { kind: 'lock', process, address: Number(lock) };
  return special ? { kind: 'special', what: special } : null;
}

function callFlags({ name, op = 'mutex' }: Options) {
  if (name === 'futex') return FUTEX_FLAGS[op];
  return READING_CALLS.includes(name) ? CallFlag.READS : WRITING_CALLS.includes(name) ? CallFlag.WRITES : 0;
}

/** The CALL, REQUEST and INTERRUPT lines of a diagram: see ./diagram. */
export function lastingEvents(
  lines: { amount: string; kind: string; options: Options }[],
  threadOf: (tid: string) => number,
  threads: Thread[],
) {
  const calls = new EventBuilder(EVENT_KINDS.syscalls);
  const requests = new EventBuilder(EVENT_KINDS.requests);
  const interrupts = new EventBuilder(EVENT_KINDS.interrupts);
  const resources = new ResourceList();
  const devices: Device[] = [];
  const names = syscallNames('x86_64');
  let endNs = 0;

  for (const { amount, kind, options } of lines) {
    const [from, to] = amount.slice(1).split('..');
    const seen = (from ? Seen.ENTRY : 0) | (to ? Seen.EXIT : 0);
    const [timeNs, cpu] = [nanoseconds(from || to), Number(options.cpu ?? 0)];
    const durationNs = nanoseconds(to || from) - timeNs;
    const thread = threadOf(options.tid ?? 'irq');
    const add = (builder: EventBuilder<any>, values: Record<string, number>) => {
      const row = builder.add(timeNs, cpu, thread);
      for (const [name, value] of Object.entries({ durationNs, ...values })) builder.columns[name][row] = value;
    };
    endNs = Math.max(endNs, timeNs + durationNs);

    if (kind === 'CALL') {
      const resource = resourceOf(options, threads[thread].process);
      add(calls, {
        seen,
        number: names.indexOf(options.name),
        flags: callFlags(options),
        error: Number(options.error ?? 0),
        result: Number(options.result ?? 0),
        registers: NONE,
        resource: resource ? resources.indexOf(resource) : NONE,
      });
    } else if (kind === 'REQUEST') {
      if (!devices.some(({ name }) => name === options.device)) {
        devices.push({ number: `8:${devices.length * 16}`, name: options.device, members: [] });
      }
      add(requests, {
        seen,
        device: devices.findIndex(({ name }) => name === options.device),
        operation: DISK_OPERATIONS.indexOf((options.op ?? 'read') as never),
        bytes: Number(options.bytes ?? 4096),
        queueNs: nanoseconds(options.queue),
        requeues: Number(options.requeues ?? 0),
        endCpu: Number(options.endCpu ?? cpu),
      });
    } else {
      const name = options.name ? interrupts.text('name', options.name) : NONE;
      add(interrupts, { kind: INTERRUPT_KINDS.indexOf(options.kind as never), number: Number(options.number), name });
    }
  }
  const tables = {
    syscalls: calls.inTimeOrder(),
    requests: requests.inTimeOrder(),
    interrupts: interrupts.inTimeOrder(),
  };
  return { tables, resources: resources.items, devices, endNs };
}
