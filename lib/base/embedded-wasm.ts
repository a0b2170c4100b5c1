import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const compiled = new Map<string, WebAssembly.Module>();

/** A new instance of the WebAssembly that a package's script holds as base64. Returns its exports. */
export function instantiateEmbedded<Exports>(script: string, imports: WebAssembly.Imports = {}): Exports {
  if (!compiled.has(script)) {
    const text = readFileSync(createRequire(import.meta.url).resolve(script), 'latin1');
    const base64 = /AGFzbQEAAA[\w+/=]{100,}/.exec(text)?.[0];
    if (!base64) throw new Error(`This version of ${script} holds no WebAssembly module.`);
    compiled.set(script, new WebAssembly.Module(Buffer.from(base64, 'base64')));
  }
  return new WebAssembly.Instance(compiled.get(script)!, imports).exports as Exports;
}
