import { gzipSync } from 'node:zlib';

// Writes ki.bin files and archives, for what no real capture shows.

const CHUNK_BYTES = 262_144;
export const KERNEL = -128n;
export const USER = -512n;

interface Common {
  timeNs: number | bigint;
  cpu?: number;
  tid: number;
  pid?: number;
  /** By default, one more than the CPU's last. */
  sequence?: number;
}

const BLOCK_KINDS = { insert: 3, issue: 4, complete: 5, requeue: 7 };
const INTERRUPT_KINDS = { 'hard-entry': 15, 'hard-exit': 16, 'soft-entry': 17, 'soft-exit': 18 };

export type TraceRecord = Common &
  (
    | { kind: 'hardclock'; state: 'USER' | 'SYS' | 'INTR'; stack: bigint[]; preemptCount?: number }
    | {
        kind: 'switch';
        name: string;
        state: number;
        next: number;
        nextPid?: number;
        syscall?: number;
        stolenNs?: number;
        stack?: bigint[];
      }
    | { kind: 'wakeup'; woken: number }
    | { kind: 'start-up'; wallSeconds: number; features?: number }
    | { kind: 'entry'; syscall: number; args?: number[]; path?: string; is32Bit?: boolean }
    | { kind: 'exit'; syscall: number; result: number; tail?: Uint8Array; is32Bit?: boolean }
    | { kind: keyof typeof BLOCK_KINDS; device: number; sector: number; sectors: number; operation: number }
    | { kind: keyof typeof INTERRUPT_KINDS; number: number; name?: string }
    | { kind: 'other'; bytes?: number }
  );

const int32s = (...values: number[]) => Buffer.from(Int32Array.from(values).buffer);
const int64s = (...values: (number | bigint)[]) => Buffer.from(BigInt64Array.from(values, BigInt).buffer);

function stackBytes(stack: bigint[], version: number) {
  if (version >= 5) return int64s(stack.length, ...stack);
  const addresses = stack.filter((address) => address !== KERNEL && address !== USER);
  return int64s(...[...addresses, ...Array(16).fill(-1n)].slice(0, 16));
}

function kindAndBody(record: TraceRecord, version: number): [number, ...Buffer[]] {
  switch (record.kind) {
    case 'hardclock': {
      const preemptCount = record.preemptCount ?? { USER: -1, SYS: 0x10000, INTR: 0x10100 }[record.state];
      return [8, int32s(preemptCount, 0), stackBytes(record.stack, version)];
    }
    case 'switch': {
      const name = Buffer.alloc(16);
      name.write(record.name);
      const stack = stackBytes(record.stack ?? [], version);
      const head = [int64s(record.syscall ?? -1), name, int64s(record.state), Buffer.alloc(version === 1 ? 0 : 16)];
      const next = int32s(120, record.next, record.nextPid ?? record.next, 0, 120, 0);
      const tail =
        version < 5
          ? [stack, Buffer.alloc(version === 3 ? 16 : 0)]
          : [Buffer.alloc(16), int64s(...(version === 5 ? [] : [record.stolenNs ?? 0])), stack];
      return [1, ...head, next, ...tail];
    }
    case 'wakeup':
      return [2, int32s(record.woken, 120, record.cpu ?? 0, 1)];
    case 'start-up':
      return [23, int64s(record.wallSeconds, 0, 0, record.features ?? 0)];
    case 'entry': {
      const args = Array.from({ length: 6 }, (_, at) => record.args?.[at] ?? 0);
      const tail = Buffer.alloc(record.path === undefined ? 0 : (Buffer.byteLength(record.path) + 8) & ~7);
      tail.write(record.path ?? '');
      return [9, int32s(record.syscall, Number(record.is32Bit ?? false)), int64s(...args), tail];
    }
    case 'exit': {
      const { syscall, is32Bit = false, result, tail = [] } = record;
      return [10, int32s(syscall, Number(is32Bit)), int64s(result), Buffer.from(tail), Buffer.alloc(-tail.length & 7)];
    }
    case 'insert':
    case 'issue':
    case 'complete':
    case 'requeue': {
      const times = Buffer.alloc({ insert: 0, issue: 8, complete: 16, requeue: 16 }[record.kind]);
      const place = [int32s(record.device, 0), int64s(record.sector, record.operation)];
      return [BLOCK_KINDS[record.kind], ...place, times, int32s(record.sectors, 0)];
    }
    case 'hard-entry':
    case 'hard-exit':
    case 'soft-entry':
    case 'soft-exit': {
      const name = Buffer.alloc(record.kind === 'hard-entry' ? 20 : 4);
      name.write(record.name ?? '');
      return [INTERRUPT_KINDS[record.kind], int32s(record.number), name];
    }
    case 'other':
      return [30, Buffer.alloc(record.bytes ?? 56)];
  }
}

