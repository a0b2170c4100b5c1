/** The kernel dispatches of a GPU profiler's run. */
export interface GpuRun {
  /** The profiler that wrote it. */
  tool: string;
}
