import { FILE_FUNCTIONS } from '@/lib/symbols/gather-functions';

/** As `bench/collector.ts` measures it; see docs/performance.md. */
const WAITS_OVERHEAD =
  'With -w, each system call takes about 2 µs longer and 220 bytes of disk, and each sleep 4 µs more.';

/** In a template literal, so the script's own text uses no `${…}` expansions. */
const SCRIPT = String.raw`#!/bin/sh
# Records this host with perf, and packs everything that Tickscope needs to name the samples into one archive.
usage='Usage: sh tickscope-collect.sh [-w] [-d SECONDS] [-F HZ] [-g fp|dwarf] [-e EVENT] [-p PID] [-o FILE] [COMMAND...]
  -w  also records what threads wait for: the scheduler, system calls, and on a whole host disks and interrupts.
      ${WAITS_OVERHEAD}'
seconds= waits= traced= rate=99 graph=fp event=cpu-clock target=-a pids= sides=
archive=tickscope-$(uname -n)-$(date +%m%d_%H%M%S).tgz
fail() { printf '%s\n' "$@" >&2; exit 1; }
while getopts wd:F:g:e:p:o:h option; do
  case $option in
    w) waits=yes ;; d) seconds=$OPTARG ;; F) rate=$OPTARG ;; g) graph=$OPTARG ;; e) event=$OPTARG ;;
    p) target=--pid=$OPTARG pids=$(echo "$OPTARG" | tr , ' ') ;; o) archive=$OPTARG ;;
    h) echo "$usage"; exit 0 ;; *) echo "$usage" >&2; exit 2 ;;
  esac
done
shift $((OPTIND - 1))
[ -n "$seconds" ] || if [ -n "$waits" ]; then seconds=5; else seconds=20; fi
if [ $# = 0 ]; then set -- sleep "$seconds"; elif [ "$target" = -a ]; then target=; fi

perf version >/dev/null 2>&1 || fail 'perf is not installed, or not for this kernel. Install it with one of:' \
  '  apt install linux-perf (Debian)    apt install linux-tools-$(uname -r) (Ubuntu)' \
  '  dnf install perf (or yum)          zypper install perf'
[ -w "$(dirname -- "$archive")" ] || fail "Cannot write $archive. Choose another place with -o."
scratch=$(mktemp -d) && out=$scratch/tickscope && mkdir "$out" || exit 1
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
${FILE_FUNCTIONS}
# Asking the package manager about every file would take longer than the recording.
package_of() { :; }
copied() { :; }

# A JVM writes its map on request. jcmd asks with SIGQUIT, which would end a process that does not handle it,
# and the JVM would write over a map that an agent is keeping.
ask_jvm() {
  grep -qs '/libjvm\.so' "/proc/$1/maps" && grep -qs '^SigCgt:.*[4-7c-f]$' "/proc/$1/status" || return 0
  ! ls -l "/proc/$1/fd" 2>/dev/null | grep -q '/perf-[0-9]*\.map$' || return 0
  timeout 20 jcmd "$1" Compiler.perfmap >/dev/null 2>&1 < /dev/null ||
    say "Java process $1 gave no map of its code. That takes Java 17, and its jcmd on PATH."
}

record() {
  # -F would thin out the tracepoints too, so with -w the rate goes inside the event: cycles/freq=99/u for cycles:u.
  if [ -z "$waits" ]; then set -- -e "$event" -F "$rate" -- "$@"
  else set -- -e "$(echo "$event" | sed -E "s|/:?([a-zA-Z]*)\$|,freq=$rate/\1|; t
    s|([^,:]+):?([^,]*)|\1/freq=$rate/\2|g")" $traced -- "$@"
  fi
  LC_ALL=C perf record -N $ids $clock --sample-cpu --call-graph "$graph" $sides $target -o "$out/perf.data" "$@"
}

# Only a switch gets a stack, and never a copied one, which is far larger.
trace() {
  grep -q "^ *$1 " "$scratch/tracepoints" && traced="$traced -e $1/call-graph=$2/ $3"
}
if [ -n "$waits" ]; then
  LC_ALL=C perf list tracepoint >"$scratch/tracepoints" 2>/dev/null </dev/null
  trace sched:sched_switch fp || fail 'perf sees no tracepoints here, which -w needs. Run this script with sudo.' \
    'In a container, /sys/kernel/tracing must be mounted too; it is simpler to record on the host.'
  trace sched:sched_waking no || trace sched:sched_wakeup no
  trace sched:sched_wakeup_new no
  # Each of perf's own writes would make two more records to write.
  for side in enter exit; do trace "raw_syscalls:sys_$side" no --exclude-perf; done
  # A request completes in whichever thread is running, so only a whole host shows both of its ends.
  if [ "$target" = -a ]; then
    for step in insert issue requeue complete; do trace "block:block_rq_$step" no; done
    for name in irq_handler_entry irq_handler_exit softirq_entry softirq_exit; do trace "irq:$name" no; done
  fi
  traced="$traced --switch-events"
  # A buffer for each CPU. Only root may lock this much memory.
  [ "$(id -u)" != 0 ] || if [ "$(getconf _NPROCESSORS_ONLN)" -le 32 ]; then traced="$traced -m 16M"; else traced="$traced -m 4M"; fi
  printf '%s\n' '${WAITS_OVERHEAD}' >&2
fi

# Tracepoints give only a descriptor's number, so this is taken as soon as the recording ends. It is in lsof's form.
list_open_files() {
  if command -v lsof >/dev/null; then
    timeout 20 lsof -b -w -n -P $([ "$target" = -a ] || echo "-p $(echo $pids | tr ' ' ,)") 2>/dev/null
    return
  fi
  for pid in $([ "$target" = -a ] && ls /proc | grep '^[0-9]' || echo $pids); do echo "/proc/$pid/fd"; done |
    xargs ls -ln /dev/null 2>/dev/null | awk '
      /^\/proc\/[0-9]+\/fd:$/ { split($0, parts, "/"); pid = parts[3] }
      /^l/ && match($0, / [0-9]+ -> /) {
        name = substr($0, RSTART + RLENGTH)
        type = name ~ /^socket:/ ? "sock" : name ~ /^pipe:/ ? "FIFO" : name ~ /^anon_inode:/ ? "a_inode" : "REG"
        sub(/^anon_inode:/, "", name)
        print "-", pid, "-", substr($0, RSTART + 1, RLENGTH - 5) "u", type, name
      }'
}

# With --buildid-mmap the kernel notes each file's build id as it is mapped. For processes that already run, perf reads
# the ids itself, and takes the host's file for a container's unless it is version 6.1 or later and root.
best_ids=--buildid-mmap
[ -z "$target" ] || { [ "$(id -u)" = 0 ] && perf version | awk '{ split($3, v, "."); exit v[1] * 100 + v[2] < 601 }'; } ||
  best_ids=
# Runtimes date their generated code by the monotonic clock.
choose_options() {
  for ids in $best_ids ''; do
    for clock in '-k mono' ''; do record true >"$scratch/problem" 2>&1 && return; done
  done
  return 1
}

if choose_options; then :
elif problem=$(cat "$scratch/problem") event=$event:u sides=--user-callchains && choose_options; then
  echo 'Only user code can be recorded. Use sudo to see the kernel too.' >&2
else
  case $problem in *aranoid* | *ermission* | *'not permitted'*) ;; *) fail 'perf cannot record:' "$problem" ;; esac
  fail "perf is not permitted to record here (kernel.perf_event_paranoid is $(cat /proc/sys/kernel/perf_event_paranoid))." \
    'Run this script with sudo, or allow it with: sudo sysctl kernel.perf_event_paranoid=0 kernel.kptr_restrict=0' \
    'At 2 or below you can record your own programs without that, with -p PID or a COMMAND.' \
    'In a container, perf also needs CAP_PERFMON or CAP_SYS_ADMIN; it is simpler to record on the host.'
fi
rm -f "$out/perf.data"
# A JVM's map shows one moment, so it is taken on both sides of the recording.
[ "$target" != -a ] || pids=$(grep -ls '/libjvm\.so' /proc/[0-9]*/maps | cut -d/ -f3)
for pid in $pids; do
  grep -qs '/libjvm\.so' "/proc/$pid/maps" && ask_jvm "$pid" && copy_jit_map "$pid"
done
echo 'Recording. Ctrl-C ends it early and keeps what was recorded.' >&2
: >"$scratch/started"
trap : INT
record "$@"
trap 'exit 1' INT
[ -s "$out/perf.data" ] || fail 'perf wrote no recording.'

export LC_ALL=C
if [ -n "$waits" ] && [ -n "$target" ]; then
  list_open_files >"$out/lsof"
  ls -ln /dev >"$out/ll_R_dev_all" 2>/dev/null
  timeout 20 dmsetup ls --tree >"$out/dmsetup_ls" 2>/dev/null || rm -f "$out/dmsetup_ls"
fi
begin_manifest
printf 'recorded\t%s\n' "$(changed_at "$scratch/started")" >>"$out/manifest"
gather_kernel
gather_vdso
keep() { cat "$1" >"$out/$2" 2>/dev/null || rm -f "$out/$2"; }
keep /etc/os-release release
keep /sys/devices/system/clocksource/clocksource0/current_clocksource clocksource
uname -a >"$out/uname-a"
grep -qs '^0*[1-9a-f]' "$out/kallsyms" || echo 'Kernel addresses are hidden from you. Use sudo to name kernel code.' >&2

# Lists what to pack, a line each: KIND PIDS DEVICE INODE BUILD-ID PATH. The files are those that stacks pass through.
# Saved stacks can be unwound further than perf gets, so for those it is all the code that a sampled process mapped.
perf script -i "$out/perf.data" -F pid,ip,dso --show-mmap-events 2>/dev/null | awk -v graph="$graph" '
  function plain(path) { sub(/ \(deleted\)$/, "", path); return path }
  / PERF_RECORD_MMAP/ {
    if (!match($0, /\]: (..x.|x) \//)) next
    path = plain(substr($0, RSTART + RLENGTH - 1)); count = split(substr($0, 1, RSTART - 1), words, " "); owner = $3 + 0
    file = "- - -"
    if (words[count] ~ /^<.*>$/) file = "- - " substr(words[count], 2, length(words[count]) - 2)
    else if (words[count - 2] ~ /:/) file = words[count - 2] " " words[count - 1] " -"
    file = file " " path
    if (path ~ /\/jit-[0-9]+\.dump$/) { dumps[owner] = file; next }
    paths[file] = path; mapped[owner, path] = file
    next
  }
  /^ *-?[0-9]/ { pid = $1; if (!sampled[pid]++) print "process", pid }
  match($0, / \(\/.*\)$/) { hit[pid, plain(substr($0, RSTART + 2, RLENGTH - 3))] }
  END {
    for (pid in dumps) if (pid in sampled) print "jitdump", pid, dumps[pid]
    if (graph ~ /^dwarf/) for (key in mapped) { split(key, parts, SUBSEP); if (parts[1] in sampled) hit[key] }
    for (key in hit) {
      split(key, parts, SUBSEP); wanted[parts[2]]
      # A child has the files of its parent, with no records of its own.
      if (key in mapped) users[mapped[key]] = users[mapped[key]] "," parts[1]
      else print "inherited", parts[1], "- - -", parts[2]
    }
    for (file in paths) if (paths[file] in wanted) print "file", users[file] ",", file
  }' |
while read -r kind pids device inode build path; do
  case $path in /tmp/perf-*.map | //anon* | /memfd:* | /anon_hugepage*) continue ;; esac
  case $kind in
    process)
      { echo "/proc/$pids/cgroup"; cat "/proc/$pids/cgroup"; } >>"$out/proc_cgroup" 2>/dev/null
      ask_jvm "$pids"
      copy_jit_map "$pids" ;;
    jitdump) copy_jitdump "$pids" "$path" "$inode" || say "Not found: $path" ;;
    inherited) [ ! -d "/proc/$pids" ] || gather_file recover "$path" - - "$pids" 2>/dev/null ;;
    file)
      alive=$(for pid in $(echo "$pids" | tr , ' '); do [ ! -d "/proc/$pid" ] || echo "$pid"; done)
      [ "$build" != - ] && cut -f 4 "$out/manifest" | grep -q "^$build" ||
        gather_file copy "$path" "$device" "$inode" $alive ;;
  esac
done

# A file that exists would keep its permissions.
[ ! -f "$archive" ] || chmod -- 600 "$archive" || fail "Could not make $archive private."
(umask 077 && tar -czf - -C "$scratch" tickscope >"$archive") || fail "Could not write $archive."
[ -z "$SUDO_UID" ] || chown -h "$SUDO_UID:$SUDO_GID" "$archive"
echo 'Drop this file on Tickscope:' >&2
printf '%s\n' "$archive"
`;

/** A POSIX shell script for a host that has perf and no Node. */
export function collectorScript(): string {
  return SCRIPT;
}
