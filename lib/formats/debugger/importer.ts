import type { Member } from '@/lib/archive/member';
import { forEachLine, UnreadLines } from '@/lib/base/lines';
import { createProfile } from '@/lib/profile/create';
import type { DebuggerTool, LogMessage } from '@/lib/profile/debugger';
import type { FrameLabel, Profile } from '@/lib/profile/profile';
import { singleMemberImporter } from '../importer';
import { ProfileBuilder } from './build';
import { TRACE_HEADER } from './elfutils';
import { parseFrame } from './frames';
import { linesWithin, PROMPT, unwrap, type LogLine } from './lines';
import { LogReader } from './log-reader';
import { findMessages, hasKnownMessage } from './messages';
import { parseListedThread, SIGNAL_RECEIVED } from './threads';

const HEAD_BYTES = 2 ** 17;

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

function toolOf(lines: LogLine[]): DebuggerTool {
  const mentions = (pattern: RegExp): boolean => lines.some(({ text }) => pattern.test(text));
  if (mentions(/^\(cuda-gdb\)|CUDA (?:Exception|Debugger|kernel \d|backend)|\)>>> \(|checkpointing kernel/))
    return 'cuda-gdb';
  if (mentions(/rocm-rel-|\brocgdb\b|AMDGPU |amd-dbgapi|with lanes \[|from memory:\/\//)) return 'rocgdb';
  if (mentions(/^\(gdb\)|^GNU gdb /)) return 'gdb';
  if (mentions(/^Stack trace of thread \d|^Message: Process \d/)) return 'coredumpctl';
  return mentions(/^TID \d+:$/) ? 'eu-stack' : 'gdb';
}

/** The debugger printed names from a file that it suspected itself: of one library, or else of the program. */
function markDoubtedNames(labels: FrameLabel[], messages: LogMessage[]): void {
  for (const { subject } of messages.filter(({ kind }) => kind === 'binary-mismatch')) {
    for (const label of labels) if (label.name !== null && label.object === subject) label.unverified = true;
  }
}

async function read(member: Member): Promise<Profile> {
  const wrapped: LogLine[] = [];
  await forEachLine(member.chunks(), member.path, (line, number) => {
    for (const text of linesWithin(line)) if (text.trim() !== '') wrapped.push({ text, number });
  });
  const lines = unwrap(wrapped);
  const unread = new UnreadLines(member.path);
  const reader = new LogReader(unread);
  for (const line of lines) reader.read(line);

  const transcript = reader.finish();
  const builder = new ProfileBuilder(transcript, member.path);
  const { backtraces, faults, kernelEntries, ...parts } = builder.build();
  const [tool, messages, architectures] = [toolOf(lines), findMessages(lines), [...transcript.architectures]];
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
