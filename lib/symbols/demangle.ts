import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Cursor } from '@/lib/base/cursor';
import { javaName } from './java-names';

/** What gecko-profiler-demangle's WebAssembly exports. */
interface Demangler {
  memory: WebAssembly.Memory;
  demangle_any(at: number, length: number): [at: number, length: number];
  __wbindgen_malloc(length: number, alignment: number): number;
  __wbindgen_free(at: number, length: number, alignment: number): void;
}

const LONGEST_NAME = 16_384;
/** In pages of 64 KiB. Back-references let a name of 300 bytes expand to gigabytes: such a one runs out, and stays mangled. */
const MOST_MEMORY = 48;
const MEMORY_SECTION = 5;
const BOUNDED_AND_SHARED = 3;
const MANGLED = /^(_Z[A-Za-z0-9]|_R[A-Z0-9])/;
const LITERAL_SUFFIXES: Record<string, string> = {
  'unsigned int': 'u',
  long: 'l',
  'unsigned long': 'ul',
  'long long': 'll',
  'unsigned long long': 'ull',
};

let compiled: WebAssembly.Module | undefined;
let demangler: Demangler | undefined;

/**
 * The module declares one memory without a maximum: `count, flags, minimum`. This gives it one, and makes it shared. Any
 * other memory detaches its buffer when it grows, after which V8 checks every typed array of the process for that.
 */
function withBoundedMemory(module: Buffer): Buffer<ArrayBuffer> {
  const cursor = new Cursor(module, true, 8);
  for (;;) {
    const start = cursor.at;
    const id = cursor.u8();
    const content = cursor.take(cursor.uleb());
    if (id !== MEMORY_SECTION) continue;
    const bounded = Buffer.of(MEMORY_SECTION, 4, 1, BOUNDED_AND_SHARED, content[2], MOST_MEMORY);
    return Buffer.concat([module.subarray(0, start), bounded, module.subarray(cursor.at)]);
  }
}

/** By hand, because the package's own entry point needs a bundler's help to import WebAssembly. */
function instantiate(): Demangler {
  const path = createRequire(import.meta.url).resolve('gecko-profiler-demangle/index_bg.wasm');
  compiled ??= new WebAssembly.Module(withBoundedMemory(readFileSync(path)));
  const imports = { './index_bg.js': { __wbindgen_init_externref_table: (): void => {} } };
  return new WebAssembly.Instance(compiled, imports).exports as unknown as Demangler;
}

function run(name: string): string {
  const wasm = (demangler ??= instantiate());
  const input = Buffer.from(name);
  try {
    const inputAt = wasm.__wbindgen_malloc(input.length, 1) >>> 0;
    new Uint8Array(wasm.memory.buffer).set(input, inputAt);
    const [at, length] = wasm.demangle_any(inputAt, input.length);
    const text = Buffer.from(wasm.memory.buffer, at >>> 0, length).toString();
    wasm.__wbindgen_free(at, length, 1);
    return text;
  } catch {
    // A panic, or running out of stack or memory, leaves the instance unusable.
    demangler = undefined;
    return name;
  }
}

/** Where the package has its own style, uses that of c++filt, which perf and gdb share. Rust's hash is dropped. */
function respell(text: string): string {
  return text
    .replace(/::h[0-9a-f]{16}$/, '')
    .replace(/^\{virtual override thunk\(\{(virtual )?offset\([^)]*\)\}, (.*)\)\}/, (_, virtual, target) => {
      return `${virtual ? '' : 'non-'}virtual thunk to ${target}`;
    })
    .replace(
      /(?<=<|, )\(((?:unsigned )?long(?: long)?|unsigned int)\)(-?\d+)/g,
      (_, type, value) => value + LITERAL_SUFFIXES[type],
    )
    .replace(/(>?)(?<!, )(?:, )+(?=([>)]))/g, (_, closed, next) => (closed && next === '>' ? '> ' : closed));
}

/** A C++, Rust or Java symbol as its source spells it. Any other name is returned as it is. */
export function demangle(name: string): string {
  if (name.length > LONGEST_NAME) return name;
  if (!MANGLED.test(name)) return javaName(name) ?? name;
  const suffixAt = name.includes('@') ? name.indexOf('@') : name.length;
  const text = respell(run(name.slice(0, suffixAt)));
  // What the package cannot demangle, it returns without the first underscore.
  return text === '' || text === name.slice(1, suffixAt) ? name : text + name.slice(suffixAt);
}
