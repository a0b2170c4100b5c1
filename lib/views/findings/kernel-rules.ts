import { formatList } from '@/lib/base/format';
import type { FunctionInfo } from '@/lib/query/function-index';
import { functionLink, inKernel, named, type Hits, type Rule, type Trace } from './trace';

/** A rule that fires when enough busy stacks run through some functions. */
interface HotPath {
  title: string;
  matches(info: FunctionInfo): boolean;
  /** Of busy time. */
  share: number;
  /** What the functions do: it follows the amount, as in "12% of busy time goes to …". */
  activity: string;
  detail?(trace: Trace, hits: Hits): string;
  remedy: string;
}

const CRITICAL_SHARE = 0.25;

function hotPath({ title, matches, share, activity, detail, remedy }: HotPath): Rule {
  return (trace) => {
    const hits = trace.through(matches);
    if (!trace.reaches(hits.value, share)) return null;
    const functions = formatList(hits.functions.map((each) => trace.describe(each)));
    return {
      severity: trace.shareOf(hits.value) >= CRITICAL_SHARE ? 'critical' : 'warning',
      title,
      evidence:
        `${trace.amount(hits.value)} goes to ${activity}, in ${functions}. ${detail?.(trace, hits) ?? ''}`.trim(),
      remedy,
      link: functionLink(hits.functions[0]),
    };
  };
}

function callers(trace: Trace, hits: Hits): string {
  return hits.callers.length > 0
    ? `It is called from ${formatList(hits.callers.map((each) => trace.describe(each)))}.`
    : '';
}

// Unlock functions are not here: a tick that was held off while interrupts were disabled lands in them, contended or not.
const isKernelSpin = inKernel(
  /_raw_(spin|read|write)_lock\w*|(native_|__pv_)?queued_(spin|read|write)_lock_slowpath|_spin_lock\w*|osq_lock|(mutex|rwsem)_(spin_on_owner|optimistic_spin)/,
);
const isUserSpin = named(/(__)?pthread_spin_lock|s_lock|perform_spin_delay/);

export const spinlockContention = hotPath({
  title: 'CPUs spin on a contended lock',
  matches: (info) => isKernelSpin(info) || isUserSpin(info),
  share: 0.05,
  activity: 'spinning for locks',
  detail: callers,
  remedy:
    'The caller tells which lock it is. Have fewer threads take that path at once, or split what they share ' +
    '(one file, socket, futex or address space). More CPUs make it worse.',
});

export const auditOverhead = hotPath({
  title: 'Auditing slows system calls',
  matches: inKernel(/(__)?audit_\w+|kauditd_\w+/),
  share: 0.02,
  activity: 'the kernel’s audit system',
  remedy:
    'Each system call is checked against every rule. List them with auditctl -l, remove or merge those for frequent ' +
    'calls, and put exclusions first.',
});

export const slowClocksource = hotPath({
  title: 'The clock source is slow to read',
  matches: inKernel(/read_hpet|acpi_pm_read\w*|pit_read|i8253_read/),
  share: 0.01,
  activity: 'reading the time from a device',
  detail({ report }) {
    const { clockSource } = report.profile.host;
    return clockSource ? `The clock source is ${clockSource}.` : '';
  },
  remedy:
    'Switch to tsc, or kvm-clock in a virtual machine, if /sys/devices/system/clocksource/clocksource0/' +
    'available_clocksource lists it. If not, dmesg says why the kernel gave it up; check the kernel’s command line too.',
});

export const numaBalancing = hotPath({
  title: 'Automatic NUMA balancing is costly',
  matches: inKernel(
    /task_numa_(work|fault|migrate|placement)|do_(huge_pmd_)?numa_page|change_prot_numa|migrate_misplaced_\w+/,
  ),
  share: 0.03,
  activity: 'scanning and moving pages between NUMA nodes',
  remedy: 'Bind the workload to its nodes (numactl or cpusets) and try sysctl kernel.numa_balancing=0.',
});

export const memoryCompaction = hotPath({
  title: 'Memory compaction is costly',
  matches: inKernel(
    /compact_zone(_order)?|try_to_compact_pages|__alloc_pages_direct_compact|kcompactd\w*|isolate_(migrate|free)pages\w*|compaction_alloc/,
  ),
  share: 0.03,
  activity: 'compacting memory',
  remedy:
    'Free memory is fragmented, most often for transparent huge pages. Set /sys/kernel/mm/transparent_hugepage/defrag ' +
    'to defer or never, or reserve huge pages at boot.',
});

