import type { Member } from '@/lib/archive/member';
import { InputError } from '@/lib/base/errors';
import { forEachLine, UnreadLines } from '@/lib/base/lines';
import { createProfile } from '@/lib/profile/create';
import { isApartFromCpu } from '@/lib/profile/event-names';
import { NONE, type Profile, type SampledEvent } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { ForeignFrames, type ForeignFrame } from '../common/foreign-frames';
import { headLines } from '../common/head';
import { stateUnknownWarning } from '../common/named-stacks';
import { stateOfSample } from '../common/perf-conventions';
import { TaskTable } from '../common/task-table';
import { textImporter } from '../importer';
import { BccReader, isBccBanner, TASK_LINE } from './bcc';
import { BpftraceReader, ENTRY_START } from './bpftrace';
import { parseFigure, type Summary } from './printed';

export const bpfStacksImporter = textImporter({
  description: 'the stacks that bcc and bpftrace print',
  accepts: (member) => toolOf(member) !== null,
  read: readBpfStacks,
});

const MAY_BE_STACKS = /@\w*\[|Sampling at |Tracing |outstanding alloc|- .{0,200}\(\d+\)\s+\d/;

function toolOf(member: Member): 'bcc' | 'bpftrace' | null {
  if (!MAY_BE_STACKS.test(member.head.toString('latin1', 0, 65_536))) return null;
  const lines = headLines(member)
    .map((line) => line.trim())
    .filter(Boolean);
  const opensStack = (line: string): boolean => /^(|.*[,(])$/.test(ENTRY_START.exec(line)?.[2] ?? 'no');
  if (lines.some(opensStack) && lines.some((line) => /^([,)].*)?\]:/.test(line))) return 'bpftrace';
  const endsStack = (line: string, at: number): boolean =>
    TASK_LINE.test(line) && parseFigure(lines[at + 1] ?? '') !== null;
  // libbpf's tools print their banner above folded stacks too.
  const hasFigures = lines.some((line) => parseFigure(line) !== null || line.endsWith(' allocations from stack'));
  return lines.some(endsStack) || (hasFigures && lines.some(isBccBanner)) ? 'bcc' : null;
}

/** Turns summaries into samples. */
class SummaryRows {
  readonly stacks = new StackBuilder();
  readonly tasks = new TaskTable();
  readonly frames = new ForeignFrames(this.stacks, this.tasks);

  eventOf({ event, weightUnit, scale, stacks }: Summary): SampledEvent {
    const rows = new SampleBuilder({ count: true, weight: weightUnit !== null });
    for (const { kernel, user, comm, pid, value, count = weightUnit === null ? value : 1 } of stacks) {
      if (value === 0) continue;
      const process = this.tasks.process(pid, comm);
      const stack = this.extend(this.extend(NONE, user, false, process), kernel, true, process);
      const isIdleTask = pid === 0 || (user.length === 0 && isIdle(comm, kernel));
      // The idle task's own waits and calls are not idle time.
      const state = stateOfSample(kernel.length > 0, isIdleTask && !isApartFromCpu(event) ? 0 : null);
      rows.add(state, stack, this.tasks.thread(process, null, comm), 0, 0, value * scale, count);
    }
    return { name: event, weightUnit, samples: rows.finish() };
  }

  private extend(parent: number, frames: ForeignFrame[], inKernel: boolean, process: number): number {
    return frames.reduceRight(
      (stack, frame, depth) => this.stacks.stack(stack, this.frames.intern(frame, inKernel, depth > 0, process)),
      parent,
    );
  }
}

function isIdle(comm: string, kernel: ForeignFrame[]): boolean {
  return (
    /\bswapper\/\d/.test(comm) || kernel.some(({ label }) => /^(do_idle|cpu_startup_entry)$/.test(label.name ?? ''))
  );
}

async function readBpfStacks(member: Member): Promise<Profile> {
  const { path } = member;
  const tool = toolOf(member)!;
  const unread = new UnreadLines(path);
  const reader = tool === 'bcc' ? new BccReader(path, unread) : new BpftraceReader(path, unread);
  await forEachLine(member.chunks(), path, (line, lineNumber) => reader.read(line, lineNumber));
  const { summaries, coversKernel, frequencyHz, warnings: notes } = reader.finish();
  if (summaries.length === 0) {
    throw new InputError(
      [`${path}: this output of ${tool} has no stack with a count or a sum.`, ...unread.warnings()].join(' '),
    );
  }

  const rows = new SummaryRows();
  const events = summaries.map((summary) => rows.eventOf(summary));
  const knowsStates = coversKernel || summaries.some(({ stacks }) => stacks.some(({ kernel }) => kernel.length > 0));
  const lacksStates = !knowsStates && events.some(({ name }) => !isApartFromCpu(name));
  return createProfile({
    format: tool,
    name: member.name,
    recording: { durationNs: null, frequencyHz },
    warnings: [
      ...unread.warnings(),
      ...notes.map((note) => `${path}: ${note}`),
      ...rows.frames.warnings(path),
      ...(lacksStates ? [stateUnknownWarning(path)] : []),
    ],
    events,
    stateRule: knowsStates ? 'from-stack' : 'unknown',
    ...rows.stacks.finish(),
    ...rows.tasks.finish(),
  });
}
