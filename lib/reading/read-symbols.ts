import { Spool } from '@/lib/archive/spool';
import { walk, type Input } from '@/lib/archive/walk';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { Found } from './found';
import { keepMember, sourceKindOf, symbolKindOf } from './kept-member';

export interface SymbolFiles {
  files: SymbolFile[];
  /** Of damage, and of each input that held nothing of use. */
  warnings: string[];
  /** Frees what the files' byte sources read from. */
  close(): void;
}

const SEARCHES = {
  symbols: {
    kindOf: symbolKindOf,
    needed:
      'Symbols come from binaries, debug files and packages, vmlinux, System.map, kallsyms, modules, maps, JIT maps and jitdumps.',
  },
  source: { kindOf: sourceKindOf, needed: 'Source is text files, or a folder, archive or package of them.' },
};

export type Sought = keyof typeof SEARCHES;

/** Finds the symbol files, or only the source, in a search path: files, folders and archives. */
export async function readSymbolFiles(inputs: Input[], sought: Sought = 'symbols'): Promise<SymbolFiles> {
  const { kindOf, needed } = SEARCHES[sought];
  const spool = new Spool();
  const files: SymbolFile[] = [];
  const warnings: string[] = [];
  try {
    for (const input of inputs) {
      const found = new Found();
      const countBefore = files.length;
      const damage = await walk([input], {
        spool,
        async visit(member) {
          const kind = kindOf(member);
          found.add(member, kind);
          const kept = kind && (await keepMember(member, kind, spool, (message) => warnings.push(message)));
          if (kept?.symbolFile) files.push(kept.symbolFile);
        },
      });
      warnings.push(...damage.map(({ message }) => message));
      if (files.length === countBefore) {
        warnings.push(`${input.name} ${found.describe(input.name, sought)}, and was left out. ${needed}`);
      }
    }
    return { files, warnings, close: () => spool.close() };
  } catch (error) {
    spool.close();
    throw error;
  }
}
