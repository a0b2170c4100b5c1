import { baseName, formatList } from '@/lib/base/format';
import type { Mapping, Process, Profile } from '@/lib/profile/profile';
import type { Reason, Remedy } from '@/lib/profile/reasons';
import type { CodeObject, Repairs } from '@/lib/profile/report';
import { COPY_VDSO } from './gather-functions';
import { shellWord } from './shell';

interface Situation {
  profile: Profile;
  object: CodeObject | undefined;
  /** One that the object is in. */
  process: Process | undefined;
  repairs: Repairs | undefined;
}

const READ_KALLSYMS = 'sudo cat /proc/kallsyms > kallsyms';
const READ_MODULES = 'sudo cat /proc/modules > modules';
const READ_MAPS = `sudo sh -c 'for maps in /proc/[0-9]*/maps; do echo "$maps"; cat "$maps"; done' > maps`;
const RECORD_WITH_PERF = 'sudo perf record -a -g -- sleep 20';
export const LOWER_THE_SKIP =
  'Lower HARDCLOCK_STACK_SKIP for this distribution in the Makefile of LinuxKI’s module, rebuild it and trace again: rebuilding alone gives the same module. Too low a value does no harm, as the timer’s frames are dropped here.';
export const PUT_OFF_TICKS =
  'The kernel put off LinuxKI’s timer, mostly to ksoftirqd, so the code that was interrupted was not recorded. Such ticks say nothing of ksoftirqd’s own load.';
const FETCH_BY_BUILD_ID =
  'debuginfod can also fetch symbols by build id: name servers in TICKSCOPE_DEBUGINFOD_URLS, or pass --debuginfod for those in DEBUGINFOD_URLS.';

/** How each runtime is made to write a perf map, by the name of its process. */
const JIT_RUNTIMES: [process: RegExp, advice: string, command?: (pid: number) => string][] = [
  [
    /^(java|jvm)/,
    'Java 17 and later write one on request, and need -XX:+PreserveFramePointer for whole stacks.',
    (pid) => `jcmd ${pid} Compiler.perfmap`,
  ],
  [/^(node|deno|electron)/, 'Node writes one when it is started with --perf-basic-prof.'],
  [/^dotnet/, '.NET writes one when it is started with DOTNET_PerfMapEnabled=1.'],
  [/^python/, 'Python 3.12 and later write one when started with -X perf.'],
  [/^beam/, 'Erlang writes one when it is started with +JPperf map.'],
  [/^(ruby|puma)/, 'Ruby writes one when it is started with --yjit-perf.'],
  [/^php/, 'PHP writes one with opcache.jit_debug=0x10.'],
];
const ANY_RUNTIME =
  'Runtimes write one on request: node --perf-basic-prof, jcmd PID Compiler.perfmap, DOTNET_PerfMapEnabled=1, python -X perf.';

/** Debian's debug packages that do not follow the PACKAGE-dbgsym rule, or that anyone can name. */
const DEBIAN_DEBUG_PACKAGES: [library: RegExp, name: string][] = [
  [/^(ld-linux.*|ld-2\..*|lib(c|m|dl|rt|pthread|resolv|nss_files)([.-].*)?\.so.*)$/s, 'libc6-dbg'],
  [/^libstdc\+\+\.so/, 'libstdc++6-dbgsym'],
];

function familyOf({ host }: Profile): 'debian' | 'redhat' | 'suse' | 'alpine' | undefined {
  const id = host.distribution?.id.toLowerCase() ?? '';
  if (/debian|ubuntu|mint|pop|raspbian|kali/.test(id)) return 'debian';
  if (/rhel|redhat|centos|fedora|rocky|alma|amzn|^ol$/.test(id)) return 'redhat';
  if (/sles|suse/.test(id)) return 'suse';
  if (id === 'alpine') return 'alpine';
  const release = id === '' ? (host.kernelRelease ?? '') : '';
  if (/\.(el|fc|amzn)\d/.test(release)) return 'redhat';
  return /-(generic|amd64|arm64)$/.test(release) ? 'debian' : undefined;
}

