import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

/** What gecko-profiler-demangle's WebAssembly exports. */
interface Demangler {
  memory: WebAssembly.Memory;
  demangle_any(at: number, length: number): [at: number, length: number];
  __wbindgen_malloc(length: number, alignment: number): number;
  __wbindgen_free(at: number, length: number, alignment: number): void;
}

/** Longer names are left as they are: back-references can make them expand without bound. */
const LONGEST_NAME = 16_384;
const MANGLED = /^(_Z[A-Za-z0-9]|_R[A-Z0-9])/;
const RUST_HASH = /::h[0-9a-f]{16}$/;

let compiled: WebAssembly.Module | undefined;
let demangler: Demangler | undefined;

/** By hand, because the package's own entry point needs a bundler's help to import WebAssembly. */
function instantiate(): Demangler {
  const path = createRequire(import.meta.url).resolve('gecko-profiler-demangle/index_bg.wasm');
  compiled ??= new WebAssembly.Module(readFileSync(path));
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
    // A panic or an overflowed stack leaves the instance unusable.
    demangler = undefined;
    return name;
  }
}

/** A C++ or Rust symbol as its source spells it. Any other name is returned as it is. */
export function demangle(name: string): string {
  if (!MANGLED.test(name) || name.length > LONGEST_NAME) return name;
  const suffixAt = name.includes('@') ? name.indexOf('@') : name.length;
  const text = run(name.slice(0, suffixAt)).replace(RUST_HASH, '');
  // What the package cannot demangle, it returns without the first underscore.
  return text === '' || text === name.slice(1, suffixAt) ? name : text + name.slice(suffixAt);
}
