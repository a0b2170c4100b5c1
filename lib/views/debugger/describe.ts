import { plural } from '@/lib/base/format';
import type { DebuggerTool, Triple } from '@/lib/profile/debugger';
import type { BacktraceGroup, GroupedThread, Lanes } from './backtraces';
import type { SourcePosition } from './frames';

/** The threads that a list of backtraces can be narrowed to. */
export const SIDES = ['host', 'gpu'] as const;

export const ENDINGS: Record<NonNullable<BacktraceGroup['ending']>, string> = {
  'more-frames': 'The debugger was asked for these frames only; more follow.',
  'unwinding-failed': 'The debugger could not unwind any further.',
  'top-frame-only': 'The log shows no callers. Run "bt" for them.',
};

export function formatPosition({ file, line }: SourcePosition): string | null {
  return file && (line ? `${file}:${line}` : file);
}

export function formatTriple(triple: Triple): string {
  return `(${triple.join(',')})`;
}

/** "16 of 32 lanes active". */
export function describeLanes({ activeCount, laneCount }: Lanes): string {
  return laneCount === null ? `${plural(activeCount, 'lane')} active` : `${activeCount} of ${laneCount} lanes active`;
}

/** A GPU thread's coordinates as labels and values, in its vendor's words. */
export function coordinatesOf(gpu: NonNullable<GroupedThread['gpu']>, tool: DebuggerTool): [string, string][] {
  const isAmd = tool === 'rocgdb';
  const coordinates: [string, number | Triple | undefined][] = [
    [isAmd ? 'work-group' : 'block', gpu.block],
    [isAmd ? 'work-item' : 'thread', gpu.thread],
    [isAmd ? 'agent' : 'device', gpu.device],
    ['queue', gpu.queue],
    [isAmd ? 'dispatch' : 'grid', gpu.dispatch],
    ['SM', gpu.multiprocessor],
    [isAmd ? 'wave' : 'warp', gpu.wave],
    ['lane', gpu.lane],
  ];
  return coordinates.flatMap(([label, value]) =>
    value === undefined ? [] : [[label, Array.isArray(value) ? formatTriple(value) : String(value)]],
  );
}

/** `thread 2 "worker" (LWP 29478)`, or a GPU thread's coordinates. */
export function describeThread({ number, name, tid, gpu }: GroupedThread, tool: DebuggerTool): string {
  const numbered = number && `thread ${number}`;
  if (!gpu)
    return [numbered ?? (tid ? 'thread' : 'the thread'), name && `"${name}"`, tid && `(LWP ${tid})`]
      .filter(Boolean)
      .join(' ');
  const coordinates = coordinatesOf(gpu, tool).map((pair) => pair.join(' '));
  return [numbered, ...coordinates].filter(Boolean).join(', ') || 'a GPU thread';
}

/** "3 threads", "240 waves", "1 thread, seen 3 times". */
export function countThreads({ side, threadCount, distinctThreads }: BacktraceGroup, tool: DebuggerTool): string {
  const threads = plural(distinctThreads, side === 'host' ? 'thread' : tool === 'rocgdb' ? 'wave' : 'GPU thread');
  return threadCount > distinctThreads ? `${threads}, seen ${plural(threadCount, 'time')}` : threads;
}
