/** What a kernel function's presence says about a stack, as bits. */
export const Role = {
  /** Part of the timer from which LinuxKI takes its samples. */
  TIMER: 1,
  /** Where an interrupt enters the kernel. */
  INTERRUPT_ENTRY: 2,
  /** Entered by an interrupt or a fault: the frame above it is the interrupted instruction, not a return address. */
  INTERRUPTS_CALLER: 4,
  /** Hard or soft interrupt handling. */
  INTERRUPT_WORK: 8,
  /** The interrupted thread's own work on the way back out, such as being preempted or taking a signal. */
  THREAD_WORK: 16,
  /** On the way from an interrupt's entry, or from ksoftirqd's loop, to the timers. */
  TIMER_PATH: 32,
  /** Runs soft interrupts that were put off, so a timer under it has interrupted nothing. */
  RUNS_PUT_OFF_WORK: 64,
  /** The root of a kernel thread's stack, which runs once and for an instant. */
  THREAD_START: 128,
  /** Where ticks often land, and never a caller. */
  CALLS_NOTHING: 256,
  /** The idle task's callers of the function in which it waits. */
  IDLE_LOOP: 512,
} as const;

const anyOf = (...names: string[]): RegExp => new RegExp(`^(?:${names.join('|')})(?:\\.|$)`);

const INTERRUPT_ENTRIES = [
  'asm_sysvec_\\w+',
  'asm_common_interrupt',
  'apic_timer_interrupt',
  'ret_from_intr',
  'el1h_64_irq',
  'el1_irq',
  'el0t_(?:64|32)_irq',
  'el0_irq(?:_naked)?',
  '__irq_(?:svc|usr)',
];

/** With FRED, system calls and faults come in by the same entries, so these do not show interrupt work. */
const FRED_ENTRIES = 'asm_fred_entrypoint_\\w+';

/** What lies between an interrupt's entry and its soft interrupts. */
const INTERRUPT_HANDLERS = [
  '_*(?:fred_)?sysvec_\\w+',
  '_*common_interrupt',
  'fred_extint',
  '(?:smp_)?(?:reschedule|call_function|call_function_single|irq_work)_interrupt',
  'smp_apic_timer_interrupt',
  'do_IRQ',
  'gic_handle_irq',
  '_*handle_domain_irq',
  'el[01]_interrupt',
  '_*do_softirq(?:_own_stack)?',
  'handle_softirqs',
  '__softirqentry_text_start',
  '_*irq_exit(?:_rcu)?',
];

const PATTERNS: [role: number, names: RegExp][] = [
  [
    Role.TIMER,
    anyOf('hardclock_timer', 'call_timer_fn', 'expire_timers', '__run_timers', '_*run_timer_(?:base|softirq)'),
  ],
  [
    Role.TIMER_PATH,
    anyOf(
      ...INTERRUPT_HANDLERS,
      'invoke_softirq',
      'call_softirq',
      'call_on_irq_stack',
      'asm_call_(?:irq_|sysvec_)?on_stack',
      'fred_entry_from_\\w+',
      '_*el[01]_irq_handler\\w*',
      'el[01][th]_(?:64|32)_irq_handler',
      'run_ksoftirqd',
      'smpboot_thread_fn',
    ),
  ],
  [Role.RUNS_PUT_OFF_WORK, anyOf('run_ksoftirqd', 'smpboot_thread_fn', '_*local_bh_enable(?:_ip)?', 'netif_rx_ni')],
  [Role.THREAD_START, anyOf('ret_from_fork\\w*', 'ret_from_kernel_thread', 'kthread', 'child_rip')],
  [
    Role.CALLS_NOTHING,
    anyOf(
      '(?:pv_)?native_safe_halt',
      '_raw_spin_unlock_irq(?:restore)?',
      'clear_page(?:_erms|_rep|_orig|_c_e)?',
      'copy_user_(?:enhanced_fast_string|generic_\\w+)',
      'rep_movs_alternative',
    ),
  ],
  [Role.IDLE_LOOP, anyOf('do_idle', 'cpuidle_idle_call', 'call_cpuidle', 'cpuidle_enter')],
  [Role.INTERRUPT_ENTRY, anyOf(...INTERRUPT_ENTRIES, FRED_ENTRIES)],
  [
    Role.INTERRUPTS_CALLER,
    anyOf(
      ...INTERRUPT_ENTRIES,
      FRED_ENTRIES,
      'asm_exc_(?!int3|overflow)\\w+',
      'asm_spurious_interrupt',
      '(?:async_)?page_fault',
      '(?:reschedule|call_function|call_function_single)_interrupt',
      'retint_\\w+',
      'el[01][th]_(?:64|32)_sync',
      'el[01]_(?:da|ia)',
      '__[dp]abt_(?:svc|usr)',
    ),
  ],
  [
    Role.INTERRUPT_WORK,
    anyOf(
      ...INTERRUPT_ENTRIES,
      ...INTERRUPT_HANDLERS,
      'handle_irq_event(?:_percpu)?',
      '(?:asm_|fred_)?exc_nmi',
      'do_nmi',
      '(?:xen_)?hypervisor_callback',
      'xen_evtchn_do_upcall',
    ),
  ],
  [
    Role.THREAD_WORK,
    anyOf(
      '_*schedule',
      'preempt_schedule_irq',
      '(?:irqentry_|arm64_)?exit_to_user_?mode\\w*',
      'prepare_exit_to_usermode',
      'do_notify_resume',
      'resume_user_mode_work',
      'task_work_run',
      '__rseq_handle_notify_resume',
      '(?:__)?mem_cgroup_handle_over_high',
      '(?:arch_)?do_signal\\w*',
    ),
  ],
];

export function rolesOf(name: string): number {
  return PATTERNS.reduce((roles, [role, names]) => (names.test(name) ? roles | role : roles), 0);
}
