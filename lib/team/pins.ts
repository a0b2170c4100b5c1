/** A place in the code that no symbol file moves: the hottest address of a function when a comment was pinned to it. */
export interface Anchor {
  /** Hexadecimal. */
  address: string;
  space: number;
  /** Null for the kernel. */
  pid: number | null;
  /** It follows a call, and so may be named differently from a sample at the same address. */
  isReturn: boolean;
}

export interface FunctionPin {
  kind: 'function';
  /** The function's key when the comment was written. */
  key: string;
  /** Null where the input has no addresses. */
  anchor: Anchor | null;
  /** Not stored: the key of the function now, where attaching or removing symbols has changed it. */
  movedTo?: string;
}
