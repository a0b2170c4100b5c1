import { group } from 'd3-array';
import type { Mapping } from '@/lib/profile/profile';
import { alignUp, ElfType, SegmentFlag, SegmentType, type ElfFile, type Segment } from '../elf/elf-file';

const PAGE_SIZES = [4096, 16_384, 65_536];

/** Where an address was seen: its mapping, among all those of the process. */
export interface Sighting {
  mapping: Mapping;
  mappings: Mapping[];
}

interface Extent {
  start: number;
  end: number;
  offset: number;
  executable: boolean;
}

const alignDown = (value: number, alignment: number): number => Math.floor(value / alignment) * alignment;
const isExecutable = (segment: Segment): boolean => (segment.flags & SegmentFlag.EXECUTABLE) !== 0;

function extentOf({ start, end, offset, executable }: Mapping): Extent {
  return { start: Number(start), end: Number(end), offset: Number(offset), executable };
}

/** A debug file keeps addresses and sizes in memory. Its offsets are those that a linker would give them. */
function segmentsAsLinked(elf: ElfFile): Segment[] {
  if (!elf.isDebugFile) return elf.loadSegments;
  let reached = 0;
  return elf.loadSegments.map((segment) => {
    const alignment = Math.max(segment.alignment, 1);
    const offset = alignUp(reached - (segment.address % alignment), alignment) + (segment.address % alignment);
    reached = offset + segment.memorySize;
    return { ...segment, offset, fileSize: segment.memorySize };
  });
}

/** The address as linked of the code at an offset of the mapped file. */
export function addressAtOffset(elf: ElfFile, fileOffset: number): number | undefined {
  for (const segment of elf.isDebugFile ? segmentsAsLinked(elf) : elf.segments) {
    const within = fileOffset - segment.offset;
    if (segment.type === SegmentType.LOAD && isExecutable(segment) && within >= 0 && within < segment.fileSize) {
      return segment.address + within;
    }
  }
  return undefined;
}

const listsByPath = new WeakMap<Mapping[], Map<string, Mapping[]>>();

/** A process may have thousands of files, so its mappings are gone through once for all of them. */
function mappingsOfPath({ mapping, mappings }: Sighting): Mapping[] {
  if (!listsByPath.has(mappings))
    listsByPath.set(
      mappings,
      group(mappings, ({ path }) => path),
    );
  return listsByPath.get(mappings)!.get(mapping.path) ?? [];
}

/** Whether the process's mappings show the file's data too, so that its whole layout can be checked. */
export function showsWholeFile(sighting: Sighting): boolean {
  return mappingsOfPath(sighting).some((other) => !other.executable && other.start >= sighting.mapping.end);
}

/** How far the process moved the file from its linked addresses; undefined if these mappings cannot be of that file. */
export function loadBias(elf: ElfFile, sighting: Sighting): number | undefined {
  const { mapping, mappings } = sighting;
  if (mapping.startsAtText) return biasFromText(elf, extentOf(mapping));
  if (mapping.bounds) return biasFromBounds(elf, mapping.bounds, Number(mapping.end));
  const segments = segmentsAsLinked(elf).filter((segment) => segment.memorySize > 0);
  const seen = extentOf(mapping);
  const own = mappingsOfPath(sighting)
    .filter(({ inode }) => inode === mapping.inode)
    .map(extentOf);
  const isOtherCode = (address: number): boolean =>
    mappings.some(
      ({ executable, path, start, end }) => executable && path !== mapping.path && address >= start && address < end,
    );
  const layout = { segments, seen, own, isOtherCode, whole: showsWholeFile(sighting), exact: !elf.isDebugFile };

  for (const page of PAGE_SIZES) {
    if (seen.start % page !== 0 || seen.end % page !== 0) break;
    const code = segments.filter(isExecutable);
    const biases = code.map((segment) => seen.start - seen.offset - (segment.address - segment.offset));
    if (elf.isDebugFile) {
      biases.push(...code.map((segment) => seen.start - alignDown(segment.address, page)));
      if (own[0]?.offset === 0 && code.length > 0) biases.push(own[0].start - alignDown(segments[0].address, page));
    }
    const bias = biases.find((tried) => (elf.type !== ElfType.EXEC || tried === 0) && fits(layout, tried, page));
    if (bias !== undefined) return bias;
  }
  return undefined;
}

