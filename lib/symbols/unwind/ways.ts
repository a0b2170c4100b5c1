import { HALF } from '@/lib/base/cursor';
import type { Profile } from '@/lib/profile/profile';
import { Register } from '@/lib/profile/saved-stacks';
import { Machine, SegmentFlag } from '../elf/elf-file';
import type { UserResolver } from '../user/user-resolver';
import { symbolDataOf } from '../elf/symbol-data';
import type { EarlyEnd } from './early-ends';
import type { FrameRules } from './frame-rules';
import { isStackRoot } from './stack-roots';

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

export const hasNoCaller = (rules: FrameRules | null): boolean =>
  rules?.registers[rules.returnRegister]?.kind === 'undefined';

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
export class Ways {
  private readonly known: Map<number, Way>[] = [];

  constructor(
    private readonly profile: Profile,
    private readonly user: UserResolver,
    private readonly machine: number,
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
      isStackRoot(this.nameAt(addressSpace, address)) ||
      (!way.rules && hasNoCaller(this.find(addressSpace, address + CLONE_GAP_BYTES).rules)));
  }

  private nameAt(addressSpace: number, address: number): string {
    const found = this.user.resolve({ high: Math.floor(address / HALF), low: address % HALF, back: 0, addressSpace });
    return found.status === 'named' ? found.name : '';
  }

  private find(addressSpace: number, address: number): Way {
    const mapping = this.profile.addressSpaces[addressSpace]?.mappings?.find(
      ({ start, end }) => address >= start && address < end,
    );
    if (!mapping) return { rules: null, cause: 'unmapped', object: '' };
    const object = mapping.path || 'generated code';
    const files = this.user
      .filesOf(mapping, addressSpace)
      .filter((elf) => elf.machine === this.machine && elf.littleEndian);
    const offset = address - Number(mapping.start) + Number(mapping.offset);
    const binary = files.find((elf) => !elf.isDebugFile);
    const segment = binary?.loadSegments.find(
      (load) => load.flags & SegmentFlag.EXECUTABLE && offset >= load.offset && offset < load.offset + load.fileSize,
    );
    const tables = files.map((elf) => symbolDataOf(elf).callFrames()).filter((table) => !table.isEmpty);
    for (const table of tables) {
      const rules = segment && table.rulesAt(offset - segment.offset + segment.address);
      if (rules) return { rules, cause: 'lost-track', object };
    }
    // Generated code and the vDSO keep frame pointers as a rule. Elsewhere, a guess could skip callers unnoticed.
    if (this.machine === Machine.X86_64 && /^(|\[vdso\]|\/memfd:.*|.*\/jitted-\d+-\d+\.so)$/.test(mapping.path))
      return { rules: FRAME_POINTER_RULES, cause: 'no-frame-pointer', object };
    // A LinuxKI skeleton has the headers of a binary and none of its contents, not even its build id.
    const hasContents = binary && (tables.length > 0 || binary.buildId !== undefined);
    return { rules: null, cause: hasContents ? 'no-rules' : 'no-file', object };
  }
}
