import fc from 'fast-check';
import { expect, it } from 'vitest';
import { frameAddress, framesOfStack } from '@/lib/profile/profile';
import { createProfile } from '@/lib/profile/create';
import { ScriptParser } from './parser';

function parse(blocks: string[]): ScriptParser {
  const parser = new ScriptParser('a', {
    heading: 'timed',
    hasEvents: true,
    hasObjects: true,
    hasVirtualAddresses: true,
  });
  for (const block of blocks) parser.read(Buffer.from(block));
  parser.endSample();
  return parser;
}

/** All that is known of each sample, in terms that do not depend on the other samples. */
function samplesOf(blocks: string[]): object[] {
  const parts = parse(blocks).samples.finish(0, () => false);
  const { events, stacks, frames, labels, threads, processes, addressSpaces } = createProfile({
    format: 'perf-script',
    name: 'a',
    ...parts,
  });
  const { samples } = events[0];
  return Array.from({ length: samples.length }, (_, row) => ({
    tid: threads[samples.thread[row]].tid,
    cpu: samples.cpu![row],
    state: samples.state[row],
    frames: framesOfStack(stacks, samples.stack[row]).map((frame) => ({
      address: frameAddress(frames, frame),
      space: frames.space[frame],
      flags: frames.flags[frame],
      label: labels[frames.label[frame]],
      pid: processes[addressSpaces[frames.addressSpace[frame]]?.process]?.pid,
    })),
  }));
}

// The addresses and offsets lie on both sides of each at which a frame's meaning changes.
const kernelFrame = fc
  .tuple(
    fc.constantFrom('ffffffffbfffffff', 'ffffffffc0000000', 'ffffffffc0000010', '7fffffff', '80000000'),
    fc.constantFrom('5', 'fff', '1000', '3fff', '4000', 'fffff', '100000'),
  )
  .map(([address, offset]) => `${address.padStart(16)} nic_exit+0x${offset} ([kernel.kallsyms])`);
const userFrame = fc
  .tuple(
    fc.constantFrom('401000', '401abc', '3fffffff', '40000000', '7f0000401000'),
    fc.constantFrom('run+0x5', 'run+0x1f', 'operator+()+0x5', '[unknown]', 'libz.so+0x5', 'libz.so+0x1f'),
    fc.constantFrom('/bin/app', '/bin/app+0x1000', 'inlined', '[unknown]'),
  )
  .map(([address, symbol, object]) => `${address.padStart(16)} ${symbol} (${object})`);
const frame = fc.oneof(kernelFrame, userFrame);
const chain = fc.array(frame, { minLength: 1, maxLength: 3 });
const who = fc.constantFrom('a 7 [000]', 'a 7 [012]', 'a 8 [000]', 'a 8 [1012]', 'b 9/10 [000]', 'b 9/10 [001]');

it('reads a chain that recurs, wholly or in part, as it reads it alone', () => {
  const sampleTexts = fc
    .tuple(fc.array(frame, { minLength: 1, maxLength: 3 }), chain, chain)
    .chain(([leaves, ...callers]) =>
      fc.array(
        fc
          .tuple(who, fc.constantFrom(...leaves), fc.constantFrom([], ...callers))
          .map(([runner, leaf, above]) => `${runner} 1.000001: 1 cycles:\n\t${[leaf, ...above].join('\n\t')}\n\n`),
        { minLength: 1, maxLength: 40, size: 'max' },
      ),
    );
  const property = fc.property(sampleTexts, fc.nat(), fc.constantFrom('\n', '\r\n'), (texts, cut, ending) => {
    const lines = texts
      .join('')
      .replaceAll('\n', ending)
      .split(/(?<=\n)/);
    const blocks = [lines.slice(0, cut % lines.length).join(''), lines.slice(cut % lines.length).join('')];
    expect(samplesOf(blocks)).toEqual(texts.flatMap((text) => samplesOf([text])));
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

it('reads a line that resembles earlier ones as it reads it alone', () => {
  const dataAddress = fc.constantFrom('', '401000'.padStart(17), '401008'.padStart(17));
  const line = fc
    .tuple(who, dataAddress, frame)
    .map(([runner, data, leaf]) => `${runner} 1.000001:          1 faults:${data} ${leaf}\n`);
  const property = fc.property(fc.array(line, { minLength: 100, maxLength: 200 }), (lines) => {
    expect(samplesOf([lines.join('')])).toEqual(lines.flatMap((text) => samplesOf([text])));
  });
  fc.assert(property, { seed: 2, numRuns: 10 });
});

it('counts the lines of chains that it knows, and reports a bad line each time', () => {
  const sample = (...lines: string[]): string => `a 7 1.000001: 1 cycles:\n\t${lines.join('\n\t')}\n\n`;
  const [leaf, otherLeaf, caller] = ['10 f+0x1 (/a)', '20 g+0x1 (/a)', '30 main+0x1 (/a)'];
  const bad = sample(leaf, '?', caller);
  const text = sample(leaf, caller, caller).repeat(2) + sample(otherLeaf, caller, caller) + bad + bad;
  expect(parse([text]).unread.warnings()).toEqual(['a: 2 lines could not be read (line 18: "?"; line 23: "?").']);
});
