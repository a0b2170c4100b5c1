import { posix } from 'node:path';
import { formatCount, plural } from '@/lib/base/format';
import { limit } from '@/lib/base/limits';
import type { Backtrace, BacktraceFrame, DebuggerLog, Fault, GpuPosition } from '@/lib/profile/debugger';
import { FrameFlag, NONE, Space, State } from '@/lib/profile/profile';
import type { AddressSpace, FrameLabel, Process, Profile, Thread } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { isListed } from './address-tables';
import { agree, isCodeObjectUri, isSamePlace, type PrintedFrame } from './frames';
import { defined, type ThreadFacts } from './threads';
import type { Anchor, PrintedBacktrace, PrintedFault, ProgramRun, Stop, Transcript } from './transcript';

type ProfileParts = Pick<
  Profile,
  'events' | 'stacks' | 'frames' | 'labels' | 'threads' | 'processes' | 'addressSpaces'
>;
type LogParts = Pick<DebuggerLog, 'backtraces' | 'faults' | 'kernelEntries'>;

/** Stands for the frames that a log leaves out, so that their neighbours do not seem to call each other. */
const OMITTED: FrameLabel = { name: null, object: null, reason: 'unresolved-upstream' };

function isOnGpu({ thread, frames }: PrintedBacktrace): boolean {
  return thread.gpu !== undefined || frames.some((frame) => frame.launch || isCodeObjectUri(frame.object));
}

/** A stack printed before any thread was named is dropped when a named thread shows it again. */
function backtracesAt(stop: Stop, faults: PrintedFault[]): PrintedBacktrace[] {
  const all = [...stop.backtraces.values()].flat();
  const isNamed = ({ thread }: PrintedBacktrace): boolean => Object.keys(thread).length > 0;
  const named = all.filter(isNamed);
  return all.filter((backtrace) => {
    if (isNamed(backtrace)) return true;
    const twins = named.filter(
      (other) => other.frames.length >= backtrace.frames.length && agree(other.frames, backtrace.frames),
    );
    const twin = twins.find((other) => other.thread.number === '1') ?? twins.at(0);
    for (const fault of faults)
      if (twin && fault.stop === stop && fault.thread === backtrace.thread) fault.thread = twin.thread;
    return !twin;
  });
}

/** Turns a transcript into stacks, with one sample for each backtrace. */
export class ProfileBuilder {
  readonly warnings: string[] = [];
  private readonly stacks = new StackBuilder();
  private readonly samples = new SampleBuilder({});
  private readonly threads: Thread[] = [];
  private readonly threadIndexes = new Map<ThreadFacts | string, number>();
  private readonly processes: Process[] = [];
  /** Two for each process: its host's, then its GPU's. */
  private readonly addressSpaces: AddressSpace[] = [];
  private readonly processIndexes = new Map<ProgramRun | number, number>();
  private readonly anchors = new Map<string, Anchor>();
  private readonly knownFrames = new Map<string, { printed: PrintedFrame; frame: number }>();

  constructor(
    private readonly transcript: Transcript,
    private readonly file: string,
  ) {
    for (const anchor of transcript.anchors) this.anchors.set(`${this.process(anchor.run)} ${anchor.address}`, anchor);
  }

  build(): ProfileParts & LogParts {
    const { stops, faults: printedFaults } = this.transcript;
    const byStop = stops.map((stop) => backtracesAt(stop, printedFaults)).filter((atStop) => atStop.length > 0);
    const printed = byStop.flat();
    const backtraces = byStop.flatMap((atStop, stop) => atStop.map((backtrace) => this.backtrace(backtrace, stop)));
    const faults = printedFaults.map((fault) => this.fault(fault, printed, backtraces));
    const kernelEntries = [...new Set(this.transcript.anchors.flatMap((anchor) => this.kernelEntry(anchor)))];
    const { threads, processes, addressSpaces } = this;
    const events = [{ name: 'threads', weightUnit: null, samples: this.samples.finish() }];
    return { events, ...this.stacks.finish(), threads, processes, addressSpaces, backtraces, faults, kernelEntries };
  }