interface Layout {
  segments: Segment[];
  seen: Extent;
  own: Extent[];
  /** Text that was moved to huge pages is anonymous. */
  isOtherCode(address: number): boolean;
  /** Data mappings are known too. */
  whole: boolean;
  /** The segments' offsets and file sizes are the binary's own. */
  exact: boolean;
}

function fits({ segments, seen, own, isOtherCode, whole, exact }: Layout, bias: number, page: number): boolean {
  const holder = (address: number): Extent | undefined =>
    own.find(({ start, end }) => address + bias >= start && address + bias < end);
  const last = segments.at(-1)!;
  const fileEnd = alignUp(last.address + last.memorySize, page) + bias;
  const code = segments.find((segment) => {
    const [start, end] = [alignDown(segment.address, page), segment.address + segment.fileSize];
    return isExecutable(segment) && seen.start >= start + bias && seen.start < end + bias;
  });
  if (!code || bias % page !== 0) return false;

  return (whole ? segments : [code]).every((segment) => {
    if (segment.fileSize === 0) return true;
    const lastByte = segment.address + segment.fileSize - 1;
    const [first, final] = [holder(segment.address), holder(lastByte)];
    if (exact && first && first.offset + segment.address + bias - first.start !== segment.offset) return false;
    if (isExecutable(segment)) {
      if (!first?.executable && !isOtherCode(segment.address + bias)) return false;
      if (!final) return isOtherCode(lastByte + bias);
      // The loader maps the whole file first, and a recording may hold only that mapping.
      return (
        final.executable && (final.end === alignUp(lastByte + 1, page) + bias || (!whole && final.end === fileEnd))
      );
    }
    // A debug file does not say how much of a writable segment came from the file.
    if (!exact && segment.flags & SegmentFlag.WRITABLE) return segment === last || !!first;
    return !!first && !!final && (segment !== last || final.end === alignUp(lastByte + 1, page) + bias);
  });
}

/** A loader rounds both ends of PT_GNU_RELRO down to pages, and makes what lies between read-only. */
function biasFromBounds(elf: ElfFile, bounds: NonNullable<Mapping['bounds']>, end: number): number | undefined {
  if (bounds === 'as-linked') return elf.type === ElfType.EXEC ? 0 : undefined;
  const relro = elf.segments.find(({ type }) => type === SegmentType.GNU_RELRO);
  if (!relro) return undefined;
  for (const page of PAGE_SIZES) {
    const start = alignDown(relro.address, page);
    const isSameSize = alignDown(relro.address + relro.memorySize, page) - start === bounds.relroBytes;
    if (isSameSize && end % page === 0 && (elf.type !== ElfType.EXEC || end === start)) return end - start;
  }
  return undefined;
}

/** Whether an address as linked lies in one of the file's executable segments. */
export function isInCode({ loadSegments }: ElfFile, address: number): boolean {
  return loadSegments.some(
    (segment) => isExecutable(segment) && address >= segment.address && address < segment.address + segment.memorySize,
  );
}

/** gdb lists a library by its `.text`; newer versions list the whole of it. */
function biasFromText(elf: ElfFile, { start, end }: Extent): number | undefined {
  const [page] = PAGE_SIZES;
  const text = elf.section('.text');
  if (text && text.size === end - start && (start - text.address) % page === 0) return start - text.address;
  const [first, last] = [elf.loadSegments.at(0), elf.loadSegments.at(-1)];
  if (!first || !last || start % page !== 0) return undefined;
  const bias = start - alignDown(first.address, page);
  return Math.abs(last.address + last.memorySize + bias - end) < PAGE_SIZES.at(-1)! ? bias : undefined;
}
