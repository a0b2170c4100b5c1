import type { Member } from '@/lib/archive/member';
import { forEachLine, UnreadLines } from '@/lib/base/lines';
import { createProfile } from '@/lib/profile/create';
import type { DebuggerTool, LogMessage } from '@/lib/profile/debugger';
import type { FrameLabel, Profile } from '@/lib/profile/profile';
import { singleMemberImporter } from '../importer';
import { ProfileBuilder } from './build';
import { TRACE_HEADER } from './elfutils';
import { parseFrame } from './frames';
import { linesWithin, PROMPT, startsItem, unwrap, type LogLine } from './lines';
import { LogReader } from './log-reader';
import { addMessages, hasKnownMessage } from './messages';
import { parseListedThread, SIGNAL_RECEIVED } from './threads';

const HEAD_BYTES = 2 ** 17;
const PART_LINES = 4000;

/** LinuxKI tags each file that it collects. Its logs may quote a debugger, but belong to the trace. */
const LINUXKI_TAG = /\.\d{4}_\d{4}$/;
const BANNER =
  /^(?:GNU gdb |NVIDIA \(R\) (?:CUDA Debugger|cuda-gdb)|\[Thread debugging using |CUDA Exception: |checkpointing kernel with name: |Message: Process \d+ .* dumped core)/;
const MAY_BE_A_LOG = /#\d+\s|gdb|CUDA|AMDGPU|LWP \d|checkpointing|libthread_db|signal SIG|dumped core/;

function accepts(member: Member): boolean {
  if (!member.isText || LINUXKI_TAG.test(member.name)) return false;
  const head = member.head.toString('utf8', 0, HEAD_BYTES);
  if (hasKnownMessage(head.replace(/\s[\s>|]*/g, ' '))) return true;
  if (!MAY_BE_A_LOG.test(head)) return false;
  const lines = head
    .split(/[\r\n]+/)
    .flatMap(linesWithin)
    .map((text, number) => ({ text, number }));
  return unwrap(lines.filter(({ text }) => text.trim() !== '')).some(
    ({ text }) =>
      PROMPT.test(text) ||
      BANNER.test(text) ||
      TRACE_HEADER.test(text) ||
      SIGNAL_RECEIVED.test(text) ||
      parseFrame(text) ||
      parseListedThread(text)?.frame,
  );
}

/** The first that the log shows decides. */
const TOOL_SIGNS: [DebuggerTool, RegExp][] = [
  ['cuda-gdb', /^\(cuda-gdb\)|CUDA (?:Exception|Debugger|kernel \d|backend)|\)>>> \(|checkpointing kernel/m],
  ['rocgdb', /rocm-rel-|\brocgdb\b|AMDGPU |amd-dbgapi|with lanes \[|from memory:\/\//],
  ['gdb', /^\(gdb\)|^GNU gdb /m],
  ['coredumpctl', /^Stack trace of thread \d|^Message: Process \d/m],
  ['eu-stack', /^TID \d+:$/m],
];

/** Gives the unwrapped lines in parts, so that a long log is never held whole. */
async function forEachPart(member: Member, visit: (lines: LogLine[]) => void): Promise<void> {
  let wrapped: LogLine[] = [];
  await forEachLine(member.chunks(), member.path, (line, number) => {
    for (const text of linesWithin(line)) {
      if (wrapped.length >= PART_LINES && startsItem(text)) {
        visit(unwrap(wrapped));
        wrapped = [];
      }
      if (text.trim() !== '') wrapped.push({ text, number });
    }
  });
  visit(unwrap(wrapped));
}

/** The debugger printed names from a file that it suspected itself: of one library, or else of the program. */
function markDoubtedNames(labels: FrameLabel[], messages: LogMessage[]): void {
  for (const { subject } of messages.filter(({ kind }) => kind === 'binary-mismatch')) {
    for (const label of labels) if (label.name !== null && label.object === subject) label.unverified = true;
  }
}

async function read(member: Member): Promise<Profile> {
  const unread = new UnreadLines(member.path);
  const reader = new LogReader(unread);
  const messages: LogMessage[] = [];
  const shownTools = new Set<DebuggerTool>();
  await forEachPart(member, (lines) => {
    for (const line of lines) reader.read(line);
    addMessages(lines, messages);
    const text = lines.map((line) => line.text).join('\n');
    for (const [tool, sign] of TOOL_SIGNS) if (sign.test(text)) shownTools.add(tool);
  });

  const transcript = reader.finish();
  const builder = new ProfileBuilder(transcript, member.path);
  const { backtraces, faults, kernelEntries, ...parts } = builder.build();
  const tool = TOOL_SIGNS.find(([each]) => shownTools.has(each))?.[0] ?? 'gdb';
  const architectures = [...transcript.architectures];
  const warnings = [...unread.warnings(), ...builder.warnings];
  if (backtraces.length + faults.length + messages.length === 0) {
    warnings.push(
      `${member.path} holds no backtrace. Run "thread apply all bt" and "info proc mappings", and upload that output.`,
    );
  }
  markDoubtedNames(parts.labels, messages);
  const gpuArchitecture = architectures.length === 1 ? architectures[0] : null;
  return createProfile({
    format: tool,
    name: member.name,
    warnings,
    ...parts,
    debugger: { tool, backtraces, faults, messages, kernelEntries, gpuArchitecture },
  });
}

export const debuggerImporter = singleMemberImporter({
  description: 'backtraces of gdb, rocgdb, cuda-gdb, pstack and coredumpctl',
  accepts,
  read,
});
