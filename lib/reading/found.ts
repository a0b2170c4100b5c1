import { describeMember } from '@/lib/archive/describe';
import type { Member } from '@/lib/archive/member';
import { formatList, plural } from '@/lib/base/format';
import { describeUnreadFormat } from '@/lib/formats/unread-formats';
import type { SymbolFileKind } from '@/lib/profile/symbol-file';

const SYMBOL_FILES: Record<SymbolFileKind, string> = {
  elf: 'an ELF binary',
  kallsyms: 'a list of kernel symbols',
  modules: 'a list of kernel modules',
  maps: 'a list of process maps',
  'jit-map': 'a JIT map',
  jitdump: 'a jitdump',
  source: 'source code',
  manifest: 'a manifest of build ids',
};
const EXAMPLES = 4;

/** What an input held, for the message when none of it was what was needed. */
export class Found {
  private count = 0;
  private readonly examples: { path: string; name: string; description: string }[] = [];

  add(member: Member, kind: SymbolFileKind | null): void {
    if (this.count++ >= EXAMPLES) return;
    const { path, name } = member;
    const description = kind ? SYMBOL_FILES[kind] : (describeUnreadFormat(member) ?? describeMember(member));
    this.examples.push({ path, name, description });
  }

  /** Completes a sentence that starts with the input's name. */
  describe(inputName: string, lacking: string): string {
    const [first] = this.examples;
    if (this.count === 0) return 'holds no files';
    if (this.count === 1 && first.path === inputName) return `is ${first.description}`;
    const examples = this.examples.map(({ name, description }) => `${name} (${description})`);
    const list = this.count > EXAMPLES ? `, such as ${examples.join(', ')}` : `: ${formatList(examples)}`;
    return `holds no ${lacking}, only ${plural(this.count, 'other file')}${list}`;
  }
}
