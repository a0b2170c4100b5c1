// What the name of a sampled event says, as perf, simpleperf, pprof and LinuxKI spell it.

const MODIFIERS = /:[ukhIGHpPSDWebRX]+$/;
/** `PMU/EVENT,TERMS/MODIFIERS`. Some versions of perf put the modifiers after the event: `cpu_core/cycles:ppp/`. */
const ON_A_PMU = /^(\w+)\/([^/,:]*)(:[a-zA-Z]+)?(,[^/]*)?\/:?([a-zA-Z]*)$/;
/** The counters of one kind of core: Intel's, Arm's and Apple's. */
const CORE_PMU = /^(cpu_(core|atom|lowpower)|armv\d_\w+|apple_\w+_pmu)$/;
const CPU_TIME =
  /^(cpu|hardclock|(cpu|task)-clock|((cpu|ref|bus)[-_])?cycles|cpu_clk_unhalted\.\w+|ls_not_halted_cyc)(_(event|sample))?$/i;

/** Without its PMU, terms and modifiers: `cycles` for `cpu_core/cycles/u`, `cycles/period=1000/` and `cycles:ppp`. */
export function bareEventName(name: string): string {
  const [, before, inside] = /^([\w.-]+)\/([^/,:]*)/.exec(name) ?? [];
  if (before === undefined) return name.replace(MODIFIERS, '');
  return inside === '' || inside.includes('=') ? before : inside;
}

/** Whether its samples fall evenly over the time that CPUs run. */
export function measuresCpuTime(name: string): boolean {
  return CPU_TIME.test(bareEventName(name));
}

/** Such as `sched:sched_switch`. */
export function isTracepointName(name: string): boolean {
  return /^[\w-]+:\w+$/.test(bareEventName(name));
}

/**
 * On a hybrid CPU, perf opens an event once for each kind of core. This gives the kind, and the name that all kinds
 * share: `cycles:P` for `cpu_atom/cycles/P`. Null for other events, and for raw codes, which each kind reads its own way.
 */
export function splitByCore(name: string): { core: string; event: string } | null {
  const [, core = '', event, inner = '', terms, outer] = ON_A_PMU.exec(name) ?? [];
  if (!CORE_PMU.test(core) || !/^[a-z][\w.-]*$/i.test(event) || /^r(0x)?[0-9a-f]+$/i.test(event)) return null;
  const modifiers = inner.slice(1) + outer;
  if (terms) return { core, event: `${event}/${terms.slice(1)}/${modifiers}` };
  return { core, event: modifiers ? `${event}:${modifiers}` : event };
}

/** The event of stacks that were taken as threads waited. */
export const OFF_CPU = 'off-cpu';

/** Whether it measures something that says nothing of how busy CPUs were: waiting, calls, or memory that is held. */
export function isApartFromCpu(name: string): boolean {
  return isTracepointName(name) || /^(off-cpu\b|offcpu-time$|waking$|calls of |outstanding memory$)/.test(name);
}
