import type { Importer } from './importer';

/** Other CPU profilers' output, in the order they are tried. */
export const profilerImporters: Importer[] = [];
