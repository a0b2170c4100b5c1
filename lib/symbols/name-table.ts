import { grown, mapColumns } from '@/lib/base/columns';
import { TripleInterner } from '@/lib/base/triple-interner';
import { NONE, SPACE_NAMES, type StackTable } from '@/lib/profile/profile';
import type { Reason, Remedy } from '@/lib/profile/reasons';
import { UNKNOWN, type CodeObject, type InlinedCall, type NamedFunction, type Names } from '@/lib/profile/report';
import { demangle } from './demangle';
import { doubtAbout } from './proof';
import type { Named, ResolvedFrame, SourcePlace, Unknown } from './resolved-frame';

interface ObjectEntry {
  index: number;
  processes: Set<number>;
  /** For each space: functions by their name, mangled and not, and by `\0`, a reason and a start. */
  functions: Map<string, number>[];
}

type NameTables = Pick<Names, 'frames' | 'functions' | 'inlinedCalls' | 'sourceFiles' | 'objects'>;

/** Stands in for a remedy until it is known which processes each object is in. */
const PENDING: Remedy = { summary: '', commands: [] };

const newEntry = (index: number): ObjectEntry => {
  return { index, processes: new Set(), functions: SPACE_NAMES.map(() => new Map()) };
};

/** Interns resolved frames into the tables of a report. */
export class NameTable {
  readonly functions: NamedFunction[] = [];
  /** May have more rows than there are frames. */
  frames: Names['frames'];
  /** The frames whose code several functions share. */
  readonly folded = new Map<number, Named>();
  private readonly objects = new Map<CodeObject, ObjectEntry>();
  private readonly withoutObject = newEntry(NONE);
  private readonly sourceFiles = new Map<string, number>();
  private readonly callSites = new TripleInterner();
  /** (function, parent, call site). */
  private readonly calls = new TripleInterner();

  constructor(frameCount: number) {
    const column = (): Int32Array => new Int32Array(frameCount);
    this.frames = { func: column(), inlinedCall: column(), file: column(), line: column() };
  }

  set(frame: number, space: number, process: number, resolved: ResolvedFrame): void {
    if (frame >= this.frames.func.length)
      this.frames = mapColumns(this.frames, (column) => grown(column, frame * 2 + 1));
    const entry = resolved.object ? this.list(resolved.object) : this.withoutObject;
    if (process !== NONE) entry.processes.add(process);
    const { frames } = this;
    const { place } = resolved;
    frames.func[frame] =
      resolved.status === 'named'
        ? this.named(entry, space, resolved.name, resolved)
        : this.unknown(entry, space, resolved);
    if (resolved.status === 'named' && resolved.otherNames) this.folded.set(frame, resolved);
    let call: number = NONE;
    for (const inlined of place?.inlined ?? []) {
      const site = this.callSites.intern(this.sourceFile(inlined.callFile), inlined.callLine, 0);
      call = this.calls.intern(this.named(entry, space, inlined.name, resolved), call, site);
    }
    frames.inlinedCall[frame] = call;
    frames.file[frame] = this.sourceFile(place?.file ?? null);
    frames.line[frame] = place?.line ?? 0;
  }

  /** Gives each frame all that its twin has, unless that is NONE. Column by column, so that the twins stay in the cache. */
  copyFromTwins(twinOf: Int32Array): void {
    for (const column of Object.values(this.frames)) {
      for (let frame = 0; frame < twinOf.length; frame++) {
        if (twinOf[frame] !== NONE) column[frame] = column[twinOf[frame]];
      }
    }
  }

  /** Marks the functions of those folded frames that are still in a stack. */
  markFolded({ frame: frameOf }: StackTable): void {
    if (this.folded.size === 0) return;
    const isUsed = new Uint8Array(this.frames.func.length);
    for (let stack = 0; stack < frameOf.length; stack++) isUsed[frameOf[stack]] = 1;
    for (const [frame, { otherNames = [] }] of this.folded) {
      if (!isUsed[frame]) continue;
      const func = this.functions[this.frames.func[frame]];
      func.otherNames = [...new Set([...(func.otherNames ?? []), ...otherNames.map((name) => demangle(name))])];
    }
  }

  /** Lists an object in the report, whether or not a frame is in it. */
  list(object: CodeObject): ObjectEntry {
    let entry = this.objects.get(object);
    if (!entry) this.objects.set(object, (entry = newEntry(this.objects.size)));
    return entry;
  }

  finish(frameCount: number, remedyFor: (reason: Reason, object: CodeObject | undefined) => Remedy): NameTables {
    const objects = [...this.objects].map(([object, { processes }]) => ({
      ...object,
      processes: [...new Set([...object.processes, ...processes])].sort((a, b) => a - b),
    }));
    for (const { unknown, object } of this.functions) {
      if (unknown?.remedy === PENDING) unknown.remedy = remedyFor(unknown.reason, objects[object]);
    }
    const { calls, callSites } = this;
    const inlinedCalls = Array.from({ length: calls.count }, (_, call): InlinedCall => {
      const site = calls.third[call];
      return {
        func: calls.first[call],
        parent: calls.second[call],
        callFile: callSites.first[site],
        callLine: callSites.second[site],
      };
    });
    const frames = mapColumns(this.frames, (column) => column.subarray(0, frameCount));
    const sourceFiles = [...this.sourceFiles.keys()];
    return { frames, functions: this.functions, inlinedCalls, sourceFiles, objects };
  }

  private named(entry: ObjectEntry, space: number, symbol: string, resolved: ResolvedFrame): number {
    const known = entry.functions[space];
    let index = known.get(symbol);
    if (index === undefined) {
      // Several symbols can read the same, such as a class's two constructors.
      const name = demangle(symbol);
      index = known.get(name) ?? this.functions.length;
      this.functions[index] ??= {
        name,
        ...(name !== symbol && { mangledName: symbol }),
        space: SPACE_NAMES[space],
        object: entry.index,
      };
      known.set(symbol, index);
      if (name !== symbol) known.set(name, index);
    }
    if (resolved.status === 'unknown') return index;
    // One doubtful frame marks the whole function.
    const func = this.functions[index];
    const doubt = doubtAbout(resolved.grounds);
    if (doubt) {
      func.unverified = true;
      func.doubt ??= doubt;
    }
    if (resolved.inferred) func.inferred = true;
    return index;
  }

  private unknown(entry: ObjectEntry, space: number, resolved: Unknown): number {
    const { reason, remedy = PENDING, code } = resolved;
    const known = entry.functions[space];
    const key = code ? `\0${reason} ${code.start}` : `\0${reason}`;
    if (!known.has(key)) {
      // Each stripped function is a part of the object's UNKNOWN, and shares its remedy.
      const whole: NamedFunction = code
        ? this.functions[this.unknown(entry, space, { ...resolved, code: undefined })]
        : { name: UNKNOWN, space: SPACE_NAMES[space], object: entry.index, unknown: { reason, remedy } };
      known.set(key, this.functions.push(code ? { ...whole, code } : whole) - 1);
    }
    const index = known.get(key)!;
    if (code?.unverified) this.functions[index].code = code;
    return index;
  }

  private sourceFile(path: SourcePlace['file']): number {
    if (path === null) return NONE;
    if (!this.sourceFiles.has(path)) this.sourceFiles.set(path, this.sourceFiles.size);
    return this.sourceFiles.get(path)!;
  }
}
