import { grown, TripleInterner } from '@/lib/base/columns';
import { NONE, SPACE_NAMES } from '@/lib/profile/profile';
import type { Reason, Remedy } from '@/lib/profile/reasons';
import { UNKNOWN, type CodeObject, type InlinedCall, type NamedFunction, type Names } from '@/lib/profile/report';
import { demangle } from './demangle';
import type { Resolution, SourcePlace } from './resolution';

interface ObjectEntry {
  index: number;
  processes: Set<number>;
  /** For each space: functions by their name, mangled and not, and by `\0` and a reason. */
  functions: Map<string, number>[];
}

type NameTables = Pick<Names, 'frames' | 'functions' | 'inlinedCalls' | 'sourceFiles' | 'objects'>;

/** Stands in for a remedy until it is known which processes each object is in. */
const PENDING: Remedy = { summary: '', commands: [] };

const newEntry = (index: number): ObjectEntry => {
  return { index, processes: new Set(), functions: SPACE_NAMES.map(() => new Map()) };
};

/** Interns the resolutions of frames into the tables of a report. */
export class NameTable {
  readonly functions: NamedFunction[] = [];
  func: Int32Array;
  private inlinedCall: Int32Array;
  private file: Int32Array;
  private line: Int32Array;
  private readonly objects = new Map<CodeObject, ObjectEntry>();
  private readonly withoutObject = newEntry(NONE);
  private readonly sourceFiles = new Map<string, number>();
  private readonly callSites = new TripleInterner();
  /** (function, parent, call site). */
  private readonly calls = new TripleInterner();

  constructor(frameCount: number) {
    this.func = new Int32Array(frameCount);
    this.inlinedCall = new Int32Array(frameCount);
    this.file = new Int32Array(frameCount);
    this.line = new Int32Array(frameCount);
  }

  set(frame: number, space: number, process: number, resolution: Resolution): void {
    if (frame >= this.func.length) this.grow(frame * 2 + 1);
    const entry = resolution.object ? this.list(resolution.object) : this.withoutObject;
    if (process !== NONE) entry.processes.add(process);
    const { name, place } = resolution;
    this.func[frame] =
      name === undefined ? this.unknown(entry, space, resolution) : this.named(entry, space, name, resolution);
    let call: number = NONE;
    for (const inlined of place?.inlined ?? []) {
      const site = this.callSites.intern(this.sourceFile(inlined.callFile), inlined.callLine, 0);
      call = this.calls.intern(this.named(entry, space, inlined.name, resolution), call, site);
    }
    this.inlinedCall[frame] = call;
    this.file[frame] = this.sourceFile(place?.file ?? null);
    this.line[frame] = place?.line ?? 0;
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
    const [func, inlinedCall, file, line] = [this.func, this.inlinedCall, this.file, this.line].map((column) => {
      return column.subarray(0, frameCount);
    });
    const sourceFiles = [...this.sourceFiles.keys()];
    return { frames: { func, inlinedCall, file, line }, functions: this.functions, inlinedCalls, sourceFiles, objects };
  }

  private named(entry: ObjectEntry, space: number, symbol: string, { unverified, inferred }: Resolution): number {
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
      known.set(symbol, index).set(name, index);
    }
    if (unverified) this.functions[index].unverified = true;
    if (inferred) this.functions[index].inferred = true;
    return index;
  }

  private unknown(
    entry: ObjectEntry,
    space: number,
    { reason = 'unresolved-upstream', remedy = PENDING }: Resolution,
  ): number {
    const known = entry.functions[space];
    let index = known.get(`\0${reason}`);
    if (index === undefined) {
      const unknown = { reason, remedy };
      index = this.functions.push({ name: UNKNOWN, space: SPACE_NAMES[space], object: entry.index, unknown }) - 1;
      known.set(`\0${reason}`, index);
    }
    return index;
  }

  private sourceFile(path: SourcePlace['file']): number {
    if (path === null) return NONE;
    if (!this.sourceFiles.has(path)) this.sourceFiles.set(path, this.sourceFiles.size);
    return this.sourceFiles.get(path)!;
  }

  private grow(capacity: number): void {
    this.func = grown(this.func, capacity);
    this.inlinedCall = grown(this.inlinedCall, capacity);
    this.file = grown(this.file, capacity);
    this.line = grown(this.line, capacity);
  }
}
