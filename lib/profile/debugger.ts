export type DebuggerTool = 'gdb' | 'rocgdb' | 'cuda-gdb' | 'coredumpctl' | 'eu-stack';

/**
 * The threads and messages of a debugger's log. Names, paths and addresses are in the profile's frames, labels and
 * mappings.
 */
export interface DebuggerLog {
  tool: DebuggerTool;
  /** One for each row of the profile's samples, in the same order. */
  backtraces: Backtrace[];
  faults: Fault[];
  messages: LogMessage[];
  /** Where GPU kernels begin: indexes into `frames`, each with a kernel's address and name. */
  kernelEntries: number[];
  /** Such as `sm_80` or `gfx90a`, where the log names exactly one. */
  gpuArchitecture: string | null;
}

/** The stack of one host thread, GPU thread or wave at one stop. */
export interface Backtrace {
  /** The debugger's own thread number, such as `3` or `2.1`. */
  number: string | null;
  /** Counts the times the program was stopped, from 0. */
  stop: number;
  /** The log's line that it starts at. */
  line: number;
  /** Leaf first. */
  frames: BacktraceFrame[];
  /** Null for a host thread. */
  gpu: GpuPosition | null;
  /** Why there are no more frames, where the log says. */
  ending: 'more-frames' | 'unwinding-failed' | 'top-frame-only' | null;
}

export interface BacktraceFrame {
  /** Index into the profile's `frames`. */
  frame: number;
  /** The debugger's frame number. Null for a stand-in for frames that the log leaves out. */
  level: number | null;
  arguments: string;
}

export type Triple = [x: number, y: number, z: number];

/** Where on the GPU a thread or wave runs. Anything may be absent. */
export interface GpuPosition {
  /** The kernel: an index into the profile's `frames`. */
  kernelFrame?: number;
  /** CUDA's device, or AMD's agent. */
  device?: number;
  queue?: number;
  /** CUDA's grid id, or AMD's dispatch id. */
  dispatch?: number;
  multiprocessor?: number;
  /** CUDA's warp in its multiprocessor, or AMD's wave in its work-group. */
  wave?: number;
  lane?: number;
  /** The block or work-group, and the thread or work-item in it. */
  block?: Triple;
  thread?: Triple;
  gridSize?: Triple;
  blockSize?: Triple;
  lanes?: LaneMasks;
}

/** Masks are hexadecimal, with lane 0 as the lowest bit. */
export interface LaneMasks {
  /** 32 or 64. Null where the log does not show how wide the wave is. */
  width: number | null;
  active: string;
  /** The lanes that hold a thread at all. */
  valid?: string;
}

/** A fatal signal or GPU exception. */
export interface Fault {
  /** Such as `SIGSEGV` or `CUDA_EXCEPTION_14`; `CORE_DUMP` where the log does not name it. */
  signal: string;
  /** Such as "Warp Illegal Address". */
  description: string;
  /** Where it happened: an index into the profile's `frames`, or NONE. It may differ from the backtrace's leaf. */
  frame: number;
  /** Index into `backtraces`, or NONE. */
  backtrace: number;
  line: number;
  text: string;
}

export type MessageKind =
  | 'dkms-failed'
  | 'debug-ioctl-failed'
  | 'attach-failed'
  | 'breakpoint-pending'
  | 'driver-version'
  | 'gpu-unsupported'
  | 'runtime-version'
  | 'agent-busy'
  | 'gpu-debugging-restricted'
  | 'imprecise-memory-fault'
  | 'code-object-version'
  | 'ptrace-denied'
  | 'cuda-backend-missing'
  | 'library-symbols-missing'
  | 'debuginfo-missing'
  | 'debuginfo-mismatch'
  | 'binary-mismatch'
  | 'no-debug-symbols'
  | 'pid-namespace'
  | 'cuda-backend-crashed'
  | 'checkpoint-no-room';

/** A line of the log with a known meaning. */
export interface LogMessage {
  kind: MessageKind;
  line: number;
  text: string;
  /** What it is about, such as a library, a package or a breakpoint's place. */
  subject: string | null;
}
