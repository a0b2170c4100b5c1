import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SchedulerKind } from '@/lib/profile/event-kinds';
import type { Report } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { readUpload } from '@/lib/reading/read-upload';
import { leafFrame, leaves, symbolFile } from '@/tests/support/naming';
import { inputOf } from '@/tests/support/reports';
import { SimulatedHost, STARTED_AT, type SimulatedProcess } from '@/tests/support/simulated-host';
import { gatherScript } from '../gather-script';
import { inspectAddress } from '../inspect';
import { nameProfile } from '../name-profile';

const [APP, TOOL, CSV, XML] = ['/opt/app', '/opt/tool', '/opt/csv.so', '/opt/xml.so'];

async function reportOf(host: SimulatedHost, attached: SymbolFile[] = [], options = {}) {
  const upload = await readUpload([inputOf(host.archive(options))]);
  try {
    const [{ profile, symbolFiles }] = upload.captures;
    return nameProfile(profile, [...symbolFiles, ...attached]);
  } finally {
    upload.close();
  }
}
const copies = (host: SimulatedHost, ...paths: string[]) =>
  paths.map((path) => symbolFile(path, host.contentsAt(path), 'attached'));

/** A frame reads as its name, with `?` after one in doubt, or as its reason and file. */
function outcomes({ profile: { events, stacks, tables }, names }: Report) {
  const describe = (stack: number) => {
    const { name, unknown, unverified, object } = names.functions[names.frames.func[stacks.frame[stack]]];
    return unknown
      ? `(${[unknown.reason, names.objects[object]?.path].join(' ').trim()})`
      : name + (unverified ? '?' : '');
  };
  const { stack, timeNs } = events[0].samples;
  const switches = tables.scheduler!.columns;
  return {
    samples: [...stack.keys()].sort((a, b) => timeNs![a] - timeNs![b]).map((row) => describe(stack[row])),
    sleeps: [...switches.stack.filter((_, row) => switches.kind[row] === SchedulerKind.SLEEP)].map((leaf) =>
      describe(stacks.parent[leaf]),
    ),
  };
}

/** `app` runs from before the trace until after it, unless the story says otherwise. */
function traced(story: (host: SimulatedHost, app: SimulatedProcess) => void, features = 0) {
  const host = new SimulatedHost();
  const app = host.exec(host.fork(), APP);
  host.startTrace(features);
  story(host, app);
  host.endTrace();
  return host;
}
const samplesOf = async (...inputs: Parameters<typeof reportOf>) => outcomes(await reportOf(...inputs)).samples;

function runOnce(host: SimulatedHost, path: string, parent?: SimulatedProcess) {
  const process = host.exec(host.fork(parent), path);
  host.run(process);
  host.exit(process);
}

describe('a process that has exited', () => {
  test('has its parent’s names if it only forked, also for its sleeps', async () => {
    const host = traced((host, app) => {
      const child = host.fork(app);
      host.run(child);
      host.sleep(child);
      host.exit(child);
    });
    expect(outcomes(await reportOf(host))).toEqual({ samples: ['app'], sleeps: ['app'] });
  });

  test('has proved names from a file that another process held all along', async () => {
    expect(await samplesOf(traced((host) => runOnce(host, APP)))).toEqual(['app']);
  });

  test('has its file, which the script fetches, and whose names a manifest proves', async () => {
    const host = traced((host) => runOnce(host, TOOL));
    const report = await reportOf(host);
    expect(outcomes(report).samples).toEqual(['(no-symbols /opt/tool)']);
    expect(gatherScript(report)).toContain('gather_file copy /opt/tool - - 11');
    expect(await samplesOf(host, copies(host, TOOL))).toEqual(['tool?']);

    const gathered = (changedAt: number) => [
      symbolFile('files/fe-00-7/tool', host.contentsAt(TOOL), 'attached'),
      symbolFile(
        'manifest',
        `# tickscope-manifest 1\ntime\t${STARTED_AT + 60}\nfile\tfe:00\t7\t-\t${changedAt}\t-\tfiles/fe-00-7\t${TOOL}\n`,
        'attached',
      ),
    ];
    expect(await samplesOf(host, gathered(STARTED_AT - 60))).toEqual(['tool']);
    expect(await samplesOf(host, gathered(STARTED_AT + 30))).toEqual(['tool?']);
  });

  test('finds a library that it opened by a link, also where runki -p took no maps', async () => {
    const host = traced((host, app) => {
      host.run(app);
      host.dlopen(app, '/opt/libtax.so.1.4', '/opt/libtax.so.1');
      host.run(app);
      runOnce(host, TOOL);
    });
    const options = { hasMaps: false };
    expect(await samplesOf(host, [], options)).toEqual([
      '(no-maps)',
      '(no-symbols /opt/libtax.so.1)',
      '(no-symbols /opt/tool)',
    ]);
    const files = copies(host, '/opt/libtax.so.1.4', TOOL);
    expect(await samplesOf(host, files, options)).toEqual(['(no-maps)', 'libtax?', 'tool?']);
  });

  test('is not taken for the script that it interprets', async () => {
    const host = traced((host) => {
      const shell = host.exec(host.fork(), TOOL);
      host.dlopen(shell, TOOL);
      host.run(shell, 0);
      host.exit(shell);
    });
    expect(await samplesOf(host)).toEqual(['(process-exited)']);
  });
});