/** dnf came with RHEL 8 and Amazon Linux 2023. */
function hasOnlyYum({ host: { distribution, kernelRelease = '' } }: Profile): boolean {
  const version = parseInt(distribution?.version ?? '');
  if (Number.isNaN(version)) return /\.(el[5-7]|amzn[12])(?!\d)/.test(kernelRelease);
  return version < 8 || (distribution?.id === 'amzn' && version < 2022);
}

/** The distribution's debug package for a file that looks like one of its own. */
function debugPackage({ profile, object, process }: Situation): { name: string; commands: string[] } | undefined {
  const path = object?.path ?? '';
  // A container has its own distribution.
  if (!/^\/(usr\/(?!local\/)|s?bin\/|lib(32|64)?\/)/.test(path) || process?.container) return undefined;
  const word = shellWord(path);
  switch (familyOf(profile)) {
    case 'debian': {
      const known = DEBIAN_DEBUG_PACKAGES.find(([library]) => library.test(baseName(path)))?.[1];
      if (known === 'libc6-dbg') {
        return {
          name: known,
          commands: [`apt-get download libc6-dbg="$(dpkg-query -W -f '\${Version}\\n' libc6 | head -n 1)"`],
        };
      }
      // Since the merge of /usr, dpkg may know the file by its old path.
      const owner = `"$(dpkg -S ${shellWord(`*${path.replace(/^\/usr/, '')}`)} | head -n 1 | cut -d: -f1)"-dbgsym`;
      const archive = profile.host.distribution?.id === 'ubuntu' ? 'ddebs.ubuntu.com' : 'the debian-debug archive';
      return {
        name: `${known ?? 'its -dbgsym package'} (from ${archive})`,
        commands: [`apt-get download ${known ?? owner}`],
      };
    }
    case 'redhat':
      if (hasOnlyYum(profile)) {
        const install = ['sudo yum install yum-utils', `sudo debuginfo-install "$(rpm -qf ${word})"`];
        const copy = `cp ${shellWord(`/usr/lib/debug${path}.debug`)} .`;
        return { name: 'the debug file from its -debuginfo package', commands: [...install, copy] };
      }
      return { name: 'its -debuginfo package', commands: [`dnf download --debuginfo "$(rpm -qf ${word})"`] };
    case 'suse': {
      const owner = `"$(rpm -qf --qf '%{NAME}-debuginfo=%{VERSION}-%{RELEASE}' ${word})"`;
      return {
        name: 'its -debuginfo package',
        commands: [`sudo zypper --plus-content debug --pkg-cache-dir . download ${owner}`],
      };
    }
    case 'alpine':
      return { name: 'its -dbg package', commands: [`apk info --who-owns ${word}`] };
    default:
      return undefined;
  }
}

function copyCommands({ object, process }: Situation): string[] {
  const path = object?.path ?? '';
  if (!path.startsWith('/')) return [];
  // The host's file at that path is another.
  if (object?.isForeign && !process?.container) return [];
  const from = process?.container && process.pid !== null ? `/proc/${process.pid}/root${path}` : path;
  return [`${from === path ? '' : 'sudo '}cp ${shellWord(from)} .`];
}

function fullerSymbols(situation: Situation, problem: string): Remedy {
  const fromPackage = debugPackage(situation);
  const path = `${situation.object?.path ?? 'the file'}${situation.object?.isForeign ? ' of the process’s own container' : ''}`;
  const orFetch = ` ${FETCH_BY_BUILD_ID}${situation.object?.buildId || situation.object?.inode === undefined ? '' : ' The gathering script supplies the id.'}`;
  if (fromPackage) {
    const summary = `${problem} Attach ${path} together with ${fromPackage.name}.${orFetch}`;
    return { summary, commands: [...copyCommands(situation), ...fromPackage.commands] };
  }
  return {
    summary: `${problem} Attach the unstripped ${path}, or its debug file, from the build that ran.${orFetch}`,
    commands: copyCommands(situation),
  };
}

