import { EXPORT_PARAMETERS } from '@/lib/export/query';
import { readQuery } from '@/lib/query/filter';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { UsageError } from '@/lib/base/errors';
import { debuggerJson } from '@/lib/export/debugger';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { folderOf } from '@/tests/support/scratch-folders';
import { loadReport } from '@/tests/support/reports';
import { fixture } from '@/tests/support/shared';
import { hasTools } from '@/tests/support/tools';
import { ElfFile } from '../elf/elf-file';
import { inspectAddress } from '../inspect';
import { nameProfile } from '../name-profile';

type File = { name: string; bytes: Uint8Array };

const fileAt = (path: string): File => ({ name: path.split('/').at(-1)!, bytes: readFileSync(path) });
const supplied = ({ name, bytes }: File): SymbolFile => ({
  kind: 'elf',
  name,
  origin: 'attached',
  source: memorySource(bytes),
});
const hex = (value: number) => `0x${value.toString(16).padStart(16, '0')}`;

async function resolve(bytes: string, files: File[]) {
  const report = await loadReport({ name: 'log', bytes }, files);
  const groups = (debuggerJson(report, readQuery(EXPORT_PARAMETERS)) as any).backtraces;
  return { groups, frame: groups[0].frames[0], warnings: report.names.warnings };
}

async function inspect(bytes: string, files: File[], address: string) {
  return inspectAddress(await loadReport({ name: 'log', bytes }, files), files.map(supplied), {
    space: 'gpu',
    address,
  });
}

describe('cubins', () => {
  const cricket = readFileSync(fixture('debuggers/cricket-checkpoint.log'), 'utf8');
  const cubin = fileAt(fixture('debuggers/kernel.sm_80.cubin'));
  const [lz4, zstd] = ['lz4', 'zstd'].map((method) => fileAt(fixture(`gpu-code/${method}.fatbin`)));

  /** Stopped at `offset` into a kernel whose start a disassembled line shows. */
  const stoppedIn = (kernel: string, offset: number, more = '') => `${more}
[Switching focus to CUDA kernel 0, grid 1, block (0,0,0), thread (0,0,0), device 0, sm 0, warp 0, lane 0]
#0  ${hex(0x7f0000000000 + offset)} in ?? ()
(cuda-gdb) x/i 0x7f0000000010
   0x7f0000000010 <${kernel}+16>:\tS2R R0, SR_TID.X
`;

  test('relative 6a0 is line 5, which only the cubin says', async () => {
    const { frame, warnings } = await resolve(cricket, [cubin]);
    expect(frame).toMatchObject({
      file: '/build/acme/kernel.cu',
      line: 5,
      relativeAddress: '0x6a0',
      unverified: false,
      lineUnverified: true,
    });
    expect(warnings).toEqual([]);
  });

  test.each(['6a0', '+0x6a0', 'kernel+6a0', '_Z6kernelPtS_S_csix + 0x6a0', '0x7f52c4fae0a0'])(
    'the inspector takes %s and shows both forms',
    async (text) => {
      expect(await inspect(cricket, [cubin], text)).toMatchObject({
        address: '0x7f52c4fae0a0',
        inKernel: { offset: '0x6a0' },
        source: { line: 5 },
      });
    },
  );

  test('other addresses of the kernel have their own lines, a compiler’s helper has none, and past its end is no name', async () => {
    expect(await inspect(cricket, [cubin], 'd40')).toMatchObject({ address: '0x7f52c4fae740', source: { line: 7 } });
    expect(await inspect(cricket, [cubin], '1a00')).toMatchObject({
      symbol: { name: '__cuda_sm20_rem_s64' },
      source: null,
    });
    expect(await inspect(cricket, [cubin], '2000')).toMatchObject({ symbol: null, stopped: { reason: 'no-maps' } });
    await expect(inspect(cricket, [cubin], 'other+10')).rejects.toThrow(UsageError);
  });

  test('a kernel whose start is not in the log still has relative addresses', async () => {
    const found = await inspect('#0  0x7f00000000c0 in shift<<<(1,1,1),(32,1,1)>>> ()\n', [lz4], '+c0');
    expect(found).toMatchObject({
      address: null,
      inKernel: { kernel: 'shift', offset: '0xc0' },
      symbol: { name: 'helper(float*, int)' },
      source: { line: 5 },
    });
  });

  test.each([
    ['_Z5scalePfi', 0x20, 'scale(float*, int)', 9],
    ['scale(float*, int)', 0x60, 'scale(float*, int)', 10],
    ['shift', 0x20, 'shift', 14],
    ['shift', 0xc0, 'helper(float*, int)', 5],
  ])('%s+%i is in %s at line %i, under either compression', async (kernel, offset, name, line) => {
    for (const file of [lz4, zstd])
      expect((await resolve(stoppedIn(kernel, offset), [file])).frame).toMatchObject({ name, line, unverified: true });
  });

  test('where the builds for two GPUs differ, only the log can choose', async () => {
    const unsure = await resolve(stoppedIn('_Z5scalePfi', 0x40), [zstd]);
    expect(unsure.frame).toMatchObject({
      name: 'UNKNOWN',
      line: null,
      unknown: { remedy: expect.stringContaining('info cuda devices') },
    });
    for (const [architecture, line] of Object.entries({ sm_80: 10, sm_100: 9 })) {
      const device = `*   0   00:04.0   NVIDIA GPU   GPU-A   ${architecture}   108   64   32   256   0x1`;
      expect((await resolve(stoppedIn('_Z5scalePfi', 0x40, device), [zstd])).frame.line).toBe(line);
    }
  });

  test('a kernel too short for the log’s address is another build', async () => {
    const { frame, warnings } = await resolve(cricket.replaceAll('_Z6kernelPtS_S_csix', '_Z5scalePfi'), [lz4]);
    expect(frame.line).toBeNull();
    expect(warnings).toEqual([expect.stringMatching(/lz4.fatbin was refused.*another build/)]);
  });

  test.skipIf(!hasTools('clang', 'ld.lld'))('a host binary gives the cubins in it', async () => {
    const assembly = '.section .nv_fatbin,"a"\n.incbin "first"\n.balign 4096\n.incbin "lz4.fatbin"\n';
    const empty = Buffer.from('50ed55ba010010000000000000000000', 'hex');
    const folder = folderOf({ 'host.s': assembly, first: empty, 'lz4.fatbin': lz4.bytes });
    execFileSync('clang', ['-fuse-ld=lld', '-shared', '-nostdlib', 'host.s', '-o', 'libhost.so'], { cwd: folder });
    const { frame, warnings } = await resolve(stoppedIn('shift', 0x20), [fileAt(join(folder, 'libhost.so'))]);
    expect(frame).toMatchObject({ name: 'shift', line: 14, object: 'libhost.so' });
    expect(warnings.join()).not.toMatch(/left out/);
  });

  test('damaged GPU code never stops the report', async () => {
    const { profile } = await loadReport({ name: 'log', bytes: cricket + stoppedIn('shift', 0x20) });
    const edits = fc.array(fc.tuple(fc.oneof(fc.nat(160), fc.nat()), fc.constantFrom(0, 1, 0x7f, 0xff)), {
      minLength: 1,
      maxLength: 12,
    });
    fc.assert(
      fc.property(fc.constantFrom(cubin, lz4, zstd), edits, (file, changes) => {
        const bytes = Buffer.from(file.bytes);
        for (const [at, value] of changes) bytes[at % bytes.length] = value;
        const { names } = nameProfile(profile, [supplied({ ...file, bytes })]);
        expect(names.functions.some(({ name }) => name.startsWith('kernel('))).toBe(true);
      }),
      { seed: 7, numRuns: 1000 },
    );
  });
});