describe('nothing lends its names backwards', () => {
  test('an exec, even one whose path was not logged', async () => {
    const host = traced((host, app) => {
      host.run(app);
      host.sleep(app);
      host.run(host.exec(app, TOOL, false));
      host.sleep(app);
    });
    const expected = ['(process-exited)', 'tool'];
    expect(outcomes(await reportOf(host))).toEqual({ samples: expected, sleeps: expected });
  });

  test('an exec after the trace', async () => {
    const host = traced((host, app) => host.run(app));
    host.exec(host.processes[1], TOOL);
    expect(await samplesOf(host)).toEqual(['tool?']);
  });

  test('a plug-in at another’s address', async () => {
    const host = traced((host, app) => {
      host.dlopen(app, CSV);
      host.run(app);
      host.dlclose(app);
      host.dlopen(app, XML);
      host.run(app);
    });
    expect(await samplesOf(host)).toEqual(['(no-symbols /opt/csv.so)', 'xml']);
  });

  test('a reused process id', async () => {
    const host = traced((host) => {
      runOnce(host, TOOL);
      host.run(host.fork());
    });
    expect(await samplesOf(host)).toEqual(['(no-symbols /opt/tool)', 'init']);
  });

  test('a build that was installed later', async () => {
    const host = traced((host) => {
      runOnce(host, TOOL);
      host.replace(TOOL);
      host.exec(host.fork(), TOOL);
    });
    expect(await samplesOf(host)).toEqual([`${host.fileAt(TOOL).functionName}?`]);
  });
});

test('a container’s file stays the container’s in a process that is known only through a child', async () => {
  const host = new SimulatedHost();
  const parent = host.fork();
  host.unshare(parent, [APP]);
  host.startTrace();
  host.unshare(host.exec(parent, APP), []);
  host.fork(parent);
  host.run(parent);
  host.exit(parent);
  host.endTrace();
  expect(await samplesOf(host)).toEqual(['app?']);
});

test('a process in another mount namespace does not take the host’s file, nor does the script', async () => {
  const host = traced((host, app) => {
    const shell = host.fork();
    host.unshare(shell, [APP]);
    runOnce(host, APP, shell);
    host.run(app);
  });
  const report = await reportOf(host);
  expect(outcomes(report).samples).toEqual(['(no-symbols /opt/app)', 'app']);
  expect(gatherScript(report)).toContain('gather_file recover /opt/app - - 12');
  expect(report.names.functions.find(({ unknown }) => unknown?.reason === 'no-symbols')!.unknown!.remedy).toEqual({
    summary: expect.stringContaining('/opt/app of the process’s own container'),
    commands: [],
  });
});

describe('what rests on a gap is not proved', () => {
  test('before lost records, and not after them', async () => {
    const host = traced((host, app) => {
      host.run(app);
      host.isLosing = true;
      host.exec(app, TOOL);
      host.isLosing = false;
      host.dlopen(app, XML);
      host.run(app);
    });
    expect(await samplesOf(host)).toEqual(['tool?', 'xml']);
  });

  test('in a trace that runki filtered', async () => {
    const report = await reportOf(traced((host, app) => host.run(app), 0x20));
    expect(leaves(report)).toEqual(['app?']);
    expect(report.names.warnings).toContainEqual(expect.stringContaining('system calls that the input lacks'));
  });
});

test('the inspector lists the calls that a mapping rests on', async () => {
  const report = await reportOf(
    traced((host, app) => {
      host.dlopen(app, XML);
      const child = host.fork(app);
      host.run(child);
      host.exit(child);
    }),
  );
  expect(inspectAddress(report, [], { frame: leafFrame(report) })).toMatchObject({
    process: { pid: 11 },
    symbol: { name: 'xml', unverified: false },
    basis: {
      mapsOfPid: 10,
      calls: [
        { pid: 10, text: 'openat("/opt/xml.so") = 3' },
        { pid: 10, text: 'mmap(0x1000 bytes, r-x, descriptor 3, offset 0x1000) = 0x7effffff9000' },
        { pid: 10, text: 'clone(…) = 11' },
      ],
    },
  });
});