  private process(run: ProgramRun): number {
    // A loop that attaches again and again meets one process. Its mappings may have changed, if it lists them.
    const key = run.wasDetached && run.tables.isEmpty ? run.pid! : run;
    let process = this.processIndexes.get(key);
    if (process === undefined) {
      const host = run.tables.host();
      const program = run.program ?? run.commandLine?.split(' ')[0] ?? (run.tables.isComplete ? host?.[0].path : '');
      const { pid = null, commandLine } = run;
      process = this.processes.push({ pid, name: posix.basename(program ?? ''), commandLine }) - 1;
      this.addressSpaces.push({ process, mappings: host }, { process, mappings: run.tables.gpu() });
      this.processIndexes.set(key, process);
    }
    return process;
  }

  private thread(facts: ThreadFacts, run: ProgramRun, onGpu: boolean): number {
    const process = this.process(run);
    const key = facts.tid === undefined ? facts : `${process} ${facts.tid}`;
    if (!this.threadIndexes.has(key)) {
      // rocgdb names a wave after its kernel, and function names belong in frames alone.
      const name = onGpu ? 'GPU' : (facts.name ?? this.processes[process].name);
      this.threadIndexes.set(key, this.threads.push({ tid: facts.tid ?? null, name, process }) - 1);
    }
    return this.threadIndexes.get(key)!;
  }

  /** Most threads of a large program stand at the same few places. */
  private frame(printed: PrintedFrame, run: ProgramRun, onGpu: boolean, flags = 0, inlined = false): number {
    const key = `${this.process(run)} ${printed.address} ${onGpu} ${flags} ${inlined} ${printed.line}`;
    const known = this.knownFrames.get(key);
    if (known && isSamePlace(known.printed, printed)) return known.frame;
    const frame = this.newFrame(printed, run, onGpu, flags, inlined);
    // An anchor learns its name as frames are read.
    if (!onGpu || this.anchors.size === 0) this.knownFrames.set(key, { printed, frame });
    return frame;
  }

  private newFrame(printed: PrintedFrame, run: ProgramRun, onGpu: boolean, flags: number, inlined: boolean): number {
    const { address, name, object = null, file, line } = printed;
    const process = this.process(run);
    const addressSpace = process * 2 + Number(onGpu);
    const label: FrameLabel = defined({ name, object, file, line, inlined: inlined || undefined });
    const space = onGpu ? Space.GPU : Space.USER;
    if (address === null) return this.stacks.labelledFrame(space, label);
    if (object !== null && printed.objectOffset !== undefined) {
      const file = posix.basename(object);
      const path = run.program?.endsWith(`/${file}`) ? run.program : object;
      Object.assign(label, defined({ object: path, addressKind: 'load-offset', buildId: run.buildIds.get(file) }));
      return this.stacks.frameAt(
        printed.objectOffset,
        this.stacks.context(space, flags, NONE, this.stacks.label(label)),
      );
    }

    const anchor = onGpu && !inlined ? this.anchors.get(`${process} ${address}`) : undefined;
    if (anchor) {
      anchor.name ??= name;
      Object.assign(label, { name: name ?? anchor.name, offset: anchor.offset });
      // The mangled name says more only where the debugger had no source to name it from.
      if (anchor.name?.startsWith('_Z') && printed.launch && !file) label.name = anchor.name;
    }
    // A list of libraries says nothing of the main program, so an address outside it may well be mapped.
    const { mappings } = this.addressSpaces[addressSpace];
    if (!onGpu && name === null && !run.tables.isComplete && !isListed(mappings, address)) label.reason = 'no-maps';
    return this.stacks.frameAt(address, this.stacks.context(space, flags, addressSpace, this.stacks.label(label)));
  }

  /** A runaway recursion is what such logs are often about, so a stack past the limit keeps both its ends. */
  private withinLimit({ frames, line }: PrintedBacktrace): PrintedFrame[] {
    const half = Math.max(1, Math.floor((limit('stackDepth') - 1) / 2));
    if (frames.length <= limit('stackDepth')) return frames;
    const kept = `Only the first and last ${formatCount(half)} are kept`;
    this.warnings.push(`${this.file}: the backtrace at line ${line} has ${plural(frames.length, 'frame')}. ${kept}.`);
    return [...frames.slice(0, half), ...frames.slice(-half)];
  }

