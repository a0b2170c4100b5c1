/** Copies this shell's own vDSO to standard output. The shell opens its memory itself, which needs no privilege. */
export const COPY_VDSO = `range=$(grep -F '[vdso]' /proc/$$/maps | cut -d' ' -f1); { dd bs=4096 skip=$((0x\${range%-*} / 4096)) count=$(((0x\${range#*-} - 0x\${range%-*}) / 4096)) 2>/dev/null; } < /proc/$$/mem`;

/**
 * What the collector shares with the gathering script. These write into the folder `$out`, and call `package_of` and
 * `copied`, which each script defines.
 */
export const FILE_FUNCTIONS = `
say() { printf '%s\\n' "$*" >&2; }

begin_manifest() {
  printf '# tickscope-manifest 1\\nhost\\t%s\\nkernel\\t%s\\ntime\\t%s\\n' "$(uname -n)" "$(uname -r)" "$(date +%s)" > "$out/manifest"
  printf '# file\\tdevice\\tinode\\tbuild-id\\tchanged\\tpackage\\tcopy\\tpath\\n' >> "$out/manifest"
}

hex_of() { od -An -v -tx1 -N "$2" < "$1" | tr -d ' \\n'; }
inode_of() { stat -L -c %i "$1" 2>/dev/null; }

# When the file last changed, to the nanosecond where stat knows it. Deleting counts as a change, but not as a write.
changed_at() {
  if [ "$(stat -L -c %h "$1")" = 0 ]; then stat -L -c '%Y %y' "$1"; else stat -L -c '%Z %z' "$1"; fi |
    sed 's/ [^.]*//; s/ .*//; s/\\.0*$//'
}

# Only programs and libraries are ever copied, whatever paths the trace lists.
is_elf() { [ -f "$1" ] && [ "$(hex_of "$1" 4 2>/dev/null)" = 7f454c46 ]; }

# Servers seldom have readelf, so the note is first looked for in the file's first bytes.
build_id_of() {
  hex_of "$1" 16384 | awk 'match($0, /04000000..00000003000000474e5500|00000004000000..00000003474e5500/) {
    size = substr($0, RSTART + (substr($0, RSTART, 2) == "04" ? 8 : 14), 2); digits = "0123456789abcdef"
    bytes = 16 * (index(digits, substr(size, 1, 1)) - 1) + index(digits, substr(size, 2, 1)) - 1
    print substr($0, RSTART + RLENGTH, 2 * bytes); found = 1
  } END { exit !found }' || readelf -n "$1" 2>/dev/null | sed -n 's/.*Build ID: //p' | head -n 1
}

# Prints the range, device and inode with which process $1 maps $path, if it is still the traced file.
mapping_in() {
  WANTED=$path awk -v inode="$inode" '{
    name = $0; for (field = 0; field < 5; field++) sub(/^[^ ]+ +/, "", name); sub(/ \\(deleted\\)$/, "", name)
    if (name == ENVIRON["WANTED"] && (inode == "-" || $5 "" == inode "")) { sub(/^0+/, "", $1); sub(/-0+/, "-", $1); print $1, $4, $5; exit }
  }' "/proc/$1/maps" 2>/dev/null
}

# Sets $source to the file as one of these processes has it, which reaches deleted files and those of containers.
find_in_processes() {
  for pid; do
    read -r range mapped_device mapped_inode <<END
$(mapping_in "$pid")
END
    [ -n "$range" ] || continue
    for source in "/proc/$pid/exe" "/proc/$pid/map_files/$range" "/proc/$pid/root$path"; do
      case $source in
        "/proc/$pid/exe") case $(readlink "$source") in "$path" | "$path (deleted)") ;; *) continue ;; esac ;;
        "/proc/$pid/root$path") [ "$(inode_of "$source")" = "$mapped_inode" ] || continue ;;
      esac
      is_elf "$source" || continue
      [ "$device" != - ] || device=$mapped_device
      inode=$mapped_inode root=/proc/$pid/root
      return 0
    done
  done
  return 1
}

gathered=''

# gather_file list|copy|recover PATH DEVICE INODE PID...  To recover is to copy, but only out of a process.
gather_file() {
  action=$1 path=$2 device=$3 inode=$4 root=''
  shift 4
  if ! find_in_processes "$@"; then
    [ "$action" != recover ] || { say "No traced process that still runs can give this file: $path"; return; }
    source=$path
    is_elf "$source" || { say "Not found: $path"; return; }
    number=$(stat -L -c %d "$source")
    found=$(printf '%02x:%02x' $((number >> 8 & 0xfff)) $((number & 0xff | number >> 12 & 0xfff00)))
    # Overlays and btrfs, which have no major, give stat another device than they give the maps.
    case " $device $found" in *' 00:'*) same_device=$found ;; *) same_device=$device ;; esac
    if [ "$found $(inode_of "$source")" != "$same_device $inode" ]; then
      [ "$inode" = - ] || say "Not the file that was traced, so perhaps another build: $path"
      device=$found inode=$(inode_of "$source")
    fi
  fi
  case $gathered in *"<$device $inode $path>"*) return ;; esac
  [ "$action" = list ] || gathered="$gathered<$device $inode $path>"
  id=$(build_id_of "$source") package='' copy=-
  [ "$(inode_of "$path")" != "$(inode_of "$source")" ] || package=$(package_of "$path")
  if [ "$action" != list ]; then
    copy=files/$(printf '%s' "$device" | tr : -)-$inode name=\${path##*/}
    mkdir -p "$out/$copy" && cat "$source" > "$out/$copy/$name" || exit 1
    copied "$path"
    for debug in "/usr/lib/debug/.build-id/$(printf '%s' "$id" | sed 's|..|&/|').debug" \\
      "/usr/lib/debug$path.debug" "\${path%/*}/.debug/$name.debug" "$path.debug"; do
      is_elf "$root$debug" && cat "$root$debug" > "$out/$copy/$name.debug" && break
    done
  fi
  printf 'file\\t%s\\t%s\\t%s\\t%s\\t%s\\t%s\\t%s\\n' "$device" "$inode" "\${id:--}" "$(changed_at "$source")" "\${package:--}" "$copy" \\
    "$(printf '%s' "$path" | tr '\\n' '?')" >> "$out/manifest"
}

# The id that a process has in its own container.
inner_pid() { awk -v pid="$1" '/^NSpid/ { pid = $NF } END { print pid }' "/proc/$1/status" 2>/dev/null || echo "$1"; }

# Adds to an earlier copy, so that addresses which were reused in between show as such.
copy_jit_map() {
  for source in "/proc/$1/root/tmp/perf-$(inner_pid "$1").map" "/tmp/perf-$1.map"; do
    [ -f "$source" ] && [ ! -h "$source" ] && cat "$source" >> "$out/perf-$1.map" && return
  done
}

# copy_jitdump PID PATH INODE. The copy is named after the id that the process has on the host.
copy_jitdump() {
  for source in "/proc/$1/root$2" "$2"; do
    [ -f "$source" ] && [ ! -h "$source" ] || continue
    # Containers all call their dumps jit-1.dump, and the host may have one of that name too.
    [ "$source" != "$2" ] || [ "$(inode_of "$source")" = "$3" ] || continue
    case $(hex_of "$source" 4) in 4454694a | 4a695444) cat "$source" > "$out/jit-$1.dump" && return ;; esac
  done
  return 1
}

gather_kernel() {
  for name in kallsyms modules; do
    cat "/proc/$name" > "$out/$name" 2>/dev/null
    [ -s "$out/$name" ] || rm -f "$out/$name"
  done
}

gather_vdso() {
  ${COPY_VDSO} > "$out/vdso.so"
  is_elf "$out/vdso.so" || { rm -f "$out/vdso.so"; say "The vDSO could not be read."; return; }
  # It stays the same until the next boot.
  printf 'file\\t00:00\\t0\\t%s\\t%s\\t-\\t-\\t[vdso]\\n' "$(build_id_of "$out/vdso.so" | grep . || echo -)" \\
    "$(sed -n 's/^btime //p' /proc/stat)" >> "$out/manifest"
}
`;

