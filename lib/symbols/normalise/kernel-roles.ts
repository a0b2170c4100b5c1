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

const PATTERNS: [role: number, names: RegExp][] = [
  [Role.TIMER, anyOf('hardclock_timer', 'call_timer_fn', '__run_timers', 'run_timer_softirq')],
  [Role.INTERRUPT_ENTRY, anyOf(...INTERRUPT_ENTRIES)],
  [
    Role.INTERRUPTS_CALLER,
    anyOf(
      ...INTERRUPT_ENTRIES,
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
      '_*(?:fred_)?sysvec_\\w+',
      '_*common_interrupt',
      '(?:smp_)?(?:apic_timer|reschedule|call_function|call_function_single|irq_work)_interrupt',
      'do_IRQ',
      'handle_irq_event(?:_percpu)?',
      'asm_exc_nmi',
      'do_nmi',
      '(?:xen_)?hypervisor_callback',
      'xen_evtchn_do_upcall',
      'gic_handle_irq',
      '_*handle_domain_irq',
      'el[01]_interrupt',
      '_*do_softirq(?:_own_stack)?',
      'handle_softirqs',
      '__softirqentry_text_start',
      '_*irq_exit(?:_rcu)?',
    ),
  ],
  [
    Role.THREAD_WORK,
    anyOf('_*schedule', 'preempt_schedule_irq', 'exit_to_user_?mode_loop', 'do_notify_resume', 'arch_do_signal\\w*'),
  ],
];

export function rolesOf(name: string): number {
  return PATTERNS.reduce((roles, [role, names]) => (names.test(name) ? roles | role : roles), 0);
}