const codeMappings = new WeakMap<Profile, Map<string, Mapping>>();

/** Where each process first had the code of each deleted file, by `PROCESS PATH`. */
function codeMappingsOf(profile: Profile): Map<string, Mapping> {
  if (codeMappings.has(profile)) return codeMappings.get(profile)!;
  const found = new Map<string, Mapping>();
  for (const { process, mappings } of profile.addressSpaces) {
    for (const mapping of mappings?.filter(({ executable, deleted }) => executable && deleted) ?? []) {
      const key = `${process} ${mapping.path}`;
      if (!found.has(key)) found.set(key, mapping);
    }
  }
  codeMappings.set(profile, found);
  return found;
}

/** Finds the deleted file among the mappings that a process still holds open. */
function recoverCommands({ profile, object, process }: Situation): string[] {
  if (!object?.path || process?.pid == null) return [];
  const mapping = codeMappingsOf(profile).get(`${object.processes[0]} ${object.path}`);
  // A library can have any name, as Node's addons show. The range is right for a program too.
  const isProgram = !mapping || baseName(object.path) === process.name;
  const link = isProgram ? 'exe' : `map_files/${mapping.start.toString(16)}-${mapping.end.toString(16)}`;
  return [`sudo cat /proc/${process.pid}/${link} > ${shellWord(`./${baseName(object.path)}`)}`];
}

function missingLeafRemedy({ profile, repairs }: Situation): Remedy {
  const withPerf = (summary: string): Remedy => ({ summary, commands: [RECORD_WITH_PERF] });
  if (profile.collector !== 'linuxki') {
    return withPerf(
      'These samples were recorded without a frame on their own side. Record again as root, with call chains.',
    );
  }
  if (repairs?.cutLeaves) {
    return {
      summary: `The collector dropped too many frames, and these stacks lost all of theirs. ${LOWER_THE_SKIP}`,
      // module_prep builds nothing while it finds a module that loads.
      commands: [
        'sudoedit /opt/linuxki/src/liki/Makefile',
        'sudo rm -f /opt/linuxki/modules/likit.ko.*',
        'sudo /opt/linuxki/module_prep',
      ],
    };
  }
  const causes = [
    repairs?.putOffTicks ? PUT_OFF_TICKS : '',
    !repairs?.putOffTicks || repairs.lostLeaves > 0
      ? 'Where LinuxKI cannot unwind the kernel, or the CPU is idle, it logs no kernel frames.'
      : '',
  ];
  return withPerf(`${causes.join(' ').trim()} perf samples in the interrupt itself, and records the code that ran.`);
}

