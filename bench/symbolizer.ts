// Compares names, lines and inlined calls with llvm-symbolizer's, on 10,000 addresses in each of several programs.
// Usage: tsx bench/symbolizer.ts [FILE_WITH_DWARF...]   Without files, it builds its own and takes the corpus's libc.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatCount, formatPercent } from '@/lib/base/format';
import { corpus, fixture, hasCorpus } from '@/tests/support/shared';
import { compareWithLlvm, symbolsOf } from '@/tests/support/symbolizer';

const ADDRESSES = 10_000;
const LEAST_EQUAL = 0.999;
const LIBC_DEBUG = 'symbols/debug/.build-id/93/ac61ec5a8eb1396f9fbd350e3169a558528a40.debug';

const BUILDS: Record<string, (output: string) => string[]> = {
  'C++ (g++ -O2)': (output) => ['g++', '-O2', '-g', '-DLARGE', '-o', output, fixture('symbols/sample.cpp')],
  'C++ (clang++ -O2)': (output) => ['clang++', '-O2', '-g', '-DLARGE', '-o', output, fixture('symbols/sample.cpp')],
  'Rust (rustc -O)': (output) => ['rustc', '-O', '-g', '-o', output, fixture('symbols/sample.rs')],
  Go: (output) => ['go', 'build', '-o', output, fixture('symbols/sample.go')],
};

function compare(title: string, reference: string, others: string[] = []): void {
  const symbols = symbolsOf([...others, reference]);
  const { named, padding, inlined, wrongFunction, otherPlace } = compareWithLlvm(reference, ADDRESSES, symbols);
  const equal = named - wrongFunction.length - otherPlace.length;
  const counts = [named, padding, inlined, wrongFunction.length].map(formatCount);
  console.log(`| ${[title, ...counts, formatPercent(equal, named, 2)].join(' | ')} |`);
  for (const difference of [...wrongFunction.slice(0, 3), ...otherPlace.slice(0, 3)]) console.error(difference);
  if (wrongFunction.length > 0 || equal < named * LEAST_EQUAL) process.exitCode = 1;
}

console.log('| program | in a function | padding | with inlined calls | wrong function | file, line and chain equal |');
console.log('|---|---|---|---|---|---|');
const given = process.argv.slice(2);
for (const path of given) compare(path, path);
if (given.length === 0) {
  if (hasCorpus) compare('glibc 2.36 with its debug file', corpus(LIBC_DEBUG), [corpus('symbols/system/libc.so.6')]);
  else console.error('The corpus is not here: pass a debug file of libc to compare that.');
  const folder = mkdtempSync(join(tmpdir(), 'tickscope-symbolizer-'));
  try {
    for (const [title, commandFor] of Object.entries(BUILDS)) {
      const [compiler, ...options] = commandFor(join(folder, 'program'));
      execFileSync(compiler, options, { stdio: 'inherit' });
      compare(title, join(folder, 'program'));
      rmSync(join(folder, 'program'));
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}
