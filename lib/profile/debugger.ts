/** The threads and messages of a debugger's log. */
export interface DebuggerLog {
  /** The debugger that wrote it. */
  tool: string;
}
