import { bpfStacksImporter } from './bpf-stacks/bpf-stacks';
import { cpuprofileImporter } from './cpuprofile/cpuprofile';
import { debuggerImporter } from './debugger/importer';
import { foldedImporter } from './folded/folded';
import { gpuImporter } from './gpu/importer';
import type { Importer } from './importer';
import { kiprofImporter } from './kiinfo/kiprof';
import { kitraceImporter } from './kiinfo/kitrace';
import { linuxkiImporter } from './linuxki/linuxki';
import { perfDataImporter } from './perf-data/perf-data';
import { perfScriptImporter } from './perf-script/perf-script';
import { pprofImporter } from './pprof/pprof';
import { speedscopeImporter } from './speedscope/speedscope';

/** In the order they are offered each member: from the most distinctive format to the least. */
export const importers: Importer[] = [
  linuxkiImporter,
  gpuImporter,
  // Before the debuggers' logs, whose frames those of libbpf's tools resemble.
  bpfStacksImporter,
  debuggerImporter,
  perfDataImporter,
  pprofImporter,
  speedscopeImporter,
  cpuprofileImporter,
  kitraceImporter,
  kiprofImporter,
  perfScriptImporter,
  foldedImporter,
];
