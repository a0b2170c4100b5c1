import { isShellPrompt } from '../common/head';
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

/** Prompts and perf's own messages that may stand above the data. */
const MOST_STRAY_LINES = 30;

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
  const timed = new TimedLine();
  const votes = new Map<string, number>();
  const vote = (heading: string): unknown => votes.set(heading, (votes.get(heading) ?? 0) + 1);
  const chainFrames: FrameText[] = [];
  let [strays, timedLines, events, sources, loneFrames, loneFramesWithObjects] = [0, 0, 0, 0, 0, 0];
  let previous: 'blank' | 'timed' | 'frame' | UntimedLine = 'blank';
  const countLone = (frame: FrameText | null): void => {
    if (frame) loneFrames++;
    if (frame?.object) loneFramesWithObjects++;
  };

  for (const untrimmed of lines) {
    const line = untrimmed.trimEnd();
    const bytes = Buffer.from(line);
    if (line === '' || line.startsWith('#') || isShellPrompt(line)) {
      previous = 'blank';
    } else if (!line.startsWith('\t') && timed.scan(bytes, 0, bytes.length)) {
      const { comm, tid, cpu } = parseWho(bytes.toString('utf8', 0, timed.whoEnd));
      const { event, frame } = parseWhat(bytes.toString('utf8', timed.whatStart));
      // ftrace's text has times too, after `COMM-TID [CPU] FLAGS`.
      const isFtrace = tid === null && /-\d+(\s|$)/.test(comm);
      if (!isFtrace && (frame || (event && (tid !== null || cpu !== null || comm.length <= 16)))) vote('timed');
      else strays++;
      timedLines++;
      if (event) events++;
      countLone(frame);
      previous = 'timed';
    } else if (parseSource(line) && previous !== 'blank') {
      sources++;
    } else {
      const frame: FrameText | null = previous !== 'timed' && isLoneAddress(line) ? null : parseChainLine(line);
      const untimed: UntimedLine | null = frame ? null : parseUntimed(line);
      if (frame && (/^[/[]/.test(frame.object ?? '') || /^\s+[ 0-9a-f]{16}( |$)/.test(line))) {
        chainFrames.push(frame);
        if (previous !== 'frame')
          vote(previous === 'blank' ? 'none' : previous === 'timed' ? 'timed' : shapeOf(previous));
        if (typeof previous !== 'string') strays--;
      } else if (untimed?.frame && isConvincing(untimed, line)) {
        vote(shapeOf(untimed));
        countLone(untimed.frame);
      } else strays++;
      previous = untimed ?? 'frame';
    }
  }

  if (votes.has('timed') || votes.size > 1) votes.set('none', (votes.get('none') ?? 0) - 1.5);
  const [heading, count] = [...votes].reduce((best, next) => (next[1] >= best[1] ? next : best), ['', 0]);
  const frames = chainFrames.length + loneFrames;
  if (count <= 0 || strays > Math.min(MOST_STRAY_LINES, 4 * (count + frames)) + (count + frames) / 2) return null;
  const withObjects = chainFrames.filter((frame) => frame.object !== null).length + loneFramesWithObjects;
  return {
    heading,
    hasEvents: events * 2 > timedLines,
    hasObjects: sources === 0 && withObjects * 2 > frames,
    hasVirtualAddresses: chainFrames.some(
      ({ address, object }) => address.length === 12 && /\.so[.\d]*$/.test(object ?? ''),
    ),
  };
}

/** Without a time or a chain, a line must show more than a column of hex digits, which many tables have. */
function isConvincing({ event, frame }: UntimedLine, line: string): boolean {
  if (/^[/[]/.test(frame?.object ?? '')) return true;
  const isAddress = /^(ffff[0-9a-f]{12}|[57][0-9a-f]{11}|4[0-9a-f]{5})$/.test(frame!.address);
  const isOneName = !/\s/.test(frame!.symbol ?? '') || frame!.symbol!.includes('::');
  return isAddress && isOneName && (event !== null || /^( {0,15}\S.{0,15} +)?[\d/[\] ]* [ 0-9a-f]{16}( |$)/.test(line));
}
