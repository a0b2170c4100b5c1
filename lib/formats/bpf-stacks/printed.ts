import { ForeignFrame, type NamedFrame } from '../common/foreign-frames';
import { endsInScheduler } from '../common/kernel-names';
import { placeOfObject } from '../common/placeholders';

/** One stack of a tool's summary, and its figure. */
export interface PrintedStack {
  /** Leaf first. */
  kernel: ForeignFrame[];
  user: ForeignFrame[];
  comm: string;
  pid: number | null;
  value: number;
  /** How many things the value is the sum of, where the tool says. */
  count?: number;
}

/** The stacks that measure one thing. */
export interface Summary {
  event: string;
  /** Null where values count samples or calls. */
  weightUnit: string | null;
  /** What a value is in that unit. */
  scale: number;
  stacks: PrintedStack[];
}

/** What a reader made of a whole text. */
export interface Printout {
  summaries: Summary[];
  /** Kernel stacks were asked for, so a sample without one ran user code. */
  coversKernel: boolean;
  frequencyHz?: number;
  warnings: string[];
}

/** libbpf's tools number their frames. Verbose modes put the address first. */
const ADDRESS_FIRST = /^(?:#\d+\s+)?(?:0x([0-9a-f]{1,16})|([0-9a-f]{6,16}))(?:\s+(?=\S)|$)/;
const OBJECT_LAST = /(?:^| )(?:\[([^\s[\]]+|\[\w+\])\]|\(((?:[/[]|inlined\)|[\w.+-]+\.so|\S+\+0x)[^()]*?|inlined)\))$/;
// eslint-disable-next-line regexp/no-super-linear-move -- See LONGEST_PARSED.
const SOURCE_LAST = /(?<=\+\d+)@(.+):(\d+)$/;

/** `[ADDRESS ]NAME[+OFFSET][@FILE:LINE][ [MODULE]| (OBJECT[+0xOFFSET])]`, in the modes of both tools. */
function parseFrame(line: string): NamedFrame {
  // Some releases of bcc print Python's notation for bytes.
  let text = line.replace(/(?<=^|\s)b'(.*)'$/, '$1');
  const frame: NamedFrame = { name: '' };
  const first = ADDRESS_FIRST.exec(text);
  const digits = first?.[1] ?? (/\d/.test(first?.[2] ?? '') ? first?.[2] : undefined);
  if (first && digits) {
    frame.address = BigInt(`0x${digits}`);
    text = text.slice(first[0].length);
  }
  const last = OBJECT_LAST.exec(text);
  // A name in brackets that stands alone is a placeholder.
  if (last && (last.index > 0 || last[2])) {
    const [, object, offset] = /^(.*?)(?:\+0x([0-9a-f]{1,8}))?$/.exec(last[1] ?? last[2])!;
    if (object === 'inlined') frame.inlined = true;
    else if (object === 'kernel') frame.inKernel = true;
    else Object.assign(frame, placeOfObject(object));
    if (offset && frame.object) Object.assign(frame, { address: BigInt(`0x${offset}`), addressKind: 'elf-address' });
    text = text.slice(0, last.index);
  }
  const source = SOURCE_LAST.exec(text);
  if (source) Object.assign(frame, { file: source[1], line: Number(source[2]) });
  const name = text.slice(0, source?.index).replace(/^\[inlined\] /, '');
  return { ...frame, name, inlined: frame.inlined || text.startsWith('[inlined] ') };
}

/** No frame's line is this long, and the patterns above would be slow on one. */
const LONGEST_PARSED = 4096;

/** Reads each distinct line once. */
export class FrameLines {
  private readonly known = new Map<string, ForeignFrame>();

  /** `line` is trimmed. */
  frameOf(line: string): ForeignFrame {
    let frame = this.known.get(line);
    if (!frame) {
      frame = new ForeignFrame(line.length > LONGEST_PARSED ? { name: line } : parseFrame(line));
      this.known.set(line, frame);
    }
    return frame;
  }
}

/** A figure, whose thousands someone may have grouped. Null for anything else. */
export function parseFigure(text: string): number | null {
  return /^(\d{1,20}|\d{1,3}([,. '])\d{3}(\2\d{3}){0,5})$/.test(text) ? Number(text.replace(/\D/g, '')) : null;
}

/** Whether all the kernel stacks that were not lost are those of threads that wait, and no stack lacks one. */
export function areOffCpu(stacks: PrintedStack[]): boolean {
  const whole = stacks.filter(({ kernel }) => kernel.at(0)?.advice === undefined);
  return whole.length > 0 && whole.every(({ kernel }) => endsInScheduler(kernel.map(({ label }) => label.name ?? '')));
}