  private frames(backtrace: PrintedBacktrace, onGpu: boolean): BacktraceFrame[] {
    const [printed, { stop }] = [this.withinLimit(backtrace), backtrace];
    // gdb prints the address once for a call and all that is inlined into it, unless it prints none at all.
    const showsAddresses = printed.some((frame) => frame.address !== null);
    const isPseudo = (frame: PrintedFrame | undefined): boolean => /^<[a-z -]+>$/.test(frame?.name ?? '');
    const sharesAddress = (at: number): boolean =>
      showsAddresses &&
      printed[at]?.address === null &&
      printed[at - 1]?.level === printed[at].level - 1 &&
      !isPseudo(printed[at]) &&
      !isPseudo(printed[at - 1]);

    const frames: BacktraceFrame[] = [];
    let physical = { address: null as bigint | null, flags: 0 };
    printed.forEach((frame, at) => {
      if (frame.level > (printed[at - 1]?.level ?? -1) + 1) {
        frames.push({
          frame: this.stacks.labelledFrame(onGpu ? Space.GPU : Space.USER, OMITTED),
          level: null,
          arguments: '',
        });
      }
      // A signal interrupts its caller, so that address does not follow a call.
      const follows = frame.level > 0 && !isPseudo(printed[at - 1]);
      if (!sharesAddress(at)) physical = { address: frame.address, flags: follows ? FrameFlag.RETURN_ADDRESS : 0 };
      const index = this.frame(
        { ...frame, address: physical.address },
        stop.run,
        onGpu,
        physical.flags,
        sharesAddress(at + 1),
      );
      frames.push({ frame: index, level: frame.level, arguments: frame.arguments });
    });
    return frames;
  }

  private position({ thread, stop, frames: printed, ending }: PrintedBacktrace, frames: BacktraceFrame[]): GpuPosition {
    const launched = printed.findLast((frame) => frame.launch);
    const kernel = launched ?? (ending === null ? printed.at(-1) : undefined);
    const named = kernel && frames.find((frame) => frame.level === kernel.level)?.frame;
    const lanes = stop.lanes.get(thread) ?? stop.lanes.get(`${thread.gpu?.multiprocessor}:${thread.gpu?.wave}`);
    const isOnlyWarp = thread.gpu?.wave === undefined && thread.number === undefined && stop.lanes.size === 1;
    return defined({
      ...thread.gpu,
      ...launched?.launch,
      kernelFrame:
        named ?? (thread.name ? this.stacks.labelledFrame(Space.GPU, { name: thread.name, object: null }) : undefined),
      lanes: lanes ?? (isOnlyWarp ? [...stop.lanes.values()][0] : undefined),
    });
  }

  private backtrace(printed: PrintedBacktrace, stop: number): Backtrace {
    const { thread, line } = printed;
    // Nothing calls a kernel.
    const ending = printed.frames.at(-1)!.launch ? null : printed.ending;
    const onGpu = isOnGpu(printed);
    const frames = this.frames(printed, onGpu);
    const stack = frames.reduceRight((parent, { frame }) => this.stacks.stack(parent, frame), NONE);
    this.samples.add(State.USER, stack, this.thread(thread, printed.stop.run, onGpu));
    return {
      number: thread.number ?? null,
      stop,
      line,
      frames,
      gpu: onGpu ? this.position(printed, frames) : null,
      ending,
    };
  }

  private fault(fault: PrintedFault, printed: PrintedBacktrace[], backtraces: Backtrace[]): Fault {
    const { signal, description, place, stop, thread, line } = fault;
    const backtrace = printed.findIndex((each) => each.stop === stop && each.thread === thread);
    const top = printed[backtrace]?.frames[0];
    const leaf = top?.level === 0 ? backtraces[backtrace].frames[0].frame : NONE;
    const frame = place && place.address !== top?.address ? this.frame(place, stop.run, true) : leaf;
    return { signal, description, frame, backtrace, line: line.number, text: line.text };
  }

  private kernelEntry({ run, name, address, offset }: Anchor): number[] {
    if (name === null || BigInt(offset) > address) return [];
    const label = this.stacks.label({ name, object: null, offset: 0 });
    const context = this.stacks.context(Space.GPU, 0, this.process(run) * 2 + 1, label);
    return [this.stacks.frameAt(address - BigInt(offset), context)];
  }
}
