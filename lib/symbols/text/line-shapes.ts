/** Address, type, name and module. */
export const KALLSYMS_LINE = /^([0-9a-f]{8}|[0-9a-f]{16}|\(null\))\s+([a-z?-])\s+(\S+)(?:\s+\[(\S+)\])*$/i;

/** Start, end, permissions, offset, device, inode and path. */
export const MAPS_LINE =
  /^([0-9a-f]{1,16})-([0-9a-f]{1,16})\s+([r-][w-][x-][ps-])\s+([0-9a-f]{1,16})\s+([0-9a-f]+:[0-9a-f]+)\s+(\d+)(?:\s+(?!\s)(.*))?$/is;

/** The lines that /proc/PID/smaps has under each mapping. */
export const SMAPS_DETAIL = /^[A-Z]\w+:\s/;

/** Name and size, as lsmod and /proc/modules give them, and from the latter base and taint. */
export const MODULE_LINE =
  /^([\w-]+)\s+(\d{1,12})\s+(?:-?\d+|-)(?:\s+\S+)?(?:\s+(?:Live|Loading|Unloading)\s+(?:0x([0-9a-fA-F]{1,16})|\S+))?(?:\s+\(([A-Z+-]+)\))?$/;

/** Start, size and name. */
export const JIT_LINE = /^(?:0x)?([0-9a-f]{1,16})\s+(?:0x)?([0-9a-f]{1,16})\s+(\S.*)$/is;

export const MANIFEST_HEADER = /^# tickscope-manifest (\d+)$/;

/** `$ cat maps`, `root@db1:~# lsmod`, `[root@db1 ~]# `, `PS C:\> `, `[sudo] password for …`. */
const SHELL_PROMPT =
  /^(?:\(\S+\) )?(?:\[[^\]]*\]|[\w.-]+@\S+?(?: \S+?)?|PS [^>]*|[\w.-]+:\S*?|(?:ba|z)?sh-[\d.]+)? ?[$#%>❯](?:\s|$)|^\[sudo\] /;

/** A trimmed line that people save along with the data, and that says nothing. */
export function isPreamble(line: string): boolean {
  return (
    line === '' || line.startsWith('```') || SHELL_PROMPT.test(line.slice(0, 200)) || /^Module\s+Size\s+Used/.test(line)
  );
}