const REMEDIES: Record<Reason, (situation: Situation) => Remedy> = {
  'no-stack': missingLeafRemedy,
  'no-kallsyms': () => ({
    summary: 'No kernel symbols came with the trace. Attach /proc/kallsyms, read as root before the host reboots.',
    commands: [READ_KALLSYMS, READ_MODULES],
  }),
  'kallsyms-hidden': () => ({
    summary:
      'kptr_restrict made every address in kallsyms zero. Read it again as root before the host reboots, and attach it. Where kernel.kptr_restrict is 2, even root needs it lowered to 1.',
    commands: ['sudo sysctl kernel.kptr_restrict=1', READ_KALLSYMS, READ_MODULES],
  }),
  'not-in-kallsyms': ({ profile }) => {
    const names = formatList(profile.kernel.modules.filter(({ lacksSymbols }) => lacksSymbols).map(({ name }) => name));
    const cause = names
      ? `kallsyms has no symbols for ${names}, probably loaded after it was read.`
      : 'No symbol in kallsyms covers these addresses: a module or BPF program may have been loaded after it was read.';
    return {
      summary: `${cause} Attach a newer /proc/kallsyms from the same boot.`,
      commands: [READ_KALLSYMS, READ_MODULES],
    };
  },
  'no-maps': ({ profile }) => {
    if (profile.debugger) {
      const summary =
        'The log does not say where files were loaded. Run `info proc mappings` in gdb, and upload the log with that output.';
      return { summary, commands: ['info proc mappings'] };
    }
    const again = profile.collector === 'linuxki' ? 'Trace again without runki’s -p' : 'Upload the raw recording';
    return {
      summary: `No process maps came with the trace. ${again}, or attach the maps while the processes still run.`,
      commands: [READ_MAPS],
    };
  },
  'process-exited': ({ profile }) => ({
    summary:
      profile.collector === 'linuxki'
        ? 'These processes were gone when the maps were read, after the trace. Keep them alive to the end of the capture, or record with perf, which logs mappings as they are made.'
        : 'The recording has no mappings for these processes. Record again as root, so that perf can read the maps of processes that are already running.',
    commands: [RECORD_WITH_PERF],
  }),
  unmapped: () => ({
    summary:
      'These addresses are in no executable mapping. As callers they usually come from walking code that has no frame pointers: build it with -fno-omit-frame-pointer.',
    commands: [],
  }),
  vdso: () => ({
    summary:
      'This code is in the vDSO, which the kernel maps into every process. Attach the traced kernel’s image of it as vdso.so.',
    commands: [`${COPY_VDSO} > vdso.so`],
  }),
  jit: ({ process }) => {
    const pid = process?.pid ?? null;
    const [, advice = ANY_RUNTIME, command] = JIT_RUNTIMES.find(([name]) => name.test(process?.name ?? '')) ?? [];
    const summary = `This code was generated at run time. Attach the process’s perf-${pid ?? 'PID'}.map. ${advice}`;
    if (pid === null) return { summary, commands: [] };
    const inside = `/proc/${pid}/root/tmp/perf-"$(awk '/^NSpid/ { print $NF }' /proc/${pid}/status)".map`;
    const copy = `sudo cat ${process?.container ? inside : `/tmp/perf-${pid}.map`} > perf-${pid}.map`;
    return { summary, commands: [...(command ? [command(pid)] : []), copy] };
  },
  'symbols-mismatch': (situation) => {
    const { path, buildId, deleted } = situation.object ?? {};
    const wanted = buildId ? `the build with id ${buildId}` : 'the build that ran';
    const commands = deleted ? recoverCommands(situation) : copyCommands(situation);
    return {
      summary: `The file supplied for ${path ?? 'this object'} is from another build. Attach ${wanted}, or its debug file.`,
      commands,
    };
  },
  'deleted-file': (situation) => ({
    summary: `${situation.object?.path ?? 'The file'} was deleted or replaced while it ran. Attach the binary that was running: while the process lives, it can be copied out of /proc.`,
    commands: recoverCommands(situation),
  }),
  'no-symbols': (situation) => fullerSymbols(situation, 'No symbol table came for this file.'),
  'symbol-gap': (situation) => {
    const used = situation.object?.candidates.filter(({ status }) => status === 'used') ?? [];
    if (used.length === 0 || !used.every(({ file }) => /objdump[^/]*\/[^/]*$/.test(file))) {
      return fullerSymbols(situation, 'No symbol in the table covers these addresses.');
    }
    const summary = `No symbol covers these addresses. They are often PLT stubs, which the archive’s skeleton cannot name: attach ${situation.object!.path} itself.`;
    return { summary, commands: copyCommands(situation) };
  },
  'unresolved-upstream': ({ object }) => ({
    summary:
      object?.kind === 'file'
        ? `The tool that wrote this input had no name for the frame, and gave no address. Install the debug symbols of ${object.path} where it runs and record again, or upload the raw recording.`
        : 'The tool that wrote this input had no name for the frame, and does not say why. Upload the raw recording instead.',
    commands: [],
  }),
};

/** What to do about an UNKNOWN, for this host's distribution and paths. */
export function remedyFor(reason: Reason, object: CodeObject | undefined, profile: Profile, repairs?: Repairs): Remedy {
  const process = object && profile.processes[object.processes[0]];
  return REMEDIES[reason]({ profile, object, process, repairs });
}