/** The chunks of a ki.bin, one at a time, so that a large one need not be held. */
export function* traceChunks(records: Iterable<TraceRecord>, version = 9): Generator<Buffer> {
  const sequences = new Map<number, number>();
  let chunk = Buffer.alloc(0);
  let end = 0;
  for (const record of records) {
    const { timeNs, tid, cpu = 0, pid = tid } = record;
    const sequence = record.sequence ?? (sequences.get(cpu) ?? -1) + 1;
    sequences.set(cpu, sequence);
    const [kind, ...body] = kindAndBody(record, version);
    const common = [
      int64s(timeNs),
      int32s(kind, 0, tid, cpu),
      int64s(sequence),
      int32s(...(version < 5 ? [] : [pid, 0])),
    ];
    const bytes = Buffer.concat([...common, ...body]);
    bytes.writeUInt32LE(bytes.length, 12);
    if (end + bytes.length > chunk.length) {
      if (end > 0) yield chunk;
      // What lies past a chunk's length is stale, and never zero.
      chunk = Buffer.alloc(CHUNK_BYTES, 0x5a);
      end = Buffer.concat([int64s(timeNs), int32s(0, version), int64s(0)]).copy(chunk);
    }
    end += bytes.copy(chunk, end);
    chunk.writeUInt32LE(end - 24, 8);
  }
  if (end > 0) yield chunk.subarray(0, end);
}

export const traceFile = (records: Iterable<TraceRecord>, version = 9) =>
  Buffer.concat([...traceChunks(records, version)]);

/** A ustar header. The member's bytes follow, padded with `tarPadding`. */
export function tarHeader(name: string, size: number, type = '0') {
  const header = Buffer.alloc(512);
  header.write(name, 0, 100);
  header.write(
    `0000644\x000000000\x000000000\x00${size.toString(8).padStart(11, '0')}\x0000000000000\x00        ${type}`,
    100,
  );
  header.write('ustar\x0000', 257);
  header.write(
    `${header
      .reduce((sum, byte) => sum + byte, 0)
      .toString(8)
      .padStart(6, '0')}\0`,
    148,
  );
  return header;
}

export const tarPadding = (size: number) => Buffer.alloc(-size & 511);

export function tarOf(members: Record<string, Uint8Array | string>) {
  const parts = Object.entries(members).flatMap(([name, contents]) => {
    const bytes = Buffer.from(contents);
    return [tarHeader(name, bytes.length), bytes, tarPadding(bytes.length)];
  });
  return Buffer.concat([...parts, Buffer.alloc(1024)]);
}

/** Names members as runki does: `maps` becomes `maps.TAG`, and `objdump/x` becomes `objdump.TAG/x`. */
export function tagged(members: Record<string, Uint8Array | string>, tag = '0101_1200') {
  return Object.fromEntries(Object.entries(members).map(([name, bytes]) => [name.replace(/\/|$/, `.${tag}$&`), bytes]));
}

/** A runki archive of untagged members, such as `{ 'ki.bin.000': traceFile([…]), kallsyms: '…' }`. */
export function runkiArchive(members: Record<string, Uint8Array | string>, { host = 'host1', tag = '0101_1200' } = {}) {
  return { name: `ki_all.${host}.${tag}.tgz`, bytes: gzipSync(tarOf(tagged(members, tag))) };
}
