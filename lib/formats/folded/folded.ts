import type { Member } from '@/lib/archive/member';
import { InputError } from '@/lib/base/errors';
import { forEachLine, UnreadLines } from '@/lib/base/lines';
import { createProfile } from '@/lib/profile/create';
import { OFF_CPU } from '@/lib/profile/event-names';
import type { Profile } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { headLines, isShellPrompt, MOST_STRAY_LINES } from '../common/head';
import { NamedStacks } from '../common/named-stacks';
import { textImporter } from '../importer';
import { Counts } from './counts';
import { LineEnds } from './line-ends';
import { splitFrames } from './split-frames';

export const foldedImporter = textImporter({
  description: 'folded stacks',
  accepts: isFolded,
  read: readFolded,
});

const ENDS_IN_COUNT = /\S[ \t]+\d[\d.,'’]*$/;
/** bcc's divider, or its word for a stack that it lost. */
const BCC_HABIT = /;--?;|\[Missed (User|Kernel) Stack\]/;
const LONG_LINE_BYTES = 60_000;

/** Frames joined by semicolons, unlike a sentence, a shell command, a JIT map or a row of a CSV file. */
function looksLikeStack(line: string): boolean {
  if (!/[^\s;];[^\s;]/.test(line) || /^(0x)?[0-9a-f]+ (0x)?[0-9a-f]+ /i.test(line)) return false;
  const frames = line.split(';');
  return frames.filter((frame) => /^"?[\d\s.,:/-]*"?$/.test(frame)).length * 2 < frames.length;
}

function dataLines(member: Member): string[] {
  const lines = headLines(member).map((line) => line.trim());
  return lines.filter((line) => line !== '' && !line.startsWith('#') && !isShellPrompt(line));
}

function isFolded(member: Member): boolean {
  const isNamedFolded = /\.(folded|collapsed)(\.txt)?$/i.test(member.name);
  if (!isNamedFolded && !member.head.includes(';') && !member.head.includes('_[')) return false;
  const lines = dataLines(member);
  // Its count is out of sight. A few C++ templates can fill such a line, and `[unknown]` can open it.
  if (lines.length === 1 && lines[0].length > LONG_LINE_BYTES) {
    return isNamedFolded || (lines[0].split(';').length > 10 && !/^([{<]|\[(?![\w.+-]+\];))/.test(lines[0]));
  }
  const first = lines.findIndex((line) => ENDS_IN_COUNT.test(line));
  if (first < 0 || first > MOST_STRAY_LINES) return false;
  const counted = lines.filter((line) => ENDS_IN_COUNT.test(line));
  if (counted.length * 2 < lines.length - first) return false;
  // Lines of one frame look like /proc/vmstat, and a line or two like a remark in a LinuxKI archive: there the name decides.
  if (isNamedFolded) return true;
  if (counted.length < 3 && /\.\d{4}_\d{4}$/.test(member.name)) return false;
  const stacks = counted.filter((line) => looksLikeStack(line) || /_\[[kj]\][ \t]/.test(line));
  return stacks.length * 5 >= counted.length;
}

async function readFolded(member: Member): Promise<Profile> {
  const { path } = member;
  const firstLines = dataLines(member).filter((line) => ENDS_IN_COUNT.test(line));
  const stacks = new NamedStacks(
    path,
    firstLines.some((line) => BCC_HABIT.test(line)),
  );
  const samples = new SampleBuilder({ count: true });
  const counts = new Counts();
  const unread = new UnreadLines(path);
  const lineEnds = new LineEnds(firstLines);
  await forEachLine(member.chunks(), path, (untrimmed, lineNumber) => {
    const line = untrimmed.trim();
    if (line === '' || /^#(\s|$)/.test(line)) return;
    const [frames, countText] = lineEnds.split(line);
    const count = frames === '' || isShellPrompt(line) ? null : counts.parse(countText, samples.length);
    if (count === null) unread.add(line, lineNumber);
    if (!count) return;
    const { state, stack, thread } = stacks.add(splitFrames(frames));
    samples.add(state, stack, thread, 0, 0, 0, count);
  });
  if (samples.length === 0 && unread.count > 0) throw new InputError(unread.warnings()[0]);

  const table = samples.finish();
  const parts = stacks.finish([table]);
  parts.warnings.push(...unread.warnings(), ...counts.settle(table.count!, path), ...lineEnds.warnings(path));
  if (stacks.areOffCpu) {
    parts.warnings.push(
      `${path}: every stack ends in the scheduler, so its counts are of waiting, not of CPU samples. Those of offcputime are microseconds.`,
    );
  }
  return createProfile({
    format: 'folded',
    name: member.name,
    events: [{ name: stacks.areOffCpu ? OFF_CPU : 'samples', weightUnit: null, samples: table }],
    ...parts,
  });
}
