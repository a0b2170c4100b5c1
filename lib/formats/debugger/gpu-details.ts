import type { LogLine } from './lines';
import type { ThreadFacts } from './threads';
import { record, type Stop, type Transcript } from './transcript';

const WARP_WIDTH = 32;

const CRICKET_KERNEL = /checkpointing kernel with name: "([^"]+)"/;
const CRICKET_ADDRESS = /\brelative (?:0x)?([\da-f]{1,12}), virtual (?:0x)?([\da-f]{1,16})\b/;
const CRICKET_MASK = /\bSM (\d+) warp (\d+) \((active|valid)\): (?:0x)?([\da-f]{1,8})\b/;
/** `info cuda warps`: a heading for each multiprocessor, then each warp's active and divergent lanes. */
const MULTIPROCESSOR = /^Device \d+ SM (\d+)$/;
const WARP_ROW = /^\*?\s*(\d+)\s+(0x[\da-f]{8})\s+(0x[\da-f]{8})\s+0x/;
/** rocgdb's `info lanes`: active, inactive or unused. */
const LANE_ROW = /^\*?\s*(\d{1,2})\s+([AIU])\s+AMDGPU Lane /;
const DISASSEMBLY_HEADING = /^Dump of assembler code for function (.+):$/;
const ADDRESS_IN_FUNCTION =
  /^(?:\*?=?>\s*|\$\d+ = (?:\(.{0,200}\) )?)?(0x[\da-f]{1,16}) <(.{0,4000}?)\+(\d{1,9})>(?::|$)/;
const DEVICE_ROW = /\b(sm_\d+[a-z]?)\s+\d+\s+\d+\s+\d+|AMDGPU Agent .{0,40}?\b(gfx[\da-f]{3,4})\b/;

/** Reads the lines that tell a GPU thread's lanes, where its kernel begins, and what GPU it runs on. */
export class GpuDetails {
  private cricketKernel: string | null = null;
  private disassembled: string | null = null;
  private multiprocessor = '';

  constructor(private readonly transcript: Transcript) {}

  /** False for any other line. */
  read(line: LogLine, stop: Stop, selected: ThreadFacts): boolean {
    const { text } = line;
    this.cricketKernel = CRICKET_KERNEL.exec(text)?.[1] ?? this.cricketKernel;
    this.disassembled = DISASSEMBLY_HEADING.exec(text)?.[1] ?? this.disassembled;
    this.multiprocessor = MULTIPROCESSOR.exec(text)?.[1] ?? this.multiprocessor;
    const device = DEVICE_ROW.exec(text);
    if (device) this.transcript.architectures.add(device[1] ?? device[2]);
    return this.readLanes(text, stop, selected) || this.readAnchor(line, stop, selected);
  }

  private readLanes(text: string, { lanes }: Stop, selected: ThreadFacts): boolean {
    const [mask, warp, lane] = [CRICKET_MASK, WARP_ROW, LANE_ROW].map((pattern) => pattern.exec(text));
    if (mask) {
      const key = `${mask[1]}:${mask[2]}`;
      const known = lanes.get(key);
      if (mask[3] === 'active') lanes.set(key, { ...known, width: WARP_WIDTH, active: mask[4] });
      else if (known) known.valid = mask[4];
    } else if (warp) {
      const [active, divergent] = [BigInt(warp[2]), BigInt(warp[3])];
      const masks = { width: WARP_WIDTH, active: active.toString(16), valid: (active | divergent).toString(16) };
      lanes.set(`${this.multiprocessor}:${warp[1]}`, masks);
    } else if (lane) {
      const known = lanes.get(selected);
      const add = (hex: string | undefined, isSet: boolean): string =>
        (BigInt(`0x${hex ?? 0}`) | (BigInt(isSet) << BigInt(lane[1]))).toString(16);
      lanes.set(selected, {
        width: Number(lane[1]) >= WARP_WIDTH ? 64 : (known?.width ?? null),
        active: add(known?.active, lane[2] === 'A'),
      });
    }
    return Boolean(mask ?? warp ?? lane);
  }

  private readAnchor({ text, number }: LogLine, stop: Stop, selected: ThreadFacts): boolean {
    const { run } = stop;
    const cricket = CRICKET_ADDRESS.exec(text);
    if (cricket) {
      const address = BigInt(`0x${cricket[2]}`);
      // Only its first address after naming a kernel can be taken to be in that kernel.
      const name = this.cricketKernel;
      this.cricketKernel = null;
      this.transcript.anchors.push({ run, name, address, offset: parseInt(cricket[1], 16) });
      const thread = selected.gpu ? selected : run.cudaThread({});
      if (!stop.backtraces.has(thread)) {
        record({
          stop,
          thread,
          line: number,
          frames: [{ level: 0, address, name, arguments: '' }],
          ending: 'top-frame-only',
        });
      }
      return true;
    }
    const inFunction = selected.gpu && ADDRESS_IN_FUNCTION.exec(text);
    if (!inFunction) return false;
    const [, address, name, offset] = inFunction;
    this.transcript.anchors.push({
      run,
      name: name || this.disassembled,
      address: BigInt(address),
      offset: Number(offset),
    });
    return true;
  }
}
