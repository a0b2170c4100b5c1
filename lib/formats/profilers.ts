import { foldedImporter } from './folded/folded';
import type { Importer } from './importer';
import { kiprofImporter } from './kiinfo/kiprof';
import { kitraceImporter } from './kiinfo/kitrace';
import { perfDataImporter } from './perf-data/perf-data';
import { perfScriptImporter } from './perf-script/perf-script';
import { pprofImporter } from './pprof/pprof';
import { speedscopeImporter } from './speedscope/speedscope';

/** Other CPU profilers' output, in the order they are tried: from the most distinctive to the least. */
export const profilerImporters: Importer[] = [
  perfDataImporter,
  pprofImporter,
  speedscopeImporter,
  kitraceImporter,
  kiprofImporter,
  perfScriptImporter,
  foldedImporter,
];
