// runki ends every member's name in the run's tag: MMDD_HHMM, unless the user chose another.

const USUAL_TAG = /\.(\d{4}_\d{4})(?: \(\d+\))?(?:\.(?:txt|gz|xz|zst|bz2))*$/;
const TRACE_NAME = /^ki\.bin(?:\.\d{1,5}(?=\.|$))?(?:\.(.+))?$/;

/** What runki saves beside the trace. None of it is another capture, however much a line may look like one. */
const RUNKI_TEXTS = new Set(
  `audit block_params bonds cgconfig.conf cgget-g cgrules.conf clocksource cmdline comment cpuinfo cpupower cstates
  devices df dmesg dmidecode dmsetup_ls docker_info docker_inspect docker_ps docker_version dskdevs ethtool fstab
  getconf-a grub.conf hostname ifconfig interrupts ip_addr ipcs-m irqlist jstack kallsyms ki.err ll_R_dev_all lscpu
  lsmod lsof lspci lspci-v maps mem_info messages misc modinfo modprobe.conf modprobe.d mount-v mpsched mpsched-S
  multipath-l multipath.conf netstat-neopa netstat-s numa_info numa_maps numa_meminfo objfiles perf_assem.txt
  perf_func.txt pods proc_cgroup ps-aux ps-eLf ps-eo pstree release route-n rpm_list sar scavuln sestatus ss-naep
  stacks sysctl-a sysctl.conf sysfs.node syslog uname-a uptime`.split(/\s+/),
);

export function isRunkiText(name: string): boolean {
  return USUAL_TAG.test(name) && RUNKI_TEXTS.has(name.replace(USUAL_TAG, ''));
}

export function isTraceName(name: string): boolean {
  return TRACE_NAME.test(name);
}

/** The tag in a file's name, or null. `chosenTags` are those that traces in the same upload have. */
export function tagOf(name: string, chosenTags: Iterable<string> = []): string | null {
  const plain = name.replace(/\.(gz|xz|zst|bz2)$/, '');
  const tag = USUAL_TAG.exec(name)?.[1] ?? TRACE_NAME.exec(plain)?.[1];
  return tag ?? [...chosenTags].find((chosen) => plain.endsWith(`.${chosen}`)) ?? null;
}

export function withoutTag(name: string, tag: string | null): string {
  const at = tag === null ? -1 : name.lastIndexOf(`.${tag}`);
  return at > 0 ? name.slice(0, at) : name;
}

export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/') + 1);
}
