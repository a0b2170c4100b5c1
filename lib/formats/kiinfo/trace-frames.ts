import { limit, limitExceeded } from '@/lib/base/limits';
import { FrameFlag, NONE, Space, type FrameLabel } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { addressHalves } from '../common/address';
import { looksStretched } from '../common/stretched';

/** Every frame ends in a hex number. Splitting there, not at spaces, keeps names such as `operator new` whole. */
const AFTER_FRAME = /(?<=0x[0-9a-f]{1,16}) /;
const ADDRESS = /^0x([0-9a-f]{1,16})$/;
const MOST_REMEMBERED = 200_000;

/** Interns the stacks of `kiinfo -kitrace`: `KERNEL FRAMES | USER FRAMES`, leaf first. */
export class TraceStacks {
  readonly builder = new StackBuilder();
  /** The program that each address space ran, where a frame shows it. */
  readonly programs = new Map<number, string>();
  private readonly known = new Map<string, number | null>();
  private readonly deepest = limit('stackDepth');

  constructor(private readonly file: string) {}

  /** Null where the text is not a stack. Without a `|`, all frames are on the side that `isUser` says. */
  stackOf(text: string, isUser: boolean, addressSpace: number): number | null {
    const key = `${addressSpace} ${isUser} ${text}`;
    let stack = this.known.get(key);
    if (stack === undefined) {
      if (this.known.size === MOST_REMEMBERED) this.known.clear();
      // A copy, because a slice would keep the whole block of lines alive.
      const copy = Buffer.from(text).toString();
      this.known.set(key, (stack = this.parse(copy, isUser, addressSpace)));
    }
    return stack;
  }

  private parse(text: string, isUser: boolean, addressSpace: number): number | null {
    const bar = text.search(/(?<=^|\s)\|(\s|$)/);
    const sides = bar >= 0 ? [text.slice(0, bar), text.slice(bar + 1)] : isUser ? ['', text] : [text, ''];
    const [kernel, user] = sides.map((side) => (side.trim() === '' ? [] : side.trim().split(AFTER_FRAME)));
    if (kernel.length + user.length > this.deepest) throw limitExceeded('stackDepth', this.file);
    const frames = [
      ...kernel.map((frame, depth) => this.frame(frame.trim(), Space.KERNEL, depth > 0, NONE)),
      ...user.map((frame, depth) => this.frame(frame.trim(), Space.USER, depth > 0, addressSpace)),
    ];
    if (frames.includes(null)) return null;
    return frames.reduceRight<number>((parent, frame) => this.builder.stack(parent, frame!), NONE);
  }

  /** `name+0xOFF`, `name[module]+0xOFF`, `[object]:name+0xOFF`, `[object]:0xADDRESS` or `0xADDRESS`. */
  private frame(text: string, space: number, isCaller: boolean, addressSpace: number): number | null {
    const { builder } = this;
    const [prefix = '', file] = /^\[([^\]]*)\]:/.exec(text) ?? [];
    const rest = text.slice(prefix.length);
    if (file && !/\.so[.\d]*$|^\[|\.map$/.test(file)) this.programs.set(addressSpace, file);
    const address = ADDRESS.exec(rest)?.[1];
    if (address) {
      const { low, high } = addressHalves(address);
      const label = file ? builder.label({ name: null, object: file }) : NONE;
      return builder.frame(
        low,
        high,
        builder.context(space, isCaller ? FrameFlag.RETURN_ADDRESS : 0, addressSpace, label),
      );
    }
    const offset = /\+0x([0-9a-f]{1,16})$/.exec(rest);
    if (!offset || offset.index === 0) return null;
    const symbol = rest.slice(0, offset.index);
    const module = space === Space.KERNEL ? /\[([\w-]+)\]$/.exec(symbol) : null;
    const name = symbol.slice(0, module?.index);
    const label: FrameLabel = {
      name,
      object: space === Space.KERNEL ? (module?.[1] ?? 'vmlinux') : file || null,
      offset: parseInt(offset[1], 16),
    };
    if (looksStretched(name, label.offset!, module !== null)) label.unverified = true;
    return builder.labelledFrame(space, label);
  }
}