test('children share their parent’s mappings', async () => {
  const { profile } = await reportOf(
    traced((host, app) => {
      for (const child of Array.from({ length: 50 }, () => host.fork(app))) {
        host.run(child);
        host.exit(child);
      }
    }),
  );
  const lists = profile.addressSpaces.flatMap(({ mappings }) => (mappings ? [mappings] : []));
  expect([lists.length, new Set(lists).size]).toEqual([50, 1]);
});

test('a file that is mapped over and over is named in each place, which keeps only its neighbours', async () => {
  const host = traced((host, app) => {
    for (let load = 0; load < 100; load++) {
      host.dlopen(app, CSV);
      host.run(app);
    }
  });
  const report = await reportOf(host);
  expect(outcomes(report).samples).toEqual(Array(100).fill('csv'));
  expect(Math.max(...report.profile.addressSpaces.map(({ mappings }) => mappings?.length ?? 0))).toBeLessThan(130);
});

test('no history gives a wrong name without a mark', async () => {
  const [programs, libraries] = [
    [APP, TOOL],
    [CSV, XML],
  ];
  const ACTS = {
    fork: (host, process) => host.fork(process),
    exec: (host, process, choice) => host.exec(process, programs[choice % 2], choice < 6),
    dlopen: (host, process, choice) => host.dlopen(process, libraries[choice % 2]),
    dlclose: (host, process) => host.dlclose(process),
    exit: (host, process, choice) => host.exit(process, choice < 3),
    replace: (host, _, choice) => host.replace([...programs, ...libraries][choice % 4]),
    unshare: (host, process, choice) => choice < 3 && host.unshare(process, [APP, CSV]),
    run: (host, process, choice) => host.run(process, choice % process.loaded.length),
    sleep: (host, process, choice) => host.sleep(process, choice % process.loaded.length),
  } satisfies Record<string, (host: SimulatedHost, process: SimulatedProcess, choice: number) => unknown>;
  type Step = { act: keyof typeof ACTS; who: number; choice: number; luck: number };
  const steps = (acts: Step['act'][], most: number) =>
    fc.array(fc.record({ act: fc.constantFrom(...acts), who: fc.nat(7), choice: fc.nat(7), luck: fc.nat(11) }), {
      maxLength: most,
      size: 'max',
    });
  const every = Object.keys(ACTS) as Step['act'][];
  const histories = fc.record({
    before: steps([...every, 'fork'], 15),
    during: steps([...every, 'fork', 'dlopen', 'run', 'run', 'run', 'run'], 60),
    after: steps(['exit', 'replace'], 2),
    randomises: fc.boolean(),
    loses: fc.boolean(),
    attaches: fc.boolean(),
  });

  const found = { all: 0, proved: 0, provedInExited: 0, wrongButMarked: 0 };
  const property = fc.asyncProperty(histories, async ({ before, during, after, randomises, loses, attaches }) => {
    const host = new SimulatedHost(randomises);
    const play = (history: Step[]) => {
      for (const { act, who, choice, luck } of history) {
        const process = host.processes[1 + (who % (host.processes.length - 1))] ?? host.fork();
        host.isLosing = loses && luck === 5;
        ACTS[act](host, process, choice);
      }
      host.isLosing = false;
    };
    play(before);
    host.startTrace();
    play(during);
    host.endTrace();
    play(after);

    const report = await reportOf(host, attaches ? copies(host, ...programs, ...libraries) : []);
    const { samples, sleeps } = outcomes(report);
    const truth = [...host.truth.samples, ...host.truth.sleeps];
    const said = [...samples, ...sleeps];
    expect(said.map((name, at) => (/[?)]$/.test(name) ? truth[at] : name))).toEqual(truth);

    const { frames, addressSpaces } = report.profile;
    found.all += truth.length;
    found.proved += said.filter((name, at) => name === truth[at]).length;
    found.wrongButMarked += said.filter((name, at) => name.endsWith('?') && name !== `${truth[at]}?`).length;
    found.provedInExited += leaves(report).filter(
      (name, row) => !/[?)]$/.test(name) && addressSpaces[frames.addressSpace[leafFrame(report, row)]].past,
    ).length;
  });
  await fc.assert(property, { seed: 14, numRuns: 300 });
  expect(found.proved / found.all).toBeGreaterThan(0.25);
  expect(found.provedInExited).toBeGreaterThan(100);
  expect(found.wrongButMarked).toBeGreaterThan(0);
}, 120_000);
