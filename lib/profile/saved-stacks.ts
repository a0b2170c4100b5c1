/** User registers and stack bytes saved with each sample, to be unwound once the binaries are at hand. */
export interface SavedStacks {
  length: number;
}
