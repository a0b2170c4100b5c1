import { debuggerImporter } from './debugger/importer';
import { gpuImporter } from './gpu/importer';
import type { Importer } from './importer';

/** GPU profilers' tables and debuggers' logs, in the order they are tried. */
export const gpuToolImporters: Importer[] = [gpuImporter, debuggerImporter];