export const memoryReclaim = hotPath({
  title: 'The kernel is short of memory and reclaims it',
  matches: inKernel(
    /(do_)?try_to_free_(mem_cgroup_)?pages|balance_pgdat|(__)?(node|zone)_reclaim|shrink_(node\w*|zone|lruvec|slab|(in)?active_list|(page|folio)_list)/,
  ),
  share: 0.03,
  activity: 'reclaiming memory',
  remedy:
    'Give the workload more memory or make it use less. If the host has memory free, check the cgroup’s limit ' +
    '(memory.max), each NUMA node’s free memory, and that vm.zone_reclaim_mode is 0.',
});

export const busyPolling = hotPath({
  title: 'Sockets poll the network card',
  matches: inKernel(/sk_busy_loop|(__)?napi_busy_loop/),
  share: 0.03,
  activity: 'busy polling for packets',
  remedy:
    'This trades CPU time for latency, and tuned’s network-latency profile turns it on. ' +
    'If the CPUs are needed for other work, set net.core.busy_read and net.core.busy_poll to 0.',
});

export const procReads = hotPath({
  title: 'Reading /proc is costly',
  matches: inKernel(
    /show_(stat|interrupts|mountinfo|vfsmnt|smap|smaps_rollup|numa_map)|kstat_irqs(_usr)?|mnt_list_next/,
  ),
  share: 0.03,
  activity: 'writing out statistics, mount tables or memory maps for /proc',
  remedy:
    'These files grow with the host’s CPUs, interrupts, mounts and memory. The function’s page shows who reads them, ' +
    'most often a monitoring agent, or each user’s systemd after a mount. Have it read less often.',
});

export const semaphoreOverhead = hotPath({
  title: 'System V semaphores are costly',
  matches: inKernel(/(__)?do_semtimedop|(sys|SYSC|SyS)_(semtimedop|semctl)|ksys_semctl|semctl_(main|setval)/),
  share: 0.1,
  activity: 'semaphore operations',
  remedy:
    'Many processes on one large set contend for its lock. ' +
    'Lower SEMMSL, the first value of kernel.sem, so that the application spreads them over more sets.',
});

export const hugePageFaults = hotPath({
  title: 'Faults on huge pages are costly',
  matches: inKernel(/hugetlb_fault|huge_pmd_share/),
  share: 0.05,
  activity: 'faulting in reserved huge pages',
  remedy:
    'Each new process faults in the shared memory that it touches, under locks that all of them share. ' +
    'Keep processes for longer, as a connection pool does, and touch the memory once at start.',
});

export const guestPageFaults = hotPath({
  title: 'Guests’ page faults are costly',
  matches: inKernel(/kvm_mmu_page_fault|kvm_handle_guest_abort/),
  share: 0.05,
  activity: 'page faults of KVM guests',
  remedy:
    'Back the guests’ memory with huge pages, and allocate it when they start. ' +
    'Check that this host does not swap, merge (KSM) or migrate their pages.',
});

export const frequencyScaling = hotPath({
  title: 'Changing the CPUs’ frequency is costly',
  matches: inKernel(/pcc_cpufreq_target|__cpufreq_driver_target|(od_)?dbs_(work_handler|timer)/),
  share: 0.02,
  activity: 'frequency scaling',
  remedy:
    'Choose the performance governor (cpupower frequency-set -g performance), ' +
    'or a driver that scales to many CPUs, such as intel_pstate or amd-pstate in place of pcc-cpufreq.',
});

export const diskEntropy = hotPath({
  title: 'Disks feed the random number pool at a cost',
  matches: inKernel(/add_disk_randomness/),
  share: 0.02,
  activity: 'mixing the times of disk requests into the entropy pool',
  remedy: 'All CPUs share that pool’s lock. For the busy disks, write 0 to /sys/block/DEVICE/queue/add_random.',
});

export const cpuMitigations = hotPath({
  title: 'Defences against speculation attacks are costly',
  matches: inKernel(
    /__x86_(indirect_(its_)?thunk_\w+|return_thunk)|(srso|retbleed|its)_\w{0,40}(thunk|ret)|clear_bhb_loop|(entry|write)_ibpb/,
  ),
  share: 0.05,
  activity: 'the kernel’s mitigations for CPU flaws',
  remedy:
    'They are paid on each system call and indirect branch, so make fewer calls first. Newer microcode or CPUs need ' +
    'less of them: see /sys/devices/system/cpu/vulnerabilities. Switching them off exposes the host to any code on it.',
});
