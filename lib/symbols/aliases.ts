/** Ranks of visibility, best first. */
export const Visibility = { GLOBAL: 0, WEAK: 1, LOCAL: 2 } as const;

export interface Alias {
  name: string;
  visibility: number;
}

const underscores = (name: string): number => /^_*/.exec(name)![0].length;

/** Of several names for one address: the most visible, then the fewest leading underscores, then the shortest. */
export function bestAlias<T extends Alias>(aliases: T[]): T {
  return aliases.reduce((best, other) => {
    const order =
      other.visibility - best.visibility ||
      underscores(other.name) - underscores(best.name) ||
      other.name.length - best.name.length ||
      (other.name < best.name ? -1 : 1);
    return order < 0 ? other : best;
  });
}

/** Linker symbols that mark where a stretch of code starts or ends, and are no functions. */
export function isBoundaryMarker(name: string): boolean {
  return (
    /^_{0,2}[se](init|exit|extra)?text$|^_(text|end|edata|sdata)$|^runtime\.e?text$|^__end_\w+text$/.test(name) ||
    /^__(\w+_text|idmap_text|indirect_thunk|init|inittext|exittext|irqentry)_(start|begin|end)$/.test(name) ||
    /^__(start|stop)_\w*(text|_[a-z]+_fn)$/.test(name)
  );
}

/** An assembler's local labels, and the `$x` and `$d` that mark code and data on Arm and RISC-V. */
export function isAssemblerLabel(name: string): boolean {
  return name === '' || /^(\$[adtx](\.|$|rv)|\.L)/.test(name);
}
