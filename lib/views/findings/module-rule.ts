import { formatList } from '@/lib/base/format';
import { NONE } from '@/lib/profile/profile';
import { functionOfLabel } from '@/lib/query/call-tree';
import { ROOT } from '@/lib/query/tree-builder';
import { add, inKernel, type Trace, type Verdict } from './trace';

export const COLLECTOR_MODULE = /^likit?$/;

/** Security agents' modules, by their makers' prefixes. */
const AGENTS =
  /^(falcon_|cbsensor|event_collector|twnotify|symev|symap|sisevt|sisips|gsch$|dsa_filter|tmhook|bmhook|redirfs|mfe_|fileaccess_mod|talpa_|eset_|ertp$|kav4fs|klflt|seos$|ktap|traps$|cyprotect|ampfsm|ampnetworkflow|secfs2?$|sysdig|falco$|scap$)/i;

/** Families of modules that come with Linux and are often hot. LinuxKI records no taint marks to tell them by. */
const IN_TREE = new RegExp(
  `^(${`ext[234] jbd2? mbcache xfs btrfs f2fs fuse overlay squashfs erofs v?fat exfat ntfs3 isofs udf gfs2 ocfs2 dlm 9p\\w* netfs
  fscache cachefiles nfs\\w* lockd sunrpc \\w*rpcgss rpc\\w+ cifs (lib)?ceph rbd autofs4? dm md raid\\d+ async bcache loop nbd
  zram zsmalloc brd null_blk bfq (s[dr]|scsi)_\\w+ sg st lib(ata|ahci|sas|fc|iscsi|crc32c|phy|nvdimm) ahci ata nvmet? iscsi target
  mpt\\w+ megaraid hpsa smartpqi aacraid lpfc qla\\w+ qed\\w? fnic enic virtio\\w* vhost vring vsock vmw\\w* vmxnet3 hv xen kvm vfio
  irqbypass tun tap veth macvlan ipvlan dummy ifb bridge br stp llc 8021q bonding team vxlan geneve (ip6?_)?gre ipip openvswitch
  wireguard tls sctp tipc af tcp udp inet ipv6 ip6? ip6?t\\w* ebt\\w* nft? nfnetlink xt x_tables xfrm\\d? esp\\d sch cls act net
  failover e1000e? igb(vf)? igc ixgbe(vf)? i40e iavf ice idpf mlx\\w+ bnx\\w+ tg3 be2net cxgb\\w+ sfc r8169 ena gve mana efa
  ib rdma iw irdma hfi1 (mac|cfg)80211 iwl\\w+ ath\\w+ drm ttm i915 xe amdgpu radeon nouveau mgag200 ast bochs snd usb\\w*
  [euox]hci hid evdev aesni aes crc\\w+ ghash sha\\d+ crypt\\w+ chacha\\w* poly\\w+ gf128mul xor zstd lz4 lzo intel amd acpi
  cpuidle cpufreq processor ipmi i2c edac binfmt bpf kprobes? ftrace __builtin__\\w+`
    .split(/\s+/)
    .join('|')})(_|$)`,
);

const isDispatcher = inKernel(
  /do_syscall_(64|x64)|x64_sys_call|system_call(_fastpath|_exception)?|tracesys|entry_SYSCALL_64_fastpath|invoke_syscall|el0_svc_(common|handler)/,
);
const isSyscall = inKernel(/(__(x64|ia32|arm64|s390x|se|do)_)?(sys|SyS)_\w+/);
const isInterruptEntry = inKernel(
  /asm_(sysvec_\w+|common_interrupt)|ret_from_intr|apic_timer_interrupt|el1h?_(64_)?irq/,
);

const LEAST_SHARE = 0.01;

export function thirdPartyModules(trace: Trace): Verdict {
  const taints = new Map(trace.report.profile.kernel.modules.map(({ name, taint }) => [name, taint]));
  const isOutOfTree = (module: string): boolean => /[OP]/.test(taints.get(module) ?? '');
  const { time, hooks } = timeInModules(trace);
  const proofOf = (module: string): string | null => {
    if (hooks.has(module)) return 'hooks system calls';
    if (AGENTS.test(module)) return 'has the name of a security agent';
    return isOutOfTree(module) ? 'taints the kernel as out-of-tree' : null;
  };
  const modules = [...time]
    .map(([name, value]) => ({ name, value, proof: proofOf(name) }))
    .filter(({ name, proof }) => proof || (taints.get(name) === undefined && !IN_TREE.test(name)))
    .filter(({ name, value }) => !COLLECTOR_MODULE.test(name) && value > 0)
    .sort((a, b) => b.value - a.value);
  const sum = (list: typeof modules): number => list.reduce((total, { value }) => total + value, 0);
  const proved = modules.filter(({ proof }) => proof);
  const isProved = trace.reaches(sum(proved), LEAST_SHARE);
  const shown = isProved ? proved : modules;
  if (!trace.reaches(sum(shown), LEAST_SHARE)) return null;

  const list = shown.map(
    ({ name, value, proof }) => `${name} (${trace.percent(value)}${proof ? `, which ${proof}` : ''})`,
  );
  const doubt = isProved ? '' : ' The trace does not say where a module came from: modinfo -F intree tells.';
  return {
    severity: isProved ? 'warning' : 'info',
    title: isProved ? 'Third-party kernel modules take time' : 'Kernel modules that may be third-party take time',
    evidence: `${trace.amount(sum(shown))} is in ${formatList(list, 4)}, or in what they call.${doubt}`,
    remedy:
      'Measure again with the module unloaded or this workload excluded from it, and take the stacks to its vendor.',
    link: { tab: 'objects', query: {} },
  };
}

/** A module is charged for what it calls, but not for the system call that its hook passes on, nor for interrupts. */
function timeInModules(trace: Trace): { time: Map<string, number>; hooks: Set<string> } {
  const { report } = trace;
  const { infos } = report.functions;
  const [time, hooks] = [new Map<string, number>(), new Set<string>()];
  const inModule = report.functions.mark(({ objectKind }) => objectKind === 'module');
  if (!inModule.includes(1)) return { time, hooks };
  const dispatches = report.functions.mark(isDispatcher);
  const ends = report.functions.mark((info) => isSyscall(info) || isInterruptEntry(info));
  const { weighed } = trace;
  const { label, parent, length } = weighed.tree;
  const owner = new Int32Array(length).fill(NONE);
  for (let node = ROOT + 1; node < length; node++) {
    const func = functionOfLabel(label[node]);
    owner[node] = inModule[func] ? func : ends[func] ? NONE : owner[parent[node]];
    if (owner[node] === NONE) continue;
    const module = infos[owner[node]].object!;
    add(time, module, weighed.self(node));
    if (inModule[func] && dispatches[functionOfLabel(label[parent[node]])]) hooks.add(module);
  }
  return { time, hooks };
}
