import { memorySource } from '@/lib/base/byte-source';
import { createProfile } from '@/lib/profile/create';
import {
  FrameFlag,
  framesOfStack,
  NONE,
  Space,
  State,
  STATE_NAMES,
  type FrameLabel,
  type Mapping,
  type Profile,
  type StateName,
} from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { StackBuilder } from '@/lib/profile/stack-builder';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { classifySymbolFile } from '@/lib/symbols/classify';
import { nameProfile } from '@/lib/symbols/name-profile';

type TestFrame = bigint | number | (Partial<FrameLabel> & { address?: bigint | number });

/** Frames are listed leaf first. The state follows the leaf's side unless it is given. */
export interface TestSample {
  kernel?: TestFrame[];
  user?: TestFrame[];
  pid?: number;
  state?: StateName;
}

type ProfileParts = Partial<Profile> & { mappings?: Mapping[]; containers?: number[] };

export function symbolFile(
  name: string,
  content: string | Uint8Array,
  origin: SymbolFile['origin'] = 'capture',
): SymbolFile {
  const bytes = Buffer.from(content);
  const kind = classifySymbolFile(name, bytes);
  if (!kind) throw new Error(`${name} is not taken for a symbol file.`);
  return { kind, name, origin, source: memorySource(bytes) };
}

/** A maps file as runki writes it, from each process's lines. */
export const mapsFile = (byPid: Record<number, string>, origin: SymbolFile['origin'] = 'capture') =>
  symbolFile(
    'maps',
    Object.entries(byPid)
      .map(([pid, lines]) => `/proc/${pid}/maps\n${lines}`)
      .join(''),
    origin,
  );

/** A raw profile with one sample for each entry. Process 10 is the default. */
export function profileOf(samples: TestSample[], { mappings, containers = [], ...parts }: ProfileParts = {}): Profile {
  const pids = [...new Set(samples.map(({ pid = 10 }) => pid))];
  const stacks = new StackBuilder();
  const table = new SampleBuilder({});
  for (const { kernel = [], user = [], pid = 10, state = kernel.length > 0 ? 'SYS' : 'USER' } of samples) {
    const process = pids.indexOf(pid);
    const stack = [...kernel, ...user].reduceRight((parent: number, frame, depth) => {
      const { address, ...label } = typeof frame === 'object' ? frame : { address: frame };
      const inKernel = depth < kernel.length;
      const context = stacks.context(
        inKernel ? Space.KERNEL : Space.USER,
        address === undefined ? FrameFlag.NO_ADDRESS : depth > 0 ? FrameFlag.RETURN_ADDRESS : 0,
        inKernel ? NONE : process,
        typeof frame === 'object' ? stacks.label({ name: null, object: null, ...label }) : NONE,
      );
      return stacks.stack(parent, stacks.frameAt(BigInt(address ?? 0), context));
    }, NONE);
    table.add(State[state], stack, process);
  }
  return createProfile({
    format: 'test',
    name: 'test',
    collector: 'linuxki',
    stateRule: 'logged',
    events: [{ name: 'samples', weightUnit: null, samples: table.finish() }],
    ...stacks.finish(),
    threads: pids.map((tid, process) => ({ tid, name: 'app', process })),
    processes: pids.map((pid) => ({
      pid,
      name: 'app',
      ...(containers.includes(pid) && { container: { id: 'c0ffee', name: 'web' } }),
    })),
    addressSpaces: pids.map((_, process) => ({ process, mappings: mappings ?? null })),
    ...parts,
    recording: { durationNs: null, callGaps: [], ...parts.recording },
  });
}

export const named = (samples: TestSample[], files: SymbolFile[], parts?: ProfileParts) =>
  nameProfile(profileOf(samples, parts), files);

export const leafFrame = ({ profile }: Report, row = 0) => profile.stacks.frame[profile.events[0].samples.stack[row]];

export const leafFunction = (report: Report, row = 0) =>
  report.names.functions[report.names.frames.func[leafFrame(report, row)]];

/** A frame reads as its name, with `?` after an unverified one, or as its reason in brackets. */
function describeFrame({ names }: Report, frame: number) {
  const { name, unknown, unverified } = names.functions[names.frames.func[frame]];
  return unknown ? `(${unknown.reason})` : `${name}${unverified ? '?' : ''}`;
}

export const leaves = (report: Report) =>
  Array.from(report.profile.events[0].samples.stack, (_, row) => describeFrame(report, leafFrame(report, row)));

/** Each sample as `STATE leaf < caller`. */
export function stacksOf(report: Report) {
  const { samples } = report.profile.events[0];
  return Array.from(samples.stack, (stack, row) => {
    const frames = framesOfStack(report.profile.stacks, stack).map((frame) => describeFrame(report, frame));
    return `${STATE_NAMES[samples.state[row]]} ${frames.join(' < ')}`;
  });
}

/** The files that were tried for the object at a path, as `name status match`. */
export const candidatesOf = ({ names }: Report, path: string) =>
  names.objects
    .filter((object) => object.path === path)
    .flatMap(({ candidates }) =>
      candidates.map(({ file, status, match }) => `${file} ${status} ${match ?? ''}`.trim()),
    );
