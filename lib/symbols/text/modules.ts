import type { KernelModule } from '@/lib/profile/profile';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { readDataLines } from './data-lines';
import { MODULE_LINE } from './line-shapes';

export interface ModuleList {
  modules: KernelModule[];
  warnings: string[];
}

/** Reads /proc/modules or the output of lsmod. */
export function parseModules(file: SymbolFile): ModuleList {
  const modules: KernelModule[] = [];
  const warnings = readDataLines(file, MODULE_LINE, ([, name, size, baseText, taint]) => {
    // Read without root, every base is zero.
    const base = BigInt(`0x${baseText ?? 0}`);
    modules.push({ name, size: Number(size), ...(base > 0n && { base }), ...(taint && { taint }) });
  });
  return { modules, warnings };
}

/** The kernel spells a module's name with underscores; its file may have dashes, a folder and a suffix. */
export function moduleNameOf(text: string): string {
  return text
    .slice(text.lastIndexOf('/') + 1)
    .replace(/^\[|\]$|\.ko(\.\w+){0,8}$/g, '')
    .replaceAll('-', '_');
}
