import type { Decoder } from './decoder';
import { instantiateEmbedded } from './embedded-wasm';

/** What zstddec's WebAssembly build of libzstd exports. */
interface ZstdExports {
  memory: WebAssembly.Memory;
  malloc(bytes: number): number;
  ZSTD_createDCtx(): number;
  /** Negative for an error, 0 at the end of a frame, and otherwise how many bytes it would like next. */
  ZSTD_decompressStream(context: number, output: number, input: number): number;
}

/** The 32-bit fields of libzstd's two buffer descriptions, one after the other. */
const Field = { INPUT: 0, INPUT_SIZE: 1, INPUT_USED: 2, OUTPUT: 3, OUTPUT_SIZE: 4, OUTPUT_USED: 5 } as const;
const BUFFER_BYTES = 2 ** 17;
const NEXT_HEADER_BYTES = 3;
const USUAL_WINDOW_LIMIT = 2 ** 27 + 1;
const WINDOW_LIMIT = 2 ** 30;
const CAUSES: Record<number, string> = {
  16: 'its zstd window is larger than 1 GiB; pack it again with --long=30 or less',
  22: 'incorrect data check',
  32: 'it needs a zstd dictionary',
};

/** The package's own class takes no notice of errors, and spins on damaged data. So its WebAssembly is driven directly. */
export class ZstdDecoder implements Decoder {
  private readonly wasm = instantiateEmbedded<ZstdExports>('zstddec/stream', {
    env: { emscripten_notify_memory_growth: () => {} },
  });
  private readonly context = this.wasm.ZSTD_createDCtx();
  private readonly descriptions = this.wasm.malloc(6 * 4);
  private readonly input = this.wasm.malloc(BUFFER_BYTES);
  private readonly output = this.wasm.malloc(BUFFER_BYTES);
  private wanted = 1;

  /** The build has no setter for the limit that `zstd --long` needs raised, so its field is found by its value. */
  constructor(largestWindow = WINDOW_LIMIT) {
    const context = new Uint32Array(this.wasm.memory.buffer, this.context, (this.descriptions - this.context) >> 2);
    const field = context.indexOf(USUAL_WINDOW_LIMIT);
    if (field >= 0) context[field] = largestWindow;
  }

  *push(input: Uint8Array): Generator<Uint8Array> {
    for (let offset = 0; offset < input.length;) {
      // A block at a time: a call that meets damage gives nothing, not even the good blocks before it.
      const piece = input.subarray(
        offset,
        offset + Math.min(BUFFER_BYTES, Math.max(1, this.wanted - NEXT_HEADER_BYTES)),
      );
      offset += piece.length;
      new Uint8Array(this.wasm.memory.buffer).set(piece, this.input);
      this.fields().set([this.input, piece.length, 0, this.output, BUFFER_BYTES, 0]);
      yield* this.drain();
    }
  }

  end(): void {
    if (this.wanted !== 0) throw new Error('unexpected end of file');
  }

  private *drain(): Generator<Uint8Array> {
    for (;;) {
      const { context, descriptions } = this;
      this.wanted = this.wasm.ZSTD_decompressStream(context, descriptions + Field.OUTPUT * 4, descriptions);
      if (this.wanted < 0) throw new Error(CAUSES[-this.wanted] ?? `damaged zstd data, code ${-this.wanted}`);
      const fields = this.fields();
      const produced = fields[Field.OUTPUT_USED];
      const isDone = fields[Field.INPUT_USED] === fields[Field.INPUT_SIZE] && (produced < BUFFER_BYTES || !this.wanted);
      fields[Field.OUTPUT_USED] = 0;
      if (produced > 0) yield new Uint8Array(this.wasm.memory.buffer, this.output, produced);
      if (isDone) return;
    }
  }

  /** Made anew each time, because the memory moves when it grows. */
  private fields(): Uint32Array {
    return new Uint32Array(this.wasm.memory.buffer, this.descriptions, 6);
  }
}
