/** In a template literal, so the script uses no `${…}` expansions. */
const SCRIPT = String.raw`#!/bin/sh
# Records this host with perf, and packs everything that Tickscope needs to name the samples into one archive.
usage='Usage: sh tickscope-collect.sh [-d SECONDS] [-F HZ] [-g fp|dwarf] [-e EVENT] [-p PID] [-o FILE] [COMMAND...]'
seconds=20 rate=99 graph=fp event=cpu-clock target=-a sides=
archive=tickscope-$(uname -n)-$(date +%m%d_%H%M%S).tgz
fail() { printf '%s\n' "$@" >&2; exit 1; }
while getopts d:F:g:e:p:o:h option; do
  case $option in
    d) seconds=$OPTARG ;; F) rate=$OPTARG ;; g) graph=$OPTARG ;; e) event=$OPTARG ;;
    p) target=--pid=$OPTARG ;; o) archive=$OPTARG ;;
    h) echo "$usage"; exit 0 ;; *) echo "$usage" >&2; exit 2 ;;
  esac
done
shift $((OPTIND - 1))
if [ $# = 0 ]; then set -- sleep "$seconds"; elif [ "$target" = -a ]; then target=; fi

perf version >/dev/null 2>&1 || fail 'perf is not installed, or not for this kernel. Install it with one of:' \
  '  apt install linux-perf (Debian)    apt install linux-tools-$(uname -r) (Ubuntu)' \
  '  dnf install perf                   zypper install perf'
[ -w "$(dirname -- "$archive")" ] || fail "Cannot write $archive. Choose another place with -o."
scratch=$(mktemp -d) && work=$scratch/tickscope && mkdir "$work" || exit 1
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
record() {
  LC_ALL=C perf record -N --buildid-all --sample-cpu -e "$event" -F "$rate" --call-graph "$graph" $sides $target \
    -o "$work/perf.data" -- "$@"
}

if problem=$(record true 2>&1); then :
elif event=$event:u sides=--user-callchains && record true >/dev/null 2>&1; then
  echo 'Only user code can be recorded. Use sudo to see the kernel too.' >&2
else
  case $problem in *aranoid* | *ermission* | *'not permitted'*) ;; *) fail 'perf cannot record:' "$problem" ;; esac
  fail "perf is not permitted to record here (kernel.perf_event_paranoid is $(cat /proc/sys/kernel/perf_event_paranoid))." \
    'Run this script with sudo, or allow it with: sudo sysctl kernel.perf_event_paranoid=0 kernel.kptr_restrict=0' \
    'At 2 or below you can record your own programs without that, with -p PID or a COMMAND.' \
    'In a container, perf also needs CAP_PERFMON or CAP_SYS_ADMIN; it is simpler to record on the host.'
fi
rm -f "$work/perf.data"
echo 'Recording. Ctrl-C ends it early and keeps what was recorded.' >&2
trap : INT
record "$@"
trap 'exit 1' INT
[ -s "$work/perf.data" ] || fail 'perf wrote no recording.'

keep() { cat "$1" >"$work/$2" 2>/dev/null || rm -f "$work/$2"; }
keep /proc/kallsyms kallsyms
keep /proc/modules modules
keep /etc/os-release release
keep /sys/devices/system/clocksource/clocksource0/current_clocksource clocksource
uname -a >"$work/uname-a"
grep -qs '^0*[1-9a-f]' "$work/kallsyms" || echo 'Kernel addresses are hidden from you. Use sudo to name kernel code.' >&2
# Every process has the same vDSO, so this shell's own will do.
sed -n 's/^\([0-9a-f]*\)-\([0-9a-f]*\) .*\[vdso\]$/\1 \2/p' /proc/$$/maps | while read -r from to; do
  dd bs=4096 skip=$((0x$from / 4096)) count=$(((0x$to - 0x$from) / 4096)) of="$work/vdso.so" <&3 2>/dev/null
done 3</proc/$$/mem

# Only ELF files are packed, each once, with the debug file where one is installed.
pack() {
  [ -f "$1" ] && [ "$(dd if="$1" bs=4 count=1 2>/dev/null | tr -d '\177')" = ELF ] || return 1
  copy=$work/files/$(stat -Lc %d-%i "$1")/$(basename "$2")
  [ -e "$copy" ] && return
  mkdir -p "$(dirname "$copy")" && cat "$1" >"$copy" || return 1
  debug=/usr/lib/debug/.build-id/$(perf buildid-list -i "$copy" 2>/dev/null | sed 's,^..,&/,').debug
  for root in "/proc/$pid/root" ''; do [ -f "$root$debug" ] && cat "$root$debug" >"$copy.debug" && break; done
  return 0
}
# Each process's id, then each file that its stacks pass through. Saved stacks can be unwound further than perf gets,
# so for those it is all the code that the process mapped.
case $graph in dwarf*) mappings=--show-mmap-events ;; *) mappings= ;; esac
perf script -i "$work/perf.data" -F pid,ip,dso $mappings 2>/dev/null | awk '
  / PERF_RECORD_MMAP/ { if (match($0, /\]: ..x. \//)) mapped[($3 + 0) " " substr($0, RSTART + RLENGTH - 1)] = $3 + 0; next }
  /^ *-?[0-9]/ { pid = $1; if (!seen[pid]++) print pid }
  match($0, / \(\/.*\)$/) { line = pid " " substr($0, RSTART + 2, RLENGTH - 3); if (!seen[line]++) print line }
  END { for (line in mapped) if (seen[mapped[line]] && !seen[line]) print line }' |
while read -r pid path; do
  case $path in
    '')
      { echo "/proc/$pid/cgroup"; cat "/proc/$pid/cgroup"; } >>"$work/proc_cgroup" 2>/dev/null
      inner=$(awk '/^NSpid:/ { print $NF }' "/proc/$pid/status" 2>/dev/null)
      for map in "/tmp/perf-$pid.map" "/proc/$pid/root/tmp/perf-$inner.map"; do
        [ -f "$map" ] && [ ! -h "$map" ] && keep "$map" "perf-$pid.map"
      done ;;
    /tmp/perf-*.map | //anon* | /memfd:* | /anon_hugepage*) ;;
    *' (deleted)')
      for link in "/proc/$pid/exe" "/proc/$pid/map_files"/*; do
        [ "$(readlink "$link")" = "$path" ] && pack "$link" "$(printf %s "$path" | sed 's/ (deleted)$//')" && break
      done ;;
    *) pack "/proc/$pid/root$path" "$path" || pack "$path" "$path" || printf 'Not packed: %s\n' "$path" >&2 ;;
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
