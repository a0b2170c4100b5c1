import { perfDataImporter } from './perf-data/perf-data';
import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import type { Member } from '@/lib/archive/member';
import { Spool } from '@/lib/archive/spool';
import { walk } from '@/lib/archive/walk';
import { pasted } from '@/tests/support/importers';
import { inputOf, mixedArchive, type TestInput } from '@/tests/support/reports';
import { corpus, hasCorpus } from '@/tests/support/shared';
import { importers } from './importers';

/** The members that an importer would take, judged by content alone, and how many were offered. */
async function claimedIn(inputs: TestInput[]) {
  // Those before perf.data are not of CPU profilers, and have detection tests of their own.
  const readers = importers.slice(importers.indexOf(perfDataImporter)).map((importer) => importer.begin());
  const claimed: string[] = [];
  let offered = 0;
  const spool = new Spool();
  await walk(inputs.map(inputOf), {
    spool,
    async visit(member: Member) {
      offered++;
      if (readers.some((reader) => reader.accepts({ ...member, name: 'pasted' }))) claimed.push(member.name);
    },
  }).finally(() => spool.close());
  return { claimed, offered };
}

describe('detecting profilers’ output', () => {
  it('claims no member of a LinuxKI archive', async () => {
    const { claimed, offered } = await claimedIn([mixedArchive]);
    expect(offered).toBeGreaterThan(50);
    expect(claimed).toEqual([]);
  });

  it.each(
    Object.entries({
      'a JIT map': '7f0000005000 40 Ljava/io/File;::read 1\n7f0000005040 40 LBusy;::main 2\n',
      kallsyms: 'ffffffff81000000 T _stext\nffffffff81000100 t vfs_read\t[ext4]\n',
      'a CSV with semicolons': 'name;calls;time\ncopy;3;1 200\nfill;4;1 300\n',
      'ftrace text':
        '  bash-123 [000] d... 10.123456: sched_switch: prev_comm=bash\n  <idle>-0 [001] 10.123457: cpu_idle: state=1\n',
      'a kernel log': '[    1.123456] usb 1-1: new device number 2\n[    1.223456] ata1: link up; speed 3\n',
      'a kernel stack': '[<ffffffff81000010>] do_wait+0x1c5/0x230\n[<0>] kernel_wait4+0x8d/0x140\n',
      'a hex dump': '0000000000401136 55 48 89 e5\n000000000040113a 5d c3 90 90\n',
      'a disassembly': '0000000000401136 <main>:\n  401136:\t55    push   %rbp\n\t401137 48 89 e5 mov %rsp,%rbp\n',
      'a shell script': 'cd /tmp; sleep 1\nmake; exit 0\n',
      'source code': 'int main() {\n\tfade (x)\n\tadd (y);\n}\n',
      'other JSON': '{"name": "a;b 1", "profiles": []}\n',
      'perf report': '# Overhead  Command  Symbol\n    11.26%  swapper  [k] native_safe_halt\n',
    }),
  )('does not claim %s', async (_, text) => {
    expect(await claimedIn([pasted(text)])).toEqual({ claimed: [], offered: 1 });
  });

  it.skipIf(!hasCorpus)('claims nothing else of the corpus', async () => {
    const archives = ['ftrace', 'no-maps', 'idle'].flatMap((folder) =>
      readdirSync(corpus(`linuxki/${folder}`))
        .filter((name) => /tgz|csv/.test(name))
        .map((name) => `linuxki/${folder}/${name}`),
    );
    const others = [
      'debuggers',
      'public/gpu',
      'public/proc',
      'symbols',
      'linuxki/mixed/later',
      'perf/maps',
      'perf/buildids.txt',
      'perf/perf.report.txt',
    ];
    expect((await claimedIn([...archives, ...others].map(corpus))).claimed).toEqual([]);
  });
});
