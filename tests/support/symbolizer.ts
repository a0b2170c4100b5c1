import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { memorySource } from '@/lib/base/byte-source';
import { CodeSymbols } from '@/lib/symbols/code-symbols';
import { SplitFiles } from '@/lib/symbols/dwarf/split-files';
import { ElfFile, isCode } from '@/lib/symbols/elf/elf-file';

const output = (tool: string, args: string[], input?: string) =>
  execFileSync(tool, args, { input, encoding: 'utf8', maxBuffer: 2 ** 30, stdio: 'pipe' });

/** The names of an object from these files, which are taken on trust to be of one build. */
export function symbolsOf(paths: string[], supplement?: string, splitPaths: string[] = []) {
  const open = (path: string) => new ElfFile(memorySource(readFileSync(path)));
  const files = paths.map((name) => {
    const content = open(name);
    const file = { kind: 'elf', name, origin: 'attached', source: content.source } as const;
    return { file, content, match: 'build-id', unverified: false } as const;
  });
  return new CodeSymbols(files, {
    supplement: () => (supplement ? open(supplement) : undefined),
    splitFiles: new SplitFiles(splitPaths.map((name) => ({ name, elf: open(name) }))),
  });
}

/** The code symbols of a file, as llvm-nm reads them. */
export function listedFunctions(path: string) {
  return output('llvm-nm', ['--print-size', '--defined-only', path])
    .split('\n')
    .flatMap((line) => {
      const [, start, size, name] = /^([0-9a-f]+) ([0-9a-f]+) [tTwWiD] (.+)$/.exec(line) ?? [];
      return name
        ? [{ name: name.replace(/@@?[\w.]+$/, ''), start: BigInt(`0x${start}`), size: parseInt(size, 16) }]
        : [];
    });
}

/** Addresses spread at random over a file's code, the same on every run. */
function sampleAddresses(elf: ElfFile, count: number) {
  const code = elf.sections.filter((section) => isCode(section) && !section.name.includes('plt'));
  const bytes = code.reduce((sum, { size }) => sum + size, 0);
  let seed = 1;
  return Array.from({ length: count }, () => {
    seed = (seed * 48_271) % 2_147_483_647;
    let offset = seed % bytes;
    return code.find(({ size }) => offset < size || ((offset -= size), false))!.address + offset;
  });
}

interface Position {
  FunctionName: string;
  FileName: string;
  Line: number;
}

/** llvm-symbolizer 14 puts the compiler's directory twice before a name where that directory is relative. */
const samePath = (ours: string, theirs: string) => {
  const path = theirs && posix.normalize(theirs);
  return path === ours || (!ours.startsWith('/') && ours !== '' && path.endsWith(`/${ours}`));
};

/**
 * Names sampled addresses with Tickscope and with llvm-symbolizer. `reference` is the file with symbols and DWARF that
 * the latter reads. An address in no function is padding, which Tickscope has to leave without a name.
 */
export function compareWithLlvm(reference: string, count: number, symbols = symbolsOf([reference])) {
  const elf = new ElfFile(memorySource(readFileSync(reference)));
  const addresses = sampleAddresses(elf, count);
  const input = addresses.map((address) => `0x${(elf.addressOrigin + BigInt(address)).toString(16)}\n`).join('');
  const answers = output('llvm-symbolizer', [`--obj=${reference}`, '--output-style=JSON', '--no-demangle'], input)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).Symbol as Position[]);
  const functions = listedFunctions(reference).map((listed) => ({
    ...listed,
    start: Number(listed.start - elf.addressOrigin),
  }));

  const result = { named: 0, padding: 0, inlined: 0, wrongFunction: [] as string[], otherPlace: [] as string[] };
  addresses.forEach((address, index) => {
    const theirs = answers[index].toReversed();
    const ours = symbols.lookup(address);
    const describe = () => `0x${address.toString(16)}: ${JSON.stringify(ours)} against ${JSON.stringify(theirs)}`;
    const aliases = functions.filter(({ start, size }) => address >= start && address < start + size);
    if (!ours && aliases.length === 0) return void result.padding++;
    result.named++;
    // Any alias of the function is right.
    const names = [theirs[0].FunctionName, ...aliases.map(({ name }) => name)];
    if (!ours || !names.includes(ours.name)) return void result.wrongFunction.push(describe());

    const { file = null, line = 0, inlined = [] } = ours.place ?? {};
    if (inlined.length > 0) result.inlined++;
    const positions = [...inlined.map((call) => ({ file: call.callFile, line: call.callLine })), { file, line }];
    const same =
      positions.length === theirs.length &&
      inlined.every(({ name }, depth) => name === theirs[depth + 1].FunctionName) &&
      positions.every(({ file, line }, depth) => {
        // Without a line, llvm-symbolizer may take a file from the symbol table.
        return line === theirs[depth].Line && (line === 0 || samePath(file ?? '', theirs[depth].FileName));
      });
    if (!same) result.otherPlace.push(describe());
  });
  return result;
}
