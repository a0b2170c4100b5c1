import { FILE_FUNCTIONS } from '@/lib/symbols/gather-functions';

/** In a template literal, so the script's own text uses no `${…}` expansions. */
const SCRIPT = String.raw`#!/bin/sh
# Records this host with perf, and packs everything that Tickscope needs to name the samples into one archive.
usage='Usage: sh tickscope-collect.sh [-d SECONDS] [-F HZ] [-g fp|dwarf] [-e EVENT] [-p PID] [-o FILE] [COMMAND...]'
seconds=20 rate=99 graph=fp event=cpu-clock target=-a pids= sides=
archive=tickscope-$(uname -n)-$(date +%m%d_%H%M%S).tgz
fail() { printf '%s\n' "$@" >&2; exit 1; }
while getopts d:F:g:e:p:o:h option; do
  case $option in
    d) seconds=$OPTARG ;; F) rate=$OPTARG ;; g) graph=$OPTARG ;; e) event=$OPTARG ;;
    p) target=--pid=$OPTARG pids=$(echo "$OPTARG" | tr , ' ') ;; o) archive=$OPTARG ;;
    h) echo "$usage"; exit 0 ;; *) echo "$usage" >&2; exit 2 ;;
  esac
done
shift $((OPTIND - 1))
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
  LC_ALL=C perf record -N $ids $clock --sample-cpu -e "$event" -F "$rate" --call-graph "$graph" $sides $target \
    -o "$out/perf.data" -- "$@"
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
