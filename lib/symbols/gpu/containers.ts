import { asBuffer, memorySource, sliceSource, type ByteSource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import { Cursor } from '@/lib/base/cursor';
import { decompress } from '../elf/decompress';
import { ElfFile, isElf } from '../elf/elf-file';

export const GpuMachine = { CUDA: 190, AMDGPU: 224 } as const;

/** A cubin or AMDGPU code object in a file. */
export interface PackedCode {
  /** Such as `sm_80` or `gfx90a`, where the container says. */
  architecture: string | null;
  /** Once unpacked. */
  size: number;
  /** Whether it is the whole file. */
  alone: boolean;
  /** Unpacks it anew each time: a library can hold gigabytes of them. Throws InputError. */
  open(): ByteSource;
}

const FAT_BINARY = Buffer.from([0x50, 0xed, 0x55, 0xba]);
const BUNDLE = Buffer.from('__CLANG_OFFLOAD_BUNDLE__');
const COMPRESSED_BUNDLE = Buffer.from('CCOB');
const HOST_SECTIONS = ['.nv_fatbin', '__nv_relfatbin', '.hip_fatbin'];

const FAT_ENTRY_HEADER = 64;
const FAT_ENTRY_IS_CUBIN = 2;
const FAT_ENTRY_LZ4 = 0x2000;
const FAT_ENTRY_ZSTD = 0x8000;
const LARGEST_CODE = 2 ** 30;
const LONGEST_PADDING = 2 ** 16;

function cursorAt(source: ByteSource, at: number, length: number): Cursor {
  const bytes = source.read(at, length);
  if (bytes.length < length) throw new InputError('its GPU code is cut short');
  return new Cursor(bytes, true);
}

/** Reads one of NVIDIA's fat binaries, and returns where it ends. PTX has no addresses, and is passed over. */
function* fatBinary(source: ByteSource, start: number): Generator<PackedCode, number> {
  const header = cursorAt(source, start + 6, 10);
  let at = start + Math.max(16, header.u16());
  const end = at + header.u64();
  while (at < end) {
    const entry = cursorAt(source, at, FAT_ENTRY_HEADER);
    const field = (offset: number, size: number): number => ((entry.at = offset), entry.unsigned(size));
    const [headerSize, size, flags] = [field(4, 4), field(8, 8), field(40, 4)];
    if (headerSize < FAT_ENTRY_HEADER) throw new InputError('its fat binary is damaged');
    const isPacked = (flags & (FAT_ENTRY_LZ4 | FAT_ENTRY_ZSTD)) !== 0;
    const stored = sliceSource(source, at + headerSize, isPacked ? field(16, 4) : size);
    const unpackedSize = isPacked ? field(56, 8) : size;
    const open = (): ByteSource => {
      if (!isPacked) return stored;
      if (unpackedSize > LARGEST_CODE) throw new InputError('a cubin in it claims to be over 1 GiB');
      const packed = stored.read(0, stored.size);
      return memorySource(decompress(flags & FAT_ENTRY_LZ4 ? 'LZ4' : 'zstd', packed, unpackedSize));
    };
    if (field(0, 2) === FAT_ENTRY_IS_CUBIN)
      yield { architecture: `sm_${field(28, 4)}`, size: unpackedSize, alone: false, open };
    at += headerSize + size;
  }
  return end;
}

/** Reads one of clang's offload bundles, and returns where it ends. */
function* bundle(source: ByteSource, start: number): Generator<PackedCode, number> {
  let at = start + BUNDLE.length + 8;
  let end = at;
  for (let count = cursorAt(source, at - 8, 8).u64(); count > 0; count--) {
    const entry = cursorAt(source, at, 24);
    const [offset, size, targetLength] = [entry.u64(), entry.u64(), entry.u64()];
    const target = asBuffer(source.read(at + 24, Math.min(targetLength, 256))).toString();
    const stored = sliceSource(source, start + offset, size);
    at += 24 + targetLength;
    end = Math.max(end, at, start + offset + size);
    if (!target.includes('amdgcn') || size === 0) continue;
    yield { architecture: /gfx[\da-f]+/.exec(target)?.[0] ?? null, size, alone: false, open: () => stored };
  }
  return end;
}

/** Version 1 has no total size, version 2 has sizes of 4 bytes, and version 3 of 8. A hash of 8 bytes follows. */
function* compressedBundle(source: ByteSource, start: number): Generator<PackedCode, number> {
  const header = cursorAt(source, start + COMPRESSED_BUNDLE.length, 28);
  const [version, method] = [header.u16(), header.u16()];
  if (version < 1 || version > 3 || method > 1)
    throw new InputError('its offload bundle is compressed in an unknown way');
  const width = version === 3 ? 8 : 4;
  const total = version === 1 ? source.size - start : header.unsigned(width);
  const size = header.unsigned(width);
  const dataAt = COMPRESSED_BUNDLE.length + header.at + 8;
  if (total <= dataAt || size > LARGEST_CODE) throw new InputError('its offload bundle is damaged');
  yield* bundle(
    memorySource(decompress(method === 0 ? 'zlib' : 'zstd', source.read(start + dataAt, total - dataAt), size)),
    0,
  );
  return start + total;
}

const CONTAINERS = [
  [FAT_BINARY, fatBinary],
  [BUNDLE, bundle],
  [COMPRESSED_BUNDLE, compressedBundle],
] as const;

/** The linker puts each translation unit's container after the last, with zeros between them. */
function* containersIn(source: ByteSource): Generator<PackedCode> {
  for (let at = 0; at < source.size;) {
    const head = asBuffer(source.read(at, BUNDLE.length));
    const read = CONTAINERS.find(([magic]) => head.subarray(0, magic.length).equals(magic))?.[1];
    if (!read) return;
    at = yield* read(source, at);
    at += Math.max(0, source.read(at, LONGEST_PADDING).findIndex(Boolean));
  }
}

/** The GPU code in a file, be it a code object, a container of them, or a host binary. Throws InputError at damage. */
export function* codeIn(source: ByteSource): Generator<PackedCode> {
  if (!isElf(source.read(0, 4))) return yield* containersIn(source);
  const elf = new ElfFile(source);
  if (elf.machine === GpuMachine.CUDA || elf.machine === GpuMachine.AMDGPU) {
    return yield { architecture: null, size: source.size, alone: true, open: () => source };
  }
  for (const name of HOST_SECTIONS) yield* containersIn(elf.sectionSource(elf.section(name)));
}
