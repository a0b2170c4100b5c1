import { asBuffer } from '@/lib/base/byte-source';
import type { SymbolFileKind } from '@/lib/profile/symbol-file';
import { isElf } from './elf/elf-file';
import { isJitdump } from './jit/jitdump';
import {
  JIT_LINE,
  KALLSYMS_LINE,
  MANIFEST_HEADER,
  MAPS_LINE,
  MODULE_LINE,
  SMAPS_DETAIL,
  isPreamble,
} from './text/line-shapes';

/** Enough to get past the header lines of a large host's kernel threads, with which a maps file can begin. */
const HEAD_BYTES = 2 ** 16;
const LINES_TO_JUDGE = 40;
const ELF_CORE = 4;

const PROCESS_HEADER = /^(?:==> )?\/proc\/[\w-]+\/(?:task\/\d+\/)?s?maps\b/;

const SHAPES: [SymbolFileKind, RegExp][] = [
  ['maps', MAPS_LINE],
  ['kallsyms', KALLSYMS_LINE],
  ['modules', MODULE_LINE],
  ['jit-map', JIT_LINE],
];

/** What kind of evidence a file holds, judged by its first bytes. The name settles only what they cannot. */
export function classifySymbolFile(name: string, head: Uint8Array): SymbolFileKind | null {
  if (isElf(head)) return head[16] + head[17] === ELF_CORE ? null : 'elf';
  const bytes = asBuffer(head).subarray(0, HEAD_BYTES);
  if (isGpuBundle(bytes)) return 'elf';
  if (isJitdump(bytes)) return 'jitdump';
  if (bytes.subarray(0, 1024).includes(0)) return null;

  const lines: string[] = [];
  let headers = 0;
  for (const [line] of bytes.toString('latin1').matchAll(/[^\r\n]+/g)) {
    const text = line.trim();
    if (MANIFEST_HEADER.test(text)) return 'manifest';
    if (PROCESS_HEADER.test(text)) headers++;
    else if (!isPreamble(text) && !(lines.length > 0 && MAPS_LINE.test(lines[0]) && SMAPS_DETAIL.test(text))) {
      if (lines.push(text.slice(0, 1024)) === LINES_TO_JUDGE) break;
    }
  }
  const baseName = name.slice(name.lastIndexOf('/') + 1);
  if (headers > 0 && bytes.length === HEAD_BYTES && lines.length <= 1) return 'maps';

  for (const [kind, shape] of SHAPES) {
    const fitting = lines.filter((line) => shape.test(line));
    if (fitting.length === 0 || fitting.length * 2 < lines.length) continue;
    if (kind === 'modules' && !isModuleList(baseName, bytes, fitting)) continue;
    if (kind === 'jit-map' && !isJitMap(baseName, fitting)) continue;
    // A JIT map whose functions all have one-digit sizes and plain names looks like kallsyms.
    if (kind === 'kallsyms' && /^(perf-)?\d+\.map/.test(baseName)) continue;
    return kind;
  }
  return null;
}

/** A fatbin or an offload bundle: ELF files for GPUs in a wrapper. */
export function isGpuBundle(head: Uint8Array): boolean {
  return /^(\x50\xed\x55\xba|__CLANG_OFFLOAD_BUNDLE__|CCOB)/.test(asBuffer(head).toString('latin1', 0, 24));
}

/** Many tables have a word and two numbers; those of modules have sizes in pages, a heading or a state. */
function isModuleList(name: string, bytes: Buffer, lines: string[]): boolean {
  if (/lsmod|modules/i.test(name) || /^[ \t\xa0]*Module\s+Size\s+Used/m.test(bytes.toString('latin1', 0, 1024)))
    return true;
  if (lines.some((line) => /\s(Live|Loading|Unloading)\s/.test(line))) return true;
  const sizes = lines.map((line) => Number(MODULE_LINE.exec(line)![2]));
  return sizes.length >= 3 && sizes.every((size) => size > 0 && size % 4096 === 0);
}

/** Many tables have two numbers and a word; a JIT map's are a long address and a small size, with no columns after. */
function isJitMap(name: string, lines: string[]): boolean {
  if (/(^|\D)\d+\.map\b/.test(name)) return true;
  const addressThenSize =
    /^(?!(0x)?0+\s)(0x)?[0-9a-f]{8,16}\s+(0x)?0*[0-9a-f]{1,6}\s+(?!\s|\d[\d\s]*$|\S+(\s+\d+){3}(\s|$))/i;
  return lines.every((line) => addressThenSize.test(line)) && lines.some((line) => /^\d*[a-fx]/i.test(line));
}
