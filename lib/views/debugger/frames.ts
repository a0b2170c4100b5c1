import { baseName, formatAddress } from '@/lib/base/format';
import { joinMarks, type NameMarks } from '@/lib/profile/marks';
import { frameAddress, FrameFlag, NONE, Space } from '@/lib/profile/profile';
import type { Reason } from '@/lib/profile/reasons';
import { objectPathOf, type Report } from '@/lib/profile/report';

export interface SourcePosition {
  file: string | null;
  line: number | null;
}

/** A frame of a backtrace, with what the log and the symbols say of it. */
export interface FrameDescription extends SourcePosition, NameMarks {
  /** For the address inspector. */
  frame: number;
  name: string;
  mangledName: string | null;
  object: string | null;
  /** Such as `0x401100`, or `libc.so.6+0x27675` where the log counts from the start of a file. */
  address: string | null;
  /** For GPU code: the distance from the start of its kernel, where that is known. */
  relativeAddress: string | null;
  /** The debugger showed it as inlined into its caller. */
  inlined: boolean;
  /** Calls inlined at this address that only the symbols show, innermost first. */
  inlinedCalls: ({ name: string } & SourcePosition)[];
  unknown: { reason: Reason; remedy: string } | null;
  /** Its name rests on a file that could not be proved to be the one that ran. */
  unverified: boolean;
  /** The same of its line alone: the name is the debugger's own. */
  lineUnverified: boolean;
}

function addressOf({ profile: { frames } }: Report, frame: number): bigint | null {
  return frames.flags[frame] & FrameFlag.NO_ADDRESS ? null : frameAddress(frames, frame);
}

function relativeAddressOf(report: Report, frame: number): bigint | null {
  const { profile, names } = report;
  const address = addressOf(report, frame);
  if (address === null || profile.frames.space[frame] !== Space.GPU) return null;
  const offset = profile.labels[profile.frames.label[frame]]?.offset;
  if (offset !== undefined) return BigInt(offset);
  const nameOf = (at: number): string => names.functions[names.frames.func[at]].name;
  const entry = profile.debugger?.kernelEntries.find(
    (at) => profile.frames.addressSpace[at] === profile.frames.addressSpace[frame] && nameOf(at) === nameOf(frame),
  );
  const start = entry === undefined ? null : addressOf(report, entry);
  return start !== null && start <= address ? address - start : null;
}

export function describeFrame(report: Report, frame: number): FrameDescription {
  const { profile, names } = report;
  const label = profile.labels[profile.frames.label[frame]] as (typeof profile.labels)[number] | undefined;
  const positionOf = (file: number, line: number): SourcePosition => ({
    file: names.sourceFiles[file] ?? null,
    line: line || null,
  });

  let position = positionOf(names.frames.file[frame], names.frames.line[frame]);
  const inlinedCalls: FrameDescription['inlinedCalls'] = [];
  const innermost = names.frames.inlinedCall[frame];
  // Where the debugger had source lines, it printed inlined calls as frames of their own.
  for (let at = label?.file || label?.inlined ? NONE : innermost; at !== NONE; at = names.inlinedCalls[at].parent) {
    const call = names.inlinedCalls[at];
    inlinedCalls.push({ name: names.functions[call.func].name, ...position });
    position = positionOf(call.callFile, call.callLine);
  }
  if (label?.file) position = { file: label.file, line: label.line ?? null };

  const func =
    names.functions[
      label?.inlined && innermost !== NONE ? names.inlinedCalls[innermost].func : names.frames.func[frame]
    ];
  const restsOnPath = names.objects[func.object]?.candidates.some(
    ({ status, match }) => status === 'used' && match === 'path',
  );
  const [address, relative] = [addressOf(report, frame), relativeAddressOf(report, frame)];
  const base = label?.addressKind ? `${baseName(label.object ?? '')}+` : '';
  return {
    frame,
    name: func.name,
    mangledName: func.mangledName ?? null,
    object: objectPathOf(names, func) ?? label?.object ?? null,
    address: address === null ? null : base + formatAddress(address),
    relativeAddress: relative === null ? null : formatAddress(relative),
    ...position,
    inlined: label?.inlined ?? false,
    inlinedCalls,
    unknown: func.unknown ? { reason: func.unknown.reason, remedy: func.unknown.remedy.summary } : null,
    ...joinMarks(func),
    lineUnverified: !func.unverified && !label?.file && position.line !== null && (restsOnPath ?? false),
  };
}
