// For stacks that do not mark kernel code: the names by which it is known.

/** Where system calls, faults, interrupts, kernel threads and idle CPUs start, on x86, Arm and POWER. */
const KERNEL_ENTRY = new RegExp(
  `^(?:${[
    'entry_(?:SYSCALL|SYSENTER|INT80)_\\w+',
    'do_(?:fast_|int80_)?syscall_(?:32|64)|x64_sys_call|__(?:x64|ia32|arm64)_sys_\\w+',
    'system_call(?:_fastpath|_common|_exception|_vectored_common)?|tracesys|int_signal|retint_\\w+',
    'asm_(?:exc|sysvec|fred)_\\w+|(?:asm_)?common_interrupt|(?:async_)?page_fault|(?:apic_timer|reschedule)_interrupt',
    'ret_from_(?:fork(?:_asm|_nospec_begin)?|intr|kernel_thread)|(?:syscall|irqentry)_exit_to_user_mode',
    'el[01][th]?_(?:(?:32|64)_)?(?:sync|svc|irq|da|ia)\\w*',
    'secondary_startup_64\\w*|common_startup_64|start_secondary|cpu_startup_entry|start_cpu|x86_64_start_kernel',
    '__(?:primary|secondary)_switched|secondary_start_kernel',
  ].join('|')})$`,
);

/** Every thread that is off the CPU has left it through these. */
const SCHEDULER =
  /^(?:finish_task_switch|__schedule|schedule|__switch_to|\w{0,40}trace\w{0,40}_sched_switch)(?:\.\w+)*$/;
/** A probe's own frames come before the function that it sits in. */
const MOST_PROBE_FRAMES = 6;

export function isKernelEntry(name: string): boolean {
  return KERNEL_ENTRY.test(name) || (name !== 'schedule' && SCHEDULER.test(name));
}

/** Whether a stack is that of a thread as it leaves the CPU, or comes back. `names` are leaf first. */
export function endsInScheduler(names: string[]): boolean {
  const top = names.slice(0, MOST_PROBE_FRAMES);
  // Programs have functions called `schedule` too.
  return top.some((name) => SCHEDULER.test(name)) && names.some(isKernelEntry);
}
