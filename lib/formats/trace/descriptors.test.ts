import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { resourceLabel } from '@/lib/profile/resources';
import { syscallNames } from '@/lib/profile/syscall-names';
import { call, enter, exit, leave, lsof, open, resume, traced, type Step } from '@/tests/support/traced-host';
import { readOpenFiles } from './open-files';

const READ = syscallNames('x86_64').indexOf('read');
const read = (descriptor: number, rest: Step = {}) => call('read', [descriptor], 1, rest);

/** What each `read` was on. */
async function reads(...given: Parameters<typeof traced>) {
  const { tables, resources } = (await traced(...given)).profile;
  const { number, resource } = tables.syscalls!.columns;
  return [...resource.filter((_, row) => number[row] === READ)].map((index) => {
    const each = resources[index];
    return each.kind === 'unnamed' ? `(${each.reason})` : resourceLabel(each);
  });
}

describe('a descriptor', () => {
  test('never takes the name of a later file', async () => {
    const steps = [
      read(3),
      call('close', [3], 0),
      open('/second', 3),
      read(3),
      call('close', [3], 0),
      call('pipe', [], 0),
      read(3),
    ];
    expect(await reads(steps, lsof([7, 3, '/third']))).toEqual(['(closed)', '/second', '/third']);
  });

  test('is named by lsof if it stayed open, also through dup and in a child that has exited', async () => {
    const child = { tid: 8, cpu: 1 };
    const steps = [
      read(3),
      call('dup2', [3, 9], 9),
      read(9),
      read(4),
      call('fork', [], 8),
      resume(8, { cpu: 1 }),
      read(3, child),
      leave({ ...child, state: 128 }),
    ];
    expect(await reads(steps, lsof([7, 3, '/kept'], [8, 3, '/of-a-later-process']))).toEqual([
      '/kept',
      '/kept',
      '(unlisted)',
      '/kept',
    ]);
  });

  test('changes when a long call returns, and not when it begins', async () => {
    const other = { tid: 8, pid: 7, cpu: 1 };
    const steps = [
      open('/first', 3),
      enter('openat', [-100], { ...other, path: '/slow' }),
      read(3),
      call('close', [3], 0),
      exit('openat', 3, other),
      read(3),
    ];
    expect(await reads(steps)).toEqual(['/first', '/slow']);
  });

  test('may have been closed by an exec', async () => {
    const steps = [
      open('/before', 3),
      open('/output', 1),
      call('execve', [], 0, { path: '/bin/next' }),
      call('pipe', [], 0),
      read(3),
      read(1),
    ];
    expect(await reads(steps)).toEqual(['(unlisted)', '/output']);
  });

  test('has no name across lost records, or with a CPU missing', async () => {
    const steps = [read(4), open('/before', 3), read(3), read(3, { sequence: 50 }), read(4)];
    expect(await reads(steps, lsof([7, 3, '/after'], [7, 4, '/other']))).toEqual([
      '(lost-records)',
      '/before',
      '/after',
      '/other',
    ]);
    expect(await reads([open('/a', 3), read(3), read(3)], { ...lsof([7, 3, '/b']), lscpu: 'CPU(s): 2\n' })).toEqual([
      '(lost-records)',
      '(lost-records)',
    ]);
  });

  test('has its folder only where the trace proves it', async () => {
    const steps = [
      open('early', 3),
      call('chdir', [], 0),
      open('late', 4),
      open('/etc', 5),
      call('openat', [5], 6, { path: 'hosts' }),
      read(3),
      read(4),
      read(6),
    ];
    expect(await reads(steps, lsof([7, 'cwd', '/srv']))).toEqual(['early', '/srv/late', '/etc/hosts']);
  });

  test('has its true name or none, whatever the history and wherever the trace starts', async () => {
    const action = fc.tuple(fc.constantFrom('open', 'unlogged', 'close', 'dup2', 'read', 'read'), fc.nat(3), fc.nat(3));
    await fc.assert(
      fc.asyncProperty(fc.array(action, { minLength: 20, maxLength: 60 }), fc.nat(15), async (actions, start) => {
        const files = new Map([[0, '/at-start']]);
        const [steps, truth]: [Step[][], string[]] = [[], []];
        actions.forEach(([name, descriptor, other], at) => {
          const log = (records: Step[]) => at >= start && steps.push(records);
          const free = [0, 1, 2, 3, 4].find((each) => !files.has(each));
          if (name === 'open' || name === 'unlogged') {
            if (free === undefined) return;
            files.set(free, `/file${at}`);
            log(name === 'open' ? open(`/file${at}`, free) : call('recvmsg', [9], 1));
          } else if (files.has(descriptor)) {
            log(call(name, [descriptor, other], name === 'dup2' ? other : 0));
            if (name === 'read' && at >= start) truth.push(files.get(descriptor)!);
            if (name === 'dup2') files.set(other, files.get(descriptor)!);
            if (name === 'close') files.delete(descriptor);
          }
        });
        const found = await reads(
          [...steps, call('getpid', [], 7)],
          lsof(...[...files].map(([at, path]) => [7, at, path] as never)),
        );
        expect(found.map((name, at) => (name.startsWith('(') ? truth[at] : name))).toEqual(truth);
      }),
      { seed: 15, numRuns: 150 },
    );
  });
});

test('lsof’s lines', () => {
  const lines = `COMMAND PID USER FD TYPE DEVICE SIZE/OFF NODE NAME
    db 5 root cwd DIR 254,0 4096 2 /var/my data
    db 5 root mem REG 254,0 55376 5797 /usr/lib/libc.so
    db 5 root 3uW REG 254,16 512 12 /srv/a b.log (deleted)
    db 5 root 4u IPv6 1011 0t0 TCP [::1]:7000->[::1]:40926 (ESTABLISHED)
    db 5 root 5r FIFO 0,13 0t0 8572 pipe
    db 5 root 6u unix 0x00000000fe1dba34 0t0 8576 /run/db.sock type=STREAM (LISTEN)
    db 5 root 7u a_inode 0,14 0 42 [eventpoll:3,7]
    db 5 root 8r REG 0,52 9 77 /mnt/share/x (filer:/export)
    db 5 root 9u unknown /proc/5/fd/9 (readlink: Permission denied)
    db 5 6 worker 1001 10w CHR 1,3 0t0 4 /dev/null`;
  const { workingFolder, byDescriptor } = readOpenFiles(lines.split(/\n */)).get(5)!;
  expect([
    workingFolder,
    ...Array.from(byDescriptor, ([descriptor, each]) => `${descriptor} ${resourceLabel(each)}`),
  ]).toEqual([
    '/var/my data',
    ...['3 /srv/a b.log', '4 [::1]:40926', '5 pipe', '6 /run/db.sock', '7 eventpoll', '8 /mnt/share/x', '10 /dev/null'],
  ]);
});

test('lsof’s rows are read also where megabytes of them repeat what a path or an address ends in', () => {
  const path = `/a (${'/:/'.repeat(1_000_000)}`;
  const rows = [`db 5 root 3r REG 0,52 9 77 ${path}`, `db 5 root 4u IPv4 9 0t0 TCP ${'a->'.repeat(1_000_000)} b`];
  expect([...readOpenFiles(rows).get(5)!.byDescriptor.values()]).toEqual([
    { kind: 'file', path },
    { kind: 'socket', protocol: null, local: null, remote: null },
  ]);
});
