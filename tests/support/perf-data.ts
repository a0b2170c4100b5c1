import { Field } from '@/lib/formats/perf-data/attributes';

export const KERNEL = -128n;
export const USER = -512n;

type Value = number | bigint;

/** Writes perf.data files record by record, for cases that no recording at hand shows. */
export class PerfWriter {
  readonly records: Buffer[] = [];
  sampleType = Field.IP | Field.TID | Field.TIME | Field.CPU | Field.PERIOD | Field.CALLCHAIN;
  readFormat = 0;
  branchType = 0;
  registerMask = 0;
  hasTrailer = true;
  marksExec = true;
  isByFrequency = false;
  /** Software events by number: 0 is cpu-clock and 2 page-faults. Their ids count from 1. */
  events: Value[] = [0];
  /** 0 makes them hardware events, whose upper half is the kind of core. */
  eventType = 1;

  constructor(readonly bigEndian = false) {}

  int(bytes: number, ...values: Value[]) {
    return Buffer.concat(
      values.map((value) => {
        const field = Buffer.alloc(8);
        field.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)));
        return this.bigEndian ? field.subarray(0, bytes).reverse() : field.subarray(0, bytes);
      }),
    );
  }

  text(text: string) {
    return Buffer.concat([Buffer.from(text)], (Buffer.byteLength(text) + 8) & ~7);
  }

  record(type: number, misc: number, ...parts: Buffer[]) {
    const body = Buffer.concat(parts);
    this.records.push(Buffer.concat([this.int(4, type), this.int(2, misc, body.length + 8), body]));
    return this;
  }

  /** A record other than a sample, with its trailer. */
  side(time: number, type: number, misc: number, ...parts: Buffer[]) {
    const id = this.sampleType & Field.IDENTIFIER ? [1] : [];
    return this.record(type, misc, ...parts, ...(this.hasTrailer ? [this.int(8, 0, time, 0, ...id)] : []));
  }

  mmap(time: number, pid: number, start: Value, size: Value, path: string, offset: Value = 0) {
    return this.side(
      time,
      1,
      pid < 0 ? 1 : 2,
      this.int(4, pid, pid),
      this.int(8, start, size, offset),
      this.text(path),
    );
  }

  comm(time: number, pid: number, name: string, { exec = false, tid = pid } = {}) {
    return this.side(time, 3, exec ? 1 << 13 : 0, this.int(4, pid, tid), this.text(name));
  }

  fork(time: number, parent: number, pid: number, tid = pid) {
    return this.side(time, 7, 0, this.int(4, pid, parent, tid, parent), this.int(8, time));
  }

  exit(time: number, pid: number) {
    return this.side(time, 4, 0, this.int(4, pid, 1, pid, 1), this.int(8, time));
  }

  /** `chain` starts with a marker. `read` and `after` are the raw fields before and after it. */
  sample(
    time: number,
    pid: number,
    chain: Value[],
    more: { tid?: number; ip?: Value; mode?: number; id?: number; read?: Value[]; after?: Value[] } = {},
  ) {
    const { tid = pid, ip = chain[1], mode = chain[0] === KERNEL ? 1 : 2, id = 1, read = [], after = [] } = more;
    const identifier = this.sampleType & Field.IDENTIFIER ? [id] : [];
    return this.record(
      9,
      mode,
      this.int(8, ...identifier, ip),
      this.int(4, pid, tid),
      this.int(8, time),
      this.int(4, 3, 0),
      this.int(8, 1000, ...read, chain.length, ...chain, ...after),
    );
  }

  private attributes(config: Value) {
    const flags = Buffer.alloc(8);
    for (const bit of [
      ...(this.hasTrailer ? [18] : []),
      ...(this.marksExec ? [24] : []),
      ...(this.isByFrequency ? [10] : []),
    ]) {
      flags[bit >> 3] |= this.bigEndian ? 0x80 >> (bit & 7) : 1 << (bit & 7);
    }
    return Buffer.concat([
      this.int(4, this.eventType, 96),
      this.int(8, config, 1000, this.sampleType, this.readFormat),
      flags,
      this.int(8, 0, 0, 0, this.branchType, this.registerMask, 0),
    ]);
  }

  private get magic() {
    return Buffer.from(this.bigEndian ? '2ELIFREP' : 'PERFILE2');
  }

  file() {
    const data = Buffer.concat(this.records);
    const attributesAt = 104 + 8 * this.events.length;
    const entries = Buffer.concat(
      this.events.flatMap((config, index) => [this.attributes(config), this.int(8, 104 + 8 * index, 8)]),
    );
    const header = this.int(
      8,
      104,
      112,
      attributesAt,
      entries.length,
      attributesAt + entries.length,
      data.length,
      0,
      0,
      0,
      0,
      0,
      0,
    );
    return Buffer.concat([this.magic, header, this.int(8, ...this.events.map((_, index) => index + 1)), entries, data]);
  }

  pipe() {
    const start = new PerfWriter(this.bigEndian);
    this.events.forEach((config, index) => start.record(64, 0, this.attributes(config), this.int(8, index + 1)));
    return Buffer.concat([this.magic, this.int(8, 16), ...start.records, ...this.records]);
  }
}
