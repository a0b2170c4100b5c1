import { NONE } from '@/lib/profile/profile';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { Remembering } from '@/lib/query/remembering';
import { FrameResolver } from '@/lib/symbols/frame-resolver';
import type { CodeHolder, Extent } from '@/lib/symbols/machine-code/code-holder';
import { SourceCatalog } from '@/lib/symbols/source/source-catalog';
import type { Occurrences } from './occurrences';

/**
 * One stretch of machine code that a function's frames are in. There are several where it was inlined into several
 * others, was generated more than once, or shares its name, as static functions can.
 */
export interface CodeCopy extends Extent {
  holder: CodeHolder;
  /** The function that the stretch is of: an index into the report's. */
  func: number;
  /** The report has a line for one of its frames. */
  hasLines: boolean;
}

export interface FrameInCode {
  copy: CodeCopy;
  address: number;
}

/** A report's symbol files, opened for code and source. What has been parsed of them lasts as long as the list does. */
export class CodeReader extends Remembering {
  readonly resolver: FrameResolver;
  readonly sources: SourceCatalog;

  private constructor(
    readonly report: IndexedReport,
    files: SymbolFile[],
  ) {
    super();
    this.resolver = new FrameResolver(report.profile, files);
    this.sources = new SourceCatalog(files, report.names.sourceFiles);
  }

  static of(report: IndexedReport, files: SymbolFile[]): CodeReader {
    return report.rememberFor(files, 'code', () => new CodeReader(report, files));
  }

  /** Those of a function's frames whose place in some file is known. */
  framesOf(occurrences: Occurrences): Map<number, FrameInCode> {
    return this.rememberFor(occurrences, 'frames', () => this.locate(occurrences));
  }

  private locate({ inFrame }: Occurrences): Map<number, FrameInCode> {
    const { profile, names } = this.report;
    const located = new Map<number, FrameInCode>();
    const copies = new Map<CodeHolder, Map<string, CodeCopy>>();
    for (let frame = inFrame.indexOf(1); frame >= 0; frame = inFrame.indexOf(1, frame + 1)) {
      const found = this.resolver.findCode(profile, frame);
      const extent = found?.holder.extentAt(found.address);
      if (!found || !extent) continue;
      const { holder, address } = found;
      const func = names.frames.func[frame];
      const ofHolder = copies.get(holder) ?? new Map<string, CodeCopy>();
      const key = `${extent.start} ${func}`;
      const copy = ofHolder.get(key) ?? { ...extent, holder, func, hasLines: false };
      copies.set(holder, ofHolder.set(key, copy));
      copy.hasLines ||= names.frames.file[frame] !== NONE;
      located.set(frame, { copy, address });
    }
    return located;
  }
}
