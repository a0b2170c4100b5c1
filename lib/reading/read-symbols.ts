import { Spool } from '@/lib/archive/spool';
import { walk, type Input } from '@/lib/archive/walk';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { Found } from './found';
import { keepMember, symbolKindOf } from './kept-member';

export interface SymbolFiles {
  files: SymbolFile[];
  /** Of damage, and of each input that held nothing of use. */
  warnings: string[];
  /** Frees what the files' byte sources read from. */
  close(): void;
}

const NEEDED =
  'Symbols come from binaries, debug files and packages, vmlinux, System.map, kallsyms, modules, maps, JIT maps and jitdumps.';

/** Finds the symbol files in a search path: files, folders and archives. */
export async function readSymbolFiles(inputs: Input[]): Promise<SymbolFiles> {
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
          const kind = symbolKindOf(member);
          found.add(member, kind);
          const kept = kind && (await keepMember(member, kind, spool, (message) => warnings.push(message)));
          if (kept?.symbolFile) files.push(kept.symbolFile);
        },
      });
      warnings.push(...damage.map(({ message }) => message));
      if (files.length === countBefore) {
        warnings.push(`${input.name} ${found.describe(input.name, 'symbols')}, and was left out. ${NEEDED}`);
      }
    }
    return { files, warnings, close: () => spool.close() };
  } catch (error) {
    spool.close();
    throw error;
  }
}
