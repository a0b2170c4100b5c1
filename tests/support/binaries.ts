import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { symbolFile } from './naming';
import { listedFunctions } from './symbolizer';

const hex = (value: number) => value.toString(16).padStart(8, '0');
const pageDown = (value: number) => value - (value % 4096);
const pageUp = (value: number) => pageDown(value + 4095);

/** A scratch folder in which real compilers and linkers run. Layouts and addresses come from LLVM's tools, not ours. */
export function workshop() {
  const folder = mkdtempSync(join(tmpdir(), 'tickscope-binaries-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  const path = (name: string) => join(folder, name);
  const run = (command: string) =>
    execFileSync('sh', ['-ec', command], { cwd: folder, encoding: 'utf8', stdio: 'pipe' });

  const segments = (name: string) =>
    [...run(`llvm-readelf -lW '${name}'`).matchAll(/LOAD +(\S+) +(\S+) +\S+ +(\S+) +\S+ (...)/g)].map((fields) => {
      const [offset, address, size] = fields.slice(1, 4).map(Number);
      return { offset, address, size, flags: fields[4] };
    });

  const sections = (name: string) =>
    [...run(`llvm-readelf -SW '${name}'`).matchAll(/\] (\.\S+) +\S+ +(\w+) (\w+) (\w+)/g)].map((fields) => {
      const [address, offset, size] = fields.slice(2).map((field) => parseInt(field, 16));
      return { name: fields[1], address, offset, size };
    });

  return {
    path,
    run,
    segments,
    section: (name: string, wanted: string) => sections(name).find((section) => section.name === wanted)!,

    write(name: string, text: string | Uint8Array) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), text);
    },

    addressOf: (name: string, symbol: string) =>
      Number(listedFunctions(path(name)).find((listed) => listed.name === symbol)!.start),

    buildId: (name: string) => /Build ID: (\w+)/.exec(run(`llvm-readelf -n '${name}'`))![1],

    /** The file as a symbol file, under its own name or another. */
    attach: (name: string, as = name, origin: SymbolFile['origin'] = 'attached') =>
      symbolFile(as, readFileSync(path(name)), origin),

    /** The lines of /proc/PID/maps once the kernel has loaded the file `base` above its linked addresses. */
    maps: (name: string, mappedAs: string, base = 0, identity = 'fe:00 100') =>
      segments(name)
        .filter(({ size }) => size > 0)
        .map(({ offset, address, size, flags }) => {
          const range = `${hex(base + pageDown(address))}-${hex(base + pageUp(address + size))}`;
          const access = `r${flags.includes('W') ? 'w' : '-'}${flags.includes('E') ? 'x' : '-'}p`;
          return `${range} ${access} ${hex(pageDown(offset))} ${identity}    ${mappedAs}\n`;
        })
        .join(''),

    /** What runki keeps of the file: headers and symbols, and zeros for the rest. */
    skeleton(name: string, hostPath: string) {
      const bytes = readFileSync(path(name));
      for (const section of sections(name)) {
        const kept =
          ['.symtab', '.strtab', '.shstrtab'].includes(section.name) || /bss|relro_padding/.test(section.name);
        if (!kept) bytes.fill(0, section.offset, section.offset + section.size);
      }
      return symbolFile(`ki_all.tgz/objdump.0101_1200/${hostPath.replaceAll('/', '?')}`, bytes, 'capture');
    },
  };
}