describe.skipIf(!hasTools('clang', 'ld.lld', 'llvm-symbolizer'))('AMDGPU code objects', () => {
  const SOURCE = `static inline float twice(float x) {
  return x * 2.0f + x * x;
}
__attribute__((noinline)) float helper(__global float *p, int i) {
  return p[i] * twice(p[i + 1]);
}
__kernel void scale(__global float *v, int n) {
  int i = __builtin_amdgcn_workitem_id_x();
  for (int j = 0; j < n; j++)
    v[i + j] = twice(v[i]) + helper(v, j);
}
`;
  const BASE = 0x7ffff6200000;
  let folder: string;
  let code: File;
  let text: { address: number; size: number };
  let scaleAt: number;

  const run = (program: string, args: string[], input?: string) =>
    execFileSync(program, args, { cwd: folder, input, encoding: 'utf8' });
  const compile = (output: string, ...flags: string[]) => {
    run('clang', ['-target', 'amdgcn-amd-amdhsa', '-mcpu=gfx90a', '-nogpulib', '-g', ...flags, 'k.cl', '-o', output]);
    return fileAt(join(folder, output));
  };
  const textOf = ({ bytes }: File) => new ElfFile(memorySource(bytes)).section('.text')!;
  const session = (uri: string, addresses: number[], [from, to] = [text.address, text.address + text.size]) =>
    addresses
      .map(
        (address, at) =>
          `Thread ${at + 1} (AMDGPU Wave 1:1:1:${at + 1} (0,0,0)/0):\n#0  ${hex(BASE + address)} in ?? () from ${uri}\n`,
      )
      .join('') + `(gdb) info sharedlibrary\n${hex(BASE + from)}  ${hex(BASE + to)}  Yes (*)     ${uri}\n`;
  const symbolize = (file: string, addresses: number[]) =>
    run('llvm-symbolizer', [`--obj=${file}`, '--output-style=JSON'], addresses.map(hex).join('\n') + '\n')
      .trim()
      .split('\n')
      .map((line) =>
        JSON.parse(line).Symbol.map((frame: any) => [
          frame.FunctionName || 'UNKNOWN',
          frame.Line ? frame.FileName : null,
          frame.Line || null,
        ]),
      );

  function bundleOf({ bytes }: File) {
    const target = 'hipv4-amdgcn-amd-amdhsa--gfx90a';
    const header = Buffer.alloc(4096);
    header.write('__CLANG_OFFLOAD_BUNDLE__');
    [1, 4096, bytes.length, target.length].forEach((value, at) => header.writeBigUInt64LE(BigInt(value), 24 + 8 * at));
    header.write(target, 56);
    return Buffer.concat([header, bytes]);
  }

  function hostWith(bundle: Buffer) {
    const inputs = folderOf({ bundle, 'host.s': '.section .hip_fatbin,"a"\n.balign 4096\n.incbin "bundle"\n' });
    execFileSync('clang', ['-fuse-ld=lld', '-shared', '-nostdlib', 'host.s', '-o', 'my app'], { cwd: inputs });
    return fileAt(join(inputs, 'my app'));
  }

  beforeAll(() => {
    folder = folderOf({ 'k.cl': SOURCE });
    code = compile('k.co', '-O2');
    text = textOf(code);
    const addresses = Array.from({ length: text.size / 256 }, (_, at) => text.address + 256 * at);
    scaleAt = addresses[symbolize('k.co', addresses).findIndex((frames) => frames.at(-1)[0] === 'scale')];
  });

  test.each([
    ['-O2', '-gdwarf-5'],
    ['-O2', '-gdwarf-4'],
    ['-O0', '-gdwarf-5'],
  ])('every instruction at %s %s resolves as llvm-symbolizer resolves it', async (...flags) => {
    const built = compile('each.co', ...flags);
    const { address, size } = textOf(built);
    const addresses = Array.from({ length: size / 4 }, (_, at) => address + 4 * at);
    const { groups } = await resolve(session('file:///opt/each.co', addresses, [address, address + size]), [built]);
    const ours = groups.map(({ frames: [frame] }: any) =>
      [...frame.inlinedCalls, frame].map(({ name, file, line }) => [name, line ? file : null, line]),
    );
    // The padding between functions has no name, and llvm-symbolizer gives it the line before.
    const theirs = symbolize('each.co', addresses).map((frames) =>
      frames[0][0] === 'UNKNOWN' ? [['UNKNOWN', null, null]] : frames,
    );
    expect(ours).toEqual(theirs);
    expect(new Set(ours.flat().map(([name]: string[]) => name))).toEqual(
      new Set(['helper', 'twice', 'scale', 'UNKNOWN']),
    );
  });

  test('a file URI finds the code object in its host binary, and refuses another build’s', async () => {
    const host = hostWith(bundleOf(code));
    const offset = Buffer.from(host.bytes).indexOf(code.bytes);
    const log = session(`file:///opt/my%20app#offset=0x${offset.toString(16)}&size=0${code.bytes.length.toString(8)}`, [
      scaleAt,
    ]);
    expect((await resolve(log, [])).frame.unknown).toMatchObject({
      reason: 'no-symbols',
      remedy: expect.stringContaining('/opt/my app'),
    });
    for (const file of [host, code])
      expect((await resolve(log, [file])).frame).toMatchObject({ name: 'scale', unverified: true });
    const other = await resolve(log, [hostWith(bundleOf(compile('other.co', '-O0')))]);
    expect(other.frame.unknown.reason).toBe('symbols-mismatch');
    expect(other.warnings.join()).toMatch(/my app was refused/);
  });

  test('a memory URI needs the code object or its bundle, not the host binary', async () => {
    const log = session(`memory://42#offset=0x15d61e0&size=${code.bytes.length}`, [scaleAt]);
    expect((await resolve(log, [hostWith(bundleOf(code))])).frame.unknown.remedy).toContain(
      'HSA_LOADER_ENABLE_MMAP_URI=1',
    );

    const [plain, header] = [bundleOf(code), Buffer.alloc(24)];
    const packed = deflateSync(plain);
    header.write('CCOB\x02');
    header.writeUInt32LE(24 + packed.length, 8);
    header.writeUInt32LE(plain.length, 12);
    for (const bytes of [code.bytes, plain, Buffer.concat([header, packed])]) {
      expect((await resolve(log, [{ name: 'dump', bytes }])).frame.name).toBe('scale');
    }
  });

  test('a table that lists the whole code object gives the same, and the inspector takes both forms', async () => {
    const extent = Math.max(
      ...new ElfFile(memorySource(code.bytes)).loadSegments.map(({ address, memorySize }) => address + memorySize),
    );
    const log = session('file:///opt/k.co', [scaleAt], [0, extent]);
    const expected = {
      address: `0x${(BASE + scaleAt + 8).toString(16)}`,
      inKernel: { kernel: 'scale', offset: '0x8' },
      symbol: { name: 'scale' },
    };
    for (const typed of ['scale+8', '+8', expected.address])
      expect(await inspect(log, [code], typed)).toMatchObject(expected);
  });
});
