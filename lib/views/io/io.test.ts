import { describe, expect, test } from 'vitest';
import { exportDiff } from '@/lib/export/diff';
import { redactReport } from '@/lib/team/redact';
import { query, reportOf } from '@/tests/support/diagram';
import { exportedText } from '@/tests/support/reports';
import { call, open, traced, type Step } from '@/tests/support/traced-host';
import { views } from '../views';

const answer = (name: keyof typeof views, report, search = ''): any => views[name].answer(report, query(search));
const near = (value: number) => expect.closeTo(value, 6);
const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');

describe('disks', () => {
  const [SDA, SDB, DM] = [8 << 20, (8 << 20) + 16, 253 << 20];
  const step = (kind: string, rest: Step = {}) => ({ kind, device: SDA, sector: 8, sectors: 8, operation: 1, ...rest });
  const request = (rest: Step) => [step('issue', rest), step('complete', rest)];

  test('a request is followed through its queue, a requeue and another CPU', async () => {
    const worker = { tid: 50 };
    const report = await traced([
      ...[step('insert'), step('issue', worker), step('requeue'), step('insert', worker), step('issue', worker)],
      step('complete', { tid: -1, cpu: 1, after: 10 }),
      ...[request({ operation: 2, sector: -1, sectors: 0 }), step('complete', { sectors: 0 })],
      ...[step('complete', { sector: 99 }), step('issue', { sector: 77 })],
    ]);
    expect(answer('disks', report).rows).toMatchObject([
      {
        device: '8:0',
        name: null,
        operation: 'write',
        requests: 1,
        bytes: 4096,
        queueSeconds: 0.004,
        seconds: 0.01,
        requeues: 1,
      },
      { operation: 'flush', requests: 1, bytes: 0 },
    ]);
    const { issuers, issuerCount, inFlight, service } = answer('disk', report, 'disk=0&operation=write');
    expect({ issuers, issuerCount }).toMatchObject({ issuers: [{ pid: 7, requests: 1 }], issuerCount: 1 });
    expect(inFlight.reduce((sum, mean) => sum + mean * service.columnSeconds, 0)).toEqual(near(0.01));
  });

  test('a lost completion makes no long request, and shifts no later one', async () => {
    const report = await traced([
      step('issue'),
      step('issue', { after: 900, sequence: 30 }),
      step('complete'),
      request({}),
    ]);
    expect(answer('disks', report).rows).toMatchObject([{ requests: 2, maxSeconds: 0.001 }]);
  });

  test('a loss ends the wait of both the queued and the issued requests at a place', async () => {
    const report = await traced([
      [step('insert'), step('issue'), step('insert')],
      [step('insert', { after: 900, sequence: 30 }), request({})].flat(),
    ]);
    expect(answer('disks', report).rows).toMatchObject([{ requests: 1, queueSeconds: 0.001, seconds: 0.001 }]);
  });

  test('before Linux 4.10 the lowest bit marks a write', async () => {
    const report = await traced([request({ operation: 0x11 }), request({ operation: 0x10 })], {
      'uname-a': 'Linux h 3.10.0 #1 SMP x86_64 GNU/Linux\n',
    });
    expect(answer('disks', report).rows.map(({ operation }) => operation)).toEqual(['write', 'read']);
  });

  test('a stacked device stands over its members', async () => {
    const nodes = { sda: '8, 0', sdb: '8, 16', sdc: '8, 32', sdc2: '8, 34', 'dm-0': '253, 0', 'dm-1': '253, 1' };
    const report = await traced(
      [
        request({ device: SDB + 16 }),
        request({ device: SDB, after: 5 }),
        request({}),
        request({ device: DM, after: 3 }),
      ],
      {
        ll_R_dev_all: Object.entries(nodes)
          .map(([name, number]) => `brw-rw---- 1 root disk ${number} Jan  5 10:00 ${name}\n`)
          .join(''),
        dmsetup_ls:
          'vg0-root <dm-1> (253:1)\n `- <sdc2> (8:34)\n--- dmsetup table ---\nvg0-root: 0 2048 linear 8:34 2048\n',
        'multipath-l':
          "mpatha (3600a0) dm-0 ACME,Array\nsize=1.0G features='0'\n`-+- policy='service-time 0' prio=1\n  |- 1:0:0:1 sda 8:0  active ready\n  `- 2:0:0:1 sdb 8:16 active ready\n",
      },
    );
    expect(
      answer('disks', report).rows.map(({ label, depth, members, holders }) =>
        [label, depth, ...members, ...holders].join(' '),
      ),
    ).toEqual(['mpatha 0 sdb sda', 'sdb 1 mpatha', 'sda 1 mpatha', 'sdc 0 vg0-root']);
  });
});

