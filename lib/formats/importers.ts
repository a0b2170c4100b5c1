import { gpuToolImporters } from './gpu-tools';
import type { Importer } from './importer';
import { linuxkiImporter } from './linuxki/linuxki';
import { profilerImporters } from './profilers';

/** In the order they are offered each member. */
export const importers: Importer[] = [linuxkiImporter, ...gpuToolImporters, ...profilerImporters];
