import type { Decoder } from './decoder';
import { instantiateEmbedded } from './embedded-wasm';

/** What xz-decompress's WebAssembly build of xz-embedded exports. */
interface XzExports {
  memory: WebAssembly.Memory;
  create_context(): number;
  supply_input(context: number, length: number): void;
  get_next_output(context: number): number;
}

/** The 32-bit fields at the start of a context. */
const Field = { BUFFER_SIZE: 0, INPUT: 1, INPUT_USED: 2, INPUT_SIZE: 3, OUTPUT: 4, OUTPUT_SIZE: 5 } as const;
const OK = 0;
const STREAM_END = 1;

/**
 * The package's own stream class is asynchronous, and holds a global lock that deadlocks on an xz file inside an xz
 * archive. So its WebAssembly is driven directly.
 */
export class XzDecoder implements Decoder {
  private readonly wasm = instantiateEmbedded<XzExports>('xz-decompress');
  private readonly context = this.wasm.create_context();

  *push(input: Uint8Array): Generator<Uint8Array> {
    const bufferSize = this.fields()[Field.BUFFER_SIZE];
    for (let offset = 0; offset < input.length; offset += bufferSize) {
      const piece = input.subarray(offset, offset + bufferSize);
      new Uint8Array(this.wasm.memory.buffer).set(piece, this.fields()[Field.INPUT]);
      this.wasm.supply_input(this.context, piece.length);
      yield* this.drain();
    }
  }

  end(): void {
    this.wasm.supply_input(this.context, 0);
    if (this.wasm.get_next_output(this.context) !== STREAM_END) throw new Error('unexpected end of file');
  }

  private *drain(): Generator<Uint8Array> {
    for (;;) {
      const status = this.wasm.get_next_output(this.context);
      const fields = this.fields();
      const produced = fields[Field.OUTPUT_SIZE];
      if (produced > 0) yield new Uint8Array(this.wasm.memory.buffer, fields[Field.OUTPUT], produced);
      fields[Field.OUTPUT_SIZE] = 0;
      if (status !== OK && status !== STREAM_END) throw new Error(`damaged or unsupported xz data, code ${status}`);
      if (fields[Field.INPUT_USED] === fields[Field.INPUT_SIZE] && produced < fields[Field.BUFFER_SIZE]) return;
    }
  }

  /** Made anew each time, because the memory moves when it grows. */
  private fields(): Uint32Array {
    return new Uint32Array(this.wasm.memory.buffer, this.context, 6);
  }
}
