/** Why a name is unverified, and what would settle it. */
export const DOUBTS = {
  'likely-file': 'The file fits by its name and layout, and nothing proves it to be the build that ran.',
  'upstream-doubt': 'The tool that gave the name could not prove it.',
  'guessed-maps': 'The maps do not say which process they are of.',
  'trace-gap':
    'The process may have changed its code by system calls that the input lacks. A whole, unfiltered runki archive has them.',
  'path-only':
    'The trace gives only the path that the process used, and another file may have been there at the time. The gathering script can show that it has not changed.',
  'earlier-program': 'The process id passed to another program, and the JIT map may be that one’s.',
  'reused-jit-space':
    'Several generated functions had this address in turn, and the last is only a guess. A jitdump settles it: have the runtime write one, as with node --perf-prof, and record with the collector or perf record -k mono.',
  'cut-jitdump':
    'The jitdump ends before these samples, so another function may have had this address by then. Attach it again once the process has exited.',
  'likely-injected-file':
    'The file may be of another generated function. Attach the jitted-*.so that perf inject wrote for this recording, under their own names.',
  stretched: 'Another tool took the nearest symbol, and the address lies far past its start.',
  'cut-leaf':
    'The collector dropped too many frames, so this is a caller of the function that ran. Lower HARDCLOCK_STACK_SKIP in its module’s Makefile, rebuild it and trace again.',
  'link-register':
    'On POWER, LinuxKI logs where user code will return to, so the function that ran may be one that this called. Record with perf.',
  'stale-slot':
    'On POWER, this caller is read from a place on the stack that can still hold an earlier call. In a perf.data, attaching the binary settles it for user code.',
} as const;

export type Doubt = keyof typeof DOUBTS;