describe('sockets', () => {
  const IPV4 = hex('02001b58 0a000001 0000000000000000 02009fc4 0a000002 0000000000000000 0100');
  const v6 = (port: string, address: string) => `0a00${port}00000000${address.padStart(32, '0')}00000000`;
  const rows = async (...steps: Step[][]) => answer('sockets', await traced(steps)).rows;

  test('a call that fails counts for the peer that the others name', async () => {
    expect(
      await rows(
        call('recvfrom', [4], -11),
        call('recvfrom', [4], 20, { tail: IPV4 }),
        call('write', [4], 5, { tail: IPV4 }),
      ),
    ).toMatchObject([
      {
        protocol: 'tcp',
        local: '10.0.0.1:7000',
        remote: '10.0.0.2:40900',
        calls: 3,
        errors: 1,
        readBytes: 20,
        writtenBytes: 5,
      },
    ]);
  });

  test.each([
    [
      hex(`${v6('0050', '1')}${v6('0051', 'ffff0a000002')}0200`),
      { protocol: 'udp', local: '[::1]:80', remote: '10.0.0.2:81' },
    ],
    [Buffer.from('\x01\0\x01\0/run/db.sock\0\x01\0'), { protocol: 'unix', local: null, remote: '/run/db.sock' }],
    [Buffer.from('\x01\0\0bus\x01\0\x01\0'), { protocol: 'unix', local: '@bus', remote: null }],
  ])('addresses of other families', async (tail, socket) => {
    expect(await rows(call('write', [4], 5, { tail }))).toMatchObject([socket]);
  });

  test('sendmmsg returns messages, and its record has the bytes', async () => {
    expect(
      await rows(call('sendmmsg', [4], 2, { tail: Buffer.concat([hex('b004000000000000'), IPV4]) })),
    ).toMatchObject([{ remote: '10.0.0.2:40900', writtenBytes: 1200 }]);
  });

  test('another call’s tail is no address', async () =>
    expect(await rows(call('select', [4], 1, { tail: IPV4 }))).toEqual([]));

  test('their addresses go with the host’s name, and a link made by release 0.1 has none of this', async () => {
    const report = await traced([call('write', [4], 5, { tail: IPV4 }), open('/srv/data', 3)]);
    const shown = (policy) => exportedText(redactReport(report, { aliasKey: 'key', ...policy }), 'json');
    const found = async (policy) => (await shown(policy)).match(/10\.0\.0\.2|\/srv\/data/g);
    expect(await found({ hidden: ['host'], extras: ['events'] })).toEqual(['/srv/data']);
    expect(await found({ hidden: ['paths'], extras: ['events'] })).toEqual(['10.0.0.2']);
    expect(JSON.parse(await shown({ hidden: [] }))).toMatchObject({ syscalls: null, files: null, sockets: null });
  });
});

test('a hard interrupt inside a soft one counts once in the CPU’s time', async () => {
  const [soft, hard] = [{ number: 3 }, { number: 29, name: 'eth0' }];
  const report = await traced([
    { kind: 'soft-exit', ...soft },
    ...[
      { kind: 'soft-entry', ...soft },
      { kind: 'hard-entry', ...hard },
      { kind: 'hard-exit', ...hard },
      { kind: 'soft-exit', ...soft },
    ],
    ...[
      { kind: 'hard-entry', ...hard },
      { kind: 'hard-exit', ...hard, after: 95, sequence: 40 },
    ],
  ]);
  expect(answer('interrupts', report).rows).toMatchObject([
    { name: 'NET_RX', count: 1, seconds: 0.003 },
    { name: 'eth0', number: 29, count: 1, seconds: 0.001, cpus: [{ cpu: 0 }] },
  ]);
  expect(answer('interruptTime', report)).toMatchObject({ seconds: near(0.003), spanSeconds: 0.1, cpuCount: 1 });
});

test('a path stays text in the CSV and in the text report', async () => {
  const report = await traced([open('=cmd()', -2), open('/a\x1b[2J', -2)]);
  expect(await exportedText(report, 'csv', 'table=files')).toContain(`"'=cmd()","'=cmd()",1,1,ENOENT=1`);
  expect(await exportedText(report, 'text')).toContain('/a\\x1b[2J');
});

test('a comparison sets calls and disks against each other, for each second traced', () => {
  const side = (seconds: number, durationNs: number) =>
    reportOf(`@0..${seconds} CALL tid=7 name=fsync\n@0..${seconds} REQUEST tid=7 device=sda op=write`, {
      recording: { durationNs },
    });
  const { syscalls, disks } = JSON.parse(exportDiff(side(0.1, 1e9), side(0.8, 2e9), 'json', query()).body);
  const change = {
    before: { perSecond: 1, meanSeconds: 0.1 },
    after: { perSecond: 0.5, meanSeconds: 0.8 },
    delta: near(0.3),
  };
  expect([syscalls, disks]).toMatchObject([[{ name: 'fsync', ...change }], [{ name: 'sda write', ...change }]]);
  expect(JSON.parse(exportDiff(reportOf('5 USER: main'), side(0.8, 2e9), 'json', query()).body).syscalls).toBeNull();
});
