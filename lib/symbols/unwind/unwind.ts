import { limit } from '@/lib/base/limits';
import { FrameFlag, framesOfStack, NONE, Space, type Mapping, type Profile } from '@/lib/profile/profile';
import { Register } from '@/lib/profile/saved-stacks';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { Machine, SegmentFlag, type ElfFile } from '../elf/elf-file';
import { CallFrames } from './call-frames';
import { EarlyEnds, type EarlyEnd } from './early-ends';
import type { FrameRules } from './frame-rules';
import { SavedThread } from './saved-thread';
import { isStackRoot } from './stack-roots';

/** The files that were accepted for a mapping: its binary, its debug file, both or neither. */
type FilesOfMapping = (mapping: Mapping, addressSpace: number) => ElfFile[];

/** The name of the function at a run-time address, if it has one. */
type NameAt = (address: number, addressSpace: number) => string | undefined;

/** How to leave the code at one address, and what to say if that fails. */
interface Way {
  rules: FrameRules | null;
  cause: EarlyEnd;
  object: string;
  /** A thread starts here, so a stack that goes no further is whole. Worked out when first needed. */
  isRoot?: boolean;
}

/** glibc's clone has no rules from its system call to the new thread's first instruction, this far on at most. */
const CLONE_GAP_BYTES = 16;

const hasNoCaller = (rules: FrameRules | null): boolean => rules?.registers[rules.returnRegister]?.kind === 'undefined';

const FRAME_POINTER_RULES: FrameRules = {
  frame: { kind: 'register', register: Register.RBP, offset: 16 },
  registers: Object.assign([], {
    [Register.RBP]: { kind: 'frame', offset: -16, saved: true },
    [Register.RIP]: { kind: 'frame', offset: -8, saved: true },
  }),
  returnRegister: Register.RIP,
  isSignal: false,
};

/** Finds the rules for run-time addresses, once for each. */
class Ways {
  private readonly known: Map<number, Way>[] = [];
  private readonly callFrames = new Map<ElfFile, CallFrames>();

  constructor(
    private readonly profile: Profile,
    private readonly filesOf: FilesOfMapping,
    private readonly nameAt: NameAt,
  ) {}

  at(addressSpace: number, address: number): Way {
    const known = (this.known[addressSpace] ??= new Map());
    let way = known.get(address);
    if (!way) known.set(address, (way = this.find(addressSpace, address)));
    return way;
  }

  isRoot(addressSpace: number, address: number): boolean {
    const way = this.at(addressSpace, address);
    return (way.isRoot ??=
      isStackRoot(this.nameAt(address, addressSpace) ?? '') ||
      (!way.rules && hasNoCaller(this.find(addressSpace, address + CLONE_GAP_BYTES).rules)));
  }

  private find(addressSpace: number, address: number): Way {
    const mapping = this.profile.addressSpaces[addressSpace]?.mappings?.find(
      ({ start, end }) => address >= start && address < end,
    );
    if (!mapping) return { rules: null, cause: 'unmapped', object: '' };
    const object = mapping.path || 'generated code';
    const files = this.filesOf(mapping, addressSpace).filter((elf) => elf.machine === Machine.X86_64);
    const offset = address - Number(mapping.start) + Number(mapping.offset);
    const binary = files.find((elf) => !elf.isDebugFile);
    const segment = binary?.loadSegments.find(
      (load) => load.flags & SegmentFlag.EXECUTABLE && offset >= load.offset && offset < load.offset + load.fileSize,
    );
    const tables = files.map((elf) => this.callFramesOf(elf)).filter((table) => !table.isEmpty);
    for (const table of tables) {
      const rules = segment && table.rulesAt(offset - segment.offset + segment.address);
      if (rules) return { rules, cause: 'lost-track', object };
    }
    // Generated code and the vDSO keep frame pointers as a rule. Elsewhere, a guess could skip callers unnoticed.
    if (/^(|\[vdso\]|\/memfd:.*|.*\/jitted-\d+-\d+\.so)$/.test(mapping.path))
      return { rules: FRAME_POINTER_RULES, cause: 'no-frame-pointer', object };
    // A LinuxKI skeleton has the headers of a binary and none of its contents, not even its build id.
    const hasContents = binary && (tables.length > 0 || binary.buildId !== undefined);
    return { rules: null, cause: hasContents ? 'no-rules' : 'no-file', object };
  }

  private callFramesOf(elf: ElfFile): CallFrames {
    if (!this.callFrames.has(elf)) this.callFrames.set(elf, new CallFrames(elf));
    return this.callFrames.get(elf)!;
  }
}

/** Adds the user callers of every sample that has a saved stack. The warnings say why stacks end early. */
export function unwindSavedStacks(
  profile: Profile,
  filesOf: FilesOfMapping,
  nameAt: NameAt,
): { profile: Profile; warnings: string[] } {
  const { savedStacks: saved, stacks, frames } = profile;
  if (!saved) return { profile, warnings: [] };
  const builder = StackBuilder.extending(profile);
  const events = profile.events.map((event) => ({
    ...event,
    samples: { ...event.samples, stack: event.samples.stack.slice() },
  }));
  const ways = new Ways(profile, filesOf, nameAt);
  const earlyEnds = new EarlyEnds();
  const thread = new SavedThread(saved);
  const deepest = limit('stackDepth');

  /** Appends to `chain`, which is leaf first. */
  const addCallers = (chain: number[]): void => {
    for (let isReturn = false; chain.length < deepest;) {
      const inCode = thread.registers[Register.RIP] - Number(isReturn);
      const { rules, cause, object } = ways.at(thread.addressSpace, inCode);
      if (hasNoCaller(rules)) return;
      if (!rules || !thread.step(rules)) {
        const isCut = rules && thread.ranOffEnd && cause === 'lost-track';
        if (!ways.isRoot(thread.addressSpace, inCode)) earlyEnds.add(isCut ? 'stack-cut' : cause, object);
        return;
      }
      isReturn = !rules.isSignal;
      const address = thread.registers[Register.RIP];
      const context = builder.context(Space.USER, isReturn ? FrameFlag.RETURN_ADDRESS : 0, thread.addressSpace);
      chain.push(builder.frame(address % 2 ** 32, Math.floor(address / 2 ** 32), context));
    }
  };

  for (let sample = 0; sample < saved.length; sample++) {
    const column = events[saved.event[sample]].samples.stack;
    const chain = framesOfStack(stacks, column[saved.row[sample]]);
    const running = chain.at(-1);
    if (running === undefined || frames.space[running] !== Space.USER || frames.addressSpace[running] === NONE)
      continue;
    thread.load(sample, frames.addressSpace[running]);
    addCallers(chain);
    column[saved.row[sample]] = chain.reduceRight((parent, frame) => builder.stack(parent, frame), NONE);
  }
  return {
    profile: { ...profile, ...builder.finish(), events, savedStacks: null },
    warnings: earlyEnds.warnings(saved.length),
  };
}
