import type { ByteSource } from '@/lib/base/byte-source';

export type SymbolFileKind =
  | 'elf'
  /** Also System.map. */
  | 'kallsyms'
  /** /proc/modules or lsmod. */
  | 'modules'
  | 'maps'
  | 'jit-map'
  | 'jitdump'
  /** The gathering script's or the collector's list of files and their build ids. */
  | 'manifest'
  /** It names nothing, and is shown beside the lines' samples. */
  | 'source';

/** In bytes. A larger file is not taken for source. */
export const LARGEST_SOURCE = 16 * 2 ** 20;

/** Evidence for naming addresses, kept beside a profile so that naming can be redone without the upload. */
export interface SymbolFile {
  kind: SymbolFileKind;
  /** Its path inside whatever it came in, such as `debug.tgz/.build-id/93/ac61.debug`. Never a path to open. */
  name: string;
  /** `capture`: it came in the same archive or folder as the trace. */
  origin: 'capture' | 'attached' | 'store' | 'debuginfod';
  /** Text is UTF-8 without a byte order mark. */
  source: ByteSource;
}

/** `perf inject --jit` writes each generated function to such a file. Some versions drop the `.so` when code moves. */
export const isInjectedCode = (path: string): boolean => /(^|\/)jitted-\d+-\d+(\.so)?$/.test(path);

export interface TextFile {
  path: string;
  source: ByteSource;
}

/** The files that came with a capture. */
export interface Companions {
  symbolFiles: SymbolFile[];
  texts: TextFile[];
}