/** The part of the gathering script that is the same for every report. */
export const GATHER_FUNCTIONS = `
set -u
export LC_ALL=C
umask 077
${FILE_FUNCTIONS}
copied() { say "Copied $1"; }

begin() {
  host=$(uname -n)
  archive=\${1:-tickscope-symbols-$host.tgz}
  [ -z "$traced_host" ] || [ "\${traced_host%%.*}" = "\${host%%.*}" ] ||
    say "This is $host, but the trace is from $traced_host: its files may be other builds."
  [ "$(id -u)" = 0 ] || say "Without root, kernel symbols and other users' processes cannot be read."
  work=$(mktemp -d) || exit 1
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM
  out=$work/tickscope-symbols
  mkdir "$out" || exit 1
  begin_manifest
}

finish() {
  # A file that exists would keep its permissions.
  [ ! -f "$archive" ] || chmod -- 600 "$archive" || exit 1
  tar -cf "$work/all.tar" -C "$work" tickscope-symbols && gzip -c "$work/all.tar" > "$archive" || exit 1
  [ -z "\${SUDO_UID:-}" ] || chown -- "$SUDO_UID" "$archive"
  say "Attach $archive to the report."
}

package_of() {
  if owner=$(dpkg -S "$1" 2>/dev/null || dpkg -S "\${1#/usr}" 2>/dev/null); then
    owner=$(printf '%s\\n' "$owner" | grep -v '^diversion ' | head -n 1 | sed 's/[:,] .*//')
    dpkg-query -W -f '\${Package}=\${Version}\\n' "$owner" 2>/dev/null
  elif owner=$(rpm -qf "$1" 2>/dev/null); then printf '%s\\n' "$owner"
  else apk info --who-owns "$1" 2>/dev/null | sed -n 's/.* is owned by //p'
  fi | head -n 1 | tr -d ' \\t'
}

gather_process() {
  awk '$2 ~ /x/ && $6 ~ /^\\// {
    for (field = 0; field < 5; field++) sub(/^[^ ]+ +/, ""); sub(/ \\(deleted\\)$/, ""); if (!seen[$0]++) print
  }' "/proc/$1/maps" 2>/dev/null | while IFS= read -r mapped; do gather_file copy "$mapped" - - "$1"; done
}

gather_jit() {
  dump=$(sed -n 's|^[^/]*\\(/.*jit-[0-9]*\\.dump\\)$|\\1|p' "/proc/$1/maps" 2>/dev/null | head -n 1)
  copy_jitdump "$1" "$dump" -
  copy_jit_map "$1" || [ -f "$out/jit-$1.dump" ] || say "No JIT map for process $1: its runtime has to be asked to write one."
}

gather_maps() {
  for maps in /proc/[0-9]*/maps; do
    printf '%s\\n' "$maps"
    cat "$maps" 2>/dev/null
  done > "$out/maps"
}
`;
