import { isShellPrompt, MOST_STRAY_LINES } from '../common/head';
import { parseFrame, parseSource, parseUntimed, parseWhat, parseWho, type FrameText, type UntimedLine } from './fields';
import { TimedLine } from './scan';

/** What the start of a file shows about the fields that `perf script` was asked for. */
export interface Layout {
  /** What a sample's first line has: `timed`, a result of `shapeOf`, or `none` where chains stand alone. */
  heading: string;
  /** Every timed line names its event. */
  hasEvents: boolean;
  /** Every frame names its object, so one that does not has been cut off. */
  hasObjects: boolean;
  /** Old versions print user addresses in call chains as they were in memory; later ones, as offsets in the file. */
  hasVirtualAddresses: boolean;
}

export function shapeOf({ tid, event, frame, period }: UntimedLine): string {
  return ['untimed', tid !== null && 'id', period >= 0 && 'period', event !== null && 'event', frame && 'frame']
    .filter(Boolean)
    .join(' ');
}

/** A line of a call chain. Pasting may have turned its tab into spaces or taken its indentation. */
export function parseChainLine(line: string): FrameText | null {
  const frame = parseFrame(line);
  if (!frame || line.startsWith('\t')) return frame;
  if (/^\s*\S+\s+(\d+(\/\d+)?\s|\[\d+\])/.test(line)) return null;
  const addressEnd = line.indexOf(frame.address) + frame.address.length;
  return frame.object !== null || frame.offset !== undefined || addressEnd > 17 ? frame : null;
}

/** A frame in the first seventeen columns is a whole sample of `-F ip,sym`, not part of a chain. */
function isLoneAddress(line: string): boolean {
  return /^ [ 0-9a-f]{15}[0-9a-f]( |$)/.test(line);
}

/** Null where these lines are not from `perf script`. */
export function findLayout(lines: string[]): Layout | null {
  const survey = new Survey();
  for (const line of lines) {
    survey.read(line);
    if (survey.strays > MOST_STRAY_LINES + survey.evidence) break;
  }
  return survey.layout();
}

/** Tallies what each line could be. The commonest kind of first line is the file's; other lines are strays. */
class Survey {
  strays = 0;
  /** Samples and frames. */
  evidence = 0;
  private readonly timed = new TimedLine();
  private readonly votes = new Map<string, number>();
  private readonly frames: FrameText[] = [];
  private readonly events: (string | null)[] = [];
  private hasSources = false;
  private hasVirtualAddresses = false;
  private previous: 'none' | 'timed' | 'frame' | UntimedLine = 'none';

  read(line: string): void {
    const bytes = Buffer.from(line);
    if (line === '' || line.startsWith('#') || isShellPrompt(line)) this.previous = 'none';
    else if (!line.startsWith('\t') && this.timed.scan(bytes, 0, bytes.length)) this.readTimed(bytes);
    else if (this.previous !== 'none' && parseSource(line)) this.hasSources = true;
    else {
      const frame = this.previous !== 'timed' && isLoneAddress(line) ? null : parseChainLine(line);
      if (frame) this.readChainFrame(frame, line);
      else this.readUntimed(line);
    }
  }

  layout(): Layout | null {
    const { votes, frames, events, strays, evidence } = this;
    // The top of a paste can be a chain whose first line was cut off.
    if (votes.size > 1 && votes.get('none') === 1) votes.delete('none');
    const [heading] = [...votes].reduce((best, next) => (next[1] >= best[1] ? next : best), ['', 0]);
    if (heading === '' || strays > Math.min(MOST_STRAY_LINES, 4 * evidence) + evidence / 2) return null;
    return {
      heading,
      hasEvents: events.filter(Boolean).length * 2 > events.length,
      hasObjects: !this.hasSources && frames.filter(({ object }) => object !== null).length * 2 > frames.length,
      hasVirtualAddresses: this.hasVirtualAddresses,
    };
  }

  private vote(heading: string): void {
    this.votes.set(heading, (this.votes.get(heading) ?? 0) + 1);
    this.evidence++;
  }

  private addFrame(frame: FrameText): void {
    this.frames.push(frame);
    this.evidence++;
  }

  private readTimed(bytes: Buffer): void {
    const { comm, tid, cpu } = parseWho(bytes.toString('utf8', 0, this.timed.whoEnd));
    const what = bytes.toString('utf8', this.timed.whatStart);
    if (/^\s*PERF_RECORD_SWITCH/.test(what)) return this.vote('timed');
    const { event, frame } = parseWhat(what);
    // ftrace's text has times too, after `COMM-TID [CPU] FLAGS`.
    const isFtrace = tid === null && /-\d+(\s|$)/.test(comm);
    if (!isFtrace && (frame || (event && (tid !== null || cpu !== null || comm.length <= 16)))) this.vote('timed');
    else this.strays++;
    this.events.push(event);
    if (frame) this.addFrame(frame);
    this.previous = 'timed';
  }

  private readChainFrame(frame: FrameText, line: string): void {
    const { previous } = this;
    this.previous = 'frame';
    if (!/^[/[]/.test(frame.object ?? '') && !/^\s+[ 0-9a-f]{16}( |$)/.test(line)) {
      this.strays++;
      return;
    }
    this.addFrame(frame);
    this.hasVirtualAddresses ||= frame.address.length === 12 && /\.so[.\d]*$/.test(frame.object ?? '');
    if (previous === 'frame') return;
    this.vote(typeof previous === 'string' ? previous : shapeOf(previous));
    // The line above was no stray after all, but this chain's first line.
    if (typeof previous !== 'string') this.strays--;
  }

  private readUntimed(line: string): void {
    const untimed = (this.previous = parseUntimed(line));
    if (untimed.frame && isConvincing(untimed, line)) {
      this.vote(shapeOf(untimed));
      this.addFrame(untimed.frame);
    } else this.strays++;
  }
}

/** Without a time or a chain, a line must show more than a column of hex digits, which many tables have. */
function isConvincing({ event, frame }: UntimedLine, line: string): boolean {
  if (/^[/[]/.test(frame?.object ?? '')) return true;
  const isAddress = /^(ffff[0-9a-f]{12}|[57][0-9a-f]{11}|4[0-9a-f]{5})$/.test(frame!.address);
  const isOneName = !/\s/.test(frame!.symbol ?? '') || frame!.symbol!.includes('::');
  return isAddress && isOneName && (event !== null || /^( {0,15}\S.{0,15} +)?[\d/[\] ]* [ 0-9a-f]{16}( |$)/.test(line));
}
