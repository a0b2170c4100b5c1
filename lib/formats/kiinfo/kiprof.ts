import type { Member } from '@/lib/archive/member';
import { InputError } from '@/lib/base/errors';
import { forEachLine } from '@/lib/base/lines';
import { createProfile } from '@/lib/profile/create';
import { NONE, Space, State, type FrameLabel, type Profile } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { headLines } from '../common/head';
import { parsePlaceholder } from '../common/placeholders';
import { TaskTable } from '../common/task-table';
import { textImporter } from '../importer';
import { countStates, countUnlisted, splitMergedUnknown } from './kiprof-counts';
import { KiprofTables, SPLIT_HEADING, TABLE_HEADING } from './kiprof-tables';

export const kiprofImporter = textImporter({
  description: 'the text of kiinfo -kiprof',
  accepts: (member) =>
    /USER%|Pct /.test(member.head.toString('latin1', 0, HEADING_WITHIN_BYTES)) &&
    headLines(member).some((line) => SPLIT_HEADING.test(line) || TABLE_HEADING.test(line)),
  read: readKiprof,
});

/** A ticket can have pages of prose above the table. */
const HEADING_WITHIN_BYTES = 32 * 1024;

/** Stands for the samples below the last row of the table, so that the states add up. */
const UNLISTED = '(not in kiinfo’s table)';

function labelOf(name: string): FrameLabel {
  if (parsePlaceholder(name)) return { name: null, object: null, reason: 'unresolved-upstream' };
  // These run only as a module loads or unloads; kiinfo charges them with whatever lies after that module.
  return /^(cleanup|init)_module$/.test(name) ? { name, object: null, unverified: true } : { name, object: null };
}

async function readKiprof(member: Member): Promise<Profile> {
  const { path } = member;
  const tables = new KiprofTables(path);
  await forEachLine(member.chunks(), path, (line, lineNumber) => tables.read(line, lineNumber));
  const { split, banner } = tables;
  if (!split && tables.rows.length === 0) {
    throw new InputError(
      `${path}: this looks like kiinfo -kiprof, but neither its state split nor its table has a row.`,
    );
  }
  const states = split && countStates(split, tables.cpuSplits);
  const { rows, warnings } = states
    ? splitMergedUnknown(tables.rows, states)
    : { rows: tables.rows, warnings: [] as string[] };
  warnings.push(
    states
      ? `${path} is a summary, with no stacks, threads or times. Upload the ki_all archive to see those.`
      : `${path} has kiinfo’s table without the state split above it, so shares are of the listed samples only.`,
  );

  const stacks = new StackBuilder();
  const tasks = new TaskTable();
  const samples = new SampleBuilder({ count: true });
  const thread = tasks.thread(tasks.process(null), null);
  const add = (state: number, name: string, count: number): void => {
    if (count <= 0) return;
    const frame = stacks.labelledFrame(state === State.USER ? Space.USER : Space.KERNEL, labelOf(name));
    samples.add(state, stacks.stack(NONE, frame), thread, 0, 0, 0, count);
  };
  for (const { state, name, count } of rows) add(state, name, count);
  if (states)
    countUnlisted(rows, states).forEach((count, state) =>
      add(state, state === State.IDLE ? '(idle)' : UNLISTED, count),
    );

  const { durationNs, records, lostRecords, command } = banner;
  return createProfile({
    format: 'kiprof',
    name: member.name,
    host: banner.host,
    recording: { durationNs, records, lostRecords, command },
    warnings: [...tables.unread.warnings(), ...warnings],
    events: [{ name: 'hardclock', weightUnit: null, samples: samples.finish() }],
    ...stacks.finish(),
    ...tasks.finish(),
  });
}
