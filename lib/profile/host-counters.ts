/** What the host itself counted around the trace. A part is absent where the capture does not give it. */
export interface HostCounters {
  /** For each traced CPU: how long the hypervisor kept it from running. */
  steal?: CpuSteal[];
  tcp?: TcpCounters;
  /** After the trace. */
  nodeMemory?: NodeMemory[];
  /** Processor packages, as the kernel sees them. */
  sockets?: number;
  /** The kernel was booted with `numa=off`. */
  isNumaOff?: boolean;
}

export interface CpuSteal {
  cpu: number;
  stolenNs: number;
}

/** The growth of the kernel's counters from just before the trace to just after it. */
export interface TcpCounters {
  /** Segments, without those that were sent again. */
  sent: number;
  retransmitted: number;
  /**
   * The capture has only the extended counters. `sent` then counts segments with data, and `retransmitted` lacks some
   * kinds of retransmit.
   */
  isPartial: boolean;
  timeouts: number;
  /** Connections that found the queue of a listening socket full. */
  listenOverflows: number;
}

export interface NodeMemory {
  node: number;
  totalBytes: number;
  freeBytes: number;
  /** The page cache and the slabs that the kernel can give up. */
  reclaimableBytes: number;
}
