/** 26853 → "26,853". Folded stacks can count in fractions, so a small one stays. By hand: loading Intl costs 20 ms. */
export function formatCount(count: number): string {
  if (Math.abs(count) < 100) return String(Number(count.toPrecision(3)));
  // eslint-disable-next-line regexp/no-super-linear-move -- A number has few digits.
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** "62.5 Hz", "4,000 Hz". */
export function formatRate(hertz: number): string {
  return `${hertz < 1000 ? Number(hertz.toPrecision(3)) : formatCount(hertz)} Hz`;
}

/** "1 sample", "2,048 samples". */
export function plural(count: number, noun: string, pluralNoun = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : pluralNoun}`;
}

export function formatPercent(part: number, whole: number, digits = 1): string {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(digits)}%`;
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

export function formatDuration(nanoseconds: number): string {
  const size = Math.abs(nanoseconds);
  if (size >= 1e9) return `${(nanoseconds / 1e9).toFixed(size >= 1e10 ? 1 : 2)} s`;
  if (size >= 1e6) return `${Number((nanoseconds / 1e6).toPrecision(3))} ms`;
  if (size >= 1e3) return `${Number((nanoseconds / 1e3).toPrecision(3))} µs`;
  return `${Math.round(nanoseconds)} ns`;
}

export function formatAddress(address: bigint | number): string {
  return `0x${address.toString(16)}`;
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1) || path;
}

/** "a, b, c and 4 more". */
export function formatList(items: readonly string[], most = 5): string {
  const parts = items.length > most ? [...items.slice(0, most), `${formatCount(items.length - most)} more`] : items;
  return parts.length > 1 ? `${parts.slice(0, -1).join(', ')} and ${parts.at(-1)}` : (parts[0] ?? '');
}

/** "the top 20 of 3,000", for a table that leaves rows out. */
export function formatCut(shown: number, all: number): string | undefined {
  return shown < all ? `the top ${formatCount(shown)} of ${formatCount(all)}` : undefined;
}

/** [0, 1, 2, 8] → "0-2,8", as `cpu` takes it. */
export function formatCpuList(cpus: readonly number[]): string {
  const ranges: [number, number][] = [];
  for (const cpu of cpus.toSorted((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last && cpu <= last[1] + 1) last[1] = cpu;
    else ranges.push([cpu, cpu]);
  }
  return ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(',');
}
