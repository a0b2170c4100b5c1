import type { Sample } from 'pprof-format';
import { STATE_NAMES } from '@/lib/profile/profile';
import type { TaskTable } from '../common/task-table';

export interface SampleContext {
  thread: number;
  tid: number | null;
  cpu: number | null;
  /** Where a label gives it. */
  state: number | null;
}

/** The keys that profilers use for each thing, once case and separators are taken out. */
const KEYS = {
  pid: /^(pid|processid|processpid|tgid)$/,
  tid: /^(tid|threadid)$/,
  process: /^(comm|processname|processexecutablename)$/,
  thread: /^(thread|threadname|threadcomm)$/,
  container: /^(container|containername|containerid)$/,
  cpu: /^cpu$/,
};
const LARGEST_CPU = 0xffff;

/** Reads the process, thread and CPU from a sample's labels. Other text labels go into the thread's name, to group by. */
export function contextOf(sample: Sample, strings: string[], tasks: TaskTable): SampleContext {
  const found: Partial<Record<keyof typeof KEYS, string>> = {};
  const others: string[] = [];
  let state: number | null = null;
  for (const label of sample.label) {
    const [key, text, amount] = [label.key, label.str, label.num].map(Number);
    const name = strings[key] ?? '';
    const value = text === 0 ? String(amount) : (strings[text] ?? '');
    const plainName = name.toLowerCase().replace(/[ ._-]/g, '');
    const meaning = (Object.keys(KEYS) as (keyof typeof KEYS)[]).find((known) => KEYS[known].test(plainName));
    const stateIndex = name === 'state' ? STATE_NAMES.findIndex((known) => known === value) : -1;
    if (stateIndex >= 0) state = stateIndex;
    else if (meaning) found[meaning] = value;
    else if (text !== 0) others.push(`${name}=${value}`);
  }
  const [pid, tid, cpu] = [found.pid, found.tid, found.cpu].map((value) =>
    /^\d{1,10}$/.test(value ?? '') ? Number(value) : null,
  );
  const threadName = [found.thread ?? found.process ?? '', ...others.sort()].join(' ').trim();
  const thread = tasks.thread(tasks.process(pid, found.process, found.container), tid, threadName);
  return { thread, tid: tid ?? pid, cpu: cpu !== null && cpu <= LARGEST_CPU ? cpu : null, state };
}
