import type { ByteSource } from '@/lib/base/byte-source';

/** One file of an upload, after every layer of packing and compression is taken off. */
export interface Member {
  /** The way to it, such as `case.zip/a/ki_all.tgz/maps.1225_0900`. For messages and matching; never a path to open. */
  path: string;
  /** The last part of `path`, without a compression suffix such as `.gz`. */
  name: string;
  /** Its first 64 KiB or more, or all of it: for detection. */
  head: Buffer;
  /** Text is always UTF-8 without a byte order mark, whatever it was saved as. Line endings are as they were. */
  isText: boolean;
  /**
   * All its bytes, the head included. Only one of `chunks` and `seekable` may be used, once.
   * A chunk is valid only until the next is asked for: copy what you keep.
   * Where the upload is cut or damaged the chunks simply end, and the upload gets a warning.
   */
  chunks(): AsyncIterable<Uint8Array>;
  /** Spools it if need be. The source stays readable until the upload is closed. */
  seekable(): Promise<ByteSource>;
  /** Once it has been read to its end: whether that end was a break in the upload. */
  wasCut(): boolean;
}
