import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { frameAddress, type Profile } from '@/lib/profile/profile';
import { objectPathOf, type Report } from '@/lib/profile/report';
import { importChecked, jsonOf, profileOf, rowsOf, tally } from '@/tests/support/importers';
import { corpusArchive, loadReport } from '@/tests/support/reports';
import { corpus, hasCorpus } from '@/tests/support/shared';
import { hasTools } from '@/tests/support/tools';

const read = (path: string) => readFileSync(corpus(path));
const filesIn = (folder: string, pattern: RegExp) =>
  hasCorpus ? readdirSync(corpus(folder)).filter((name) => pattern.test(name)) : [];
const output = (command: string, ...args: string[]) =>
  String(
    execFileSync(command, args, {
      maxBuffer: 2 ** 28,
      stdio: ['ignore', 'pipe', 'ignore'],
      env: { ...process.env, CGO_ENABLED: '0', DEBUGINFOD_URLS: '' },
    }),
  );
const sum = (column: Float64Array) => column.reduce((total, value) => total + value, 0);
/** Names of one address in libc, of which perf prefers the longest and Tickscope the shortest. */
const ALIASES: Record<string, string> = {
  open: 'open64',
  fstatat: 'fstatat64',
  __fork: '__libc_fork',
  __open_nocancel: '__open64_nocancel',
};

/** perf leaves out parameters, and does not know whose a stub is. */
function asPerfNames(name: string) {
  if (name.endsWith('@plt')) return '@plt';
  return ALIASES[name] ?? name.replace(/(?<=[\w>])\(.*/, '');
}

/** The samples of perf's own text, frames leaf first, read without the importer. */
function scriptSamples(path: string) {
  const text = String(gunzipSync(read(path))).replace(/^#.*\n/gm, '');
  return text
    .trim()
    .split('\n\n')
    .map((block) => {
      const [heading, ...lines] = block.split('\n');
      const [, comm, tid] = /^(.*?) +(-?\d+) \[/.exec(heading)!;
      const frames = lines
        .map((line) => /^\s*(\w+) (.*?)(?:\+0x\w+)? \(([/[].*)\)$/.exec(line)!)
        .map(([, address, name, object]) => ({ address, name, object }));
      return { comm, tid: Number(tid), frames };
    });
}

/** In perf's order, with frames leaf first and without inlined calls. */
function ownSamples(report: Report) {
  const { names } = report;
  return rowsOf(report)
    .sort((a, b) => a.timeNs! - b.timeNs!)
    .map((row) => ({
      ...row,
      frames: row.frames.reverse().map((frame) => ({ frame, func: names.functions[names.frames.func[frame]] })),
    }));
}

describe.skipIf(!hasCorpus)('the corpus’s perf recordings', () => {
  const symbols = ['perf/kallsyms.gz', 'perf/perf-133.map', 'symbols/acme', 'symbols/system'].map(corpus);
  const isSupplied = (object: string) => /^\[kernel|^\/opt\/acme\/(?!.*deleted)|libc\.so|perf-133/.test(object);

  it('gives perf report’s count for every function that it names', async () => {
    const report = await importChecked('perf-data', read('perf/perf.data'), symbols);
    const lines = [
      ...String(read('perf/perf.report.txt')).matchAll(
        /^ +[\d.]+% +(\d+) {2}.{15} {2}(.{20}) {2}\[.\] (?!0x)(.*?) *$/gm,
      ),
    ];
    const named = lines.filter((line) => !/^(bash|ld-linux|libproc|\[vdso)/.test(line[2]));
    const expected = tally(
      named,
      (line) => asPerfNames(line[3]),
      (line) => Number(line[1]),
    );
    const leaves = tally(ownSamples(report), ({ frames }) => asPerfNames(frames[0].func.name));
    expect(named.length).toBeGreaterThan(200);
    expect(leaves).toMatchObject(expected);
    expect(await jsonOf(report)).toMatchObject({ samples: 1990 });
  });

  it('gives perf script’s threads and stacks', async () => {
    const report = await loadReport(corpus('perf/perf.data'), symbols);
    const expected = scriptSamples('perf/perf.script.txt.gz');
    const own = ownSamples(report);
    expect(own.map(({ thread, frames }) => [thread.name, thread.tid, frames.length])).toEqual(
      expected.map(({ comm, tid, frames }) => [comm, tid, frames.length]),
    );
    const differences = expected.flatMap(({ frames }, row) =>
      frames.flatMap(({ name, object }, depth) => {
        const { func } = own[row].frames[depth];
        const isSame = name === '[unknown]' || !isSupplied(object) || asPerfNames(func.name) === asPerfNames(name);
        const isInPlace =
          !object.startsWith('/opt') || objectPathOf(report.names, func) === object.replace(' (deleted)', '');
        return isSame && isInPlace ? [] : [`${name} (${object}) is ${func.name}`];
      }),
    );
    expect(tally(differences, String)).toEqual({});
  });

  it('refuses the debug file of another build', async () => {
    const json = await jsonOf(
      await loadReport(corpus('perf/perf.data'), [corpus('symbols/other-build/billing.debug')]),
    );
    expect(json.unknown.filter(({ object }: any) => object === '/opt/acme/billing')).toMatchObject([
      { reason: 'symbols-mismatch' },
    ]);
  });

  it('names the unknown frames of perf script’s text as it names the recording’s', async () => {
    const all = [...symbols, corpus('symbols/debug')];
    const rows = async (report: Report) =>
      (await jsonOf(report)).functions
        .filter(({ object }: any) => object === '/opt/acme/billing')
        .map(({ state, name, self, total }: any) => [state, name, self, total])
        .sort();
    const expected = await rows(await loadReport(corpus('perf/perf.data'), all));
    expect(expected.length).toBeGreaterThan(3);
    expect(await rows(await importChecked('perf-script', read('perf/perf.script.txt.gz'), all))).toEqual(expected);
  });

  it('unwinds at least as far as perf, through the same addresses, where the binaries are supplied', async () => {
    const report = await importChecked('perf-data', read('perf/perf-dwarf.data'), symbols);
    const own = ownSamples(report);
    let callers = 0;
    scriptSamples('perf/perf-dwarf.script.txt.gz').forEach(({ frames }, row) => {
      const lacking = frames.findIndex(({ object }) => !isSupplied(object));
      const expected = frames
        .slice(0, lacking < 0 ? undefined : lacking + 1)
        .filter(({ object }) => object !== '[unknown]');
      const offsets = own[row].frames.slice(0, expected.length).map(({ frame }) => {
        const { frames } = report.profile;
        return (frameAddress(frames, frame) - BigInt(frames.space[frame] === 0 ? frames.flags[frame] : 0)) & 0xfffn;
      });
      expect(offsets, `sample ${row}`).toEqual(expected.map(({ address }) => BigInt(`0x${address}`) & 0xfffn));
      callers += expected.slice(1).filter(({ object }) => object.startsWith('/')).length;
    });
    expect(callers).toBeGreaterThan(1000);
  });
});

describe.skipIf(!hasCorpus)('other projects’ recordings', () => {
  /** FlameGraph's way with names. */
  const tidy = (name: string) =>
    (/\.\(.*\)\./.test(name) ? name : name.replace(/\((?!anonymous namespace\)).*/, ''))
      .replaceAll(';', ':')
      .replace(/["']/g, '');

  function collapsed({ events: [{ samples }], stacks, frames, labels, threads }: Profile, rows: number) {
    const lines = Array.from({ length: rows }, (_, row) => {
      const comm = threads[samples.thread[row]].name.replaceAll(' ', '_');
      const names = [];
      for (let stack = samples.stack[row]; stack >= 0; stack = stacks.parent[stack]) {
        const { name } = labels[frames.label[stacks.frame[stack]]];
        names.unshift(
          name === null
            ? '?'
            : tidy(name)
                .replace(comm.startsWith('java') ? /^L(?=.*\/)/ : /^/, '')
                .replaceAll('->', ';'),
        );
      }
      return { stack: [comm, ...names.filter(Boolean)].join(';'), weight: samples.weight?.[row] ?? 1 };
    });
    return tally(
      lines,
      ({ stack }) => stack,
      ({ weight }) => weight,
    );
  }

  it.each(filesIn('public/perf-script', /(\d|dcpu)\.txt$/))('%s has FlameGraph’s stacks and weights', async (name) => {
    const text = read(`public/perf-script/${name}`);
    const key = read(`public/perf-script/${name.replace('.txt', '-collapsed-all.txt')}`);
    const profile = await profileOf(corpus(`public/perf-script/${name}`));
    expect(profile.warnings).toEqual([]);
    const lines = String(key)
      .trim()
      .split('\n')
      .map((line) => /^(.*) (\d+)$/.exec(line)!);
    const expected = tally(
      lines,
      (line) => line[1].replace(/_\[[kji]\]/g, '').replace(/;(\[[^;]*\]| )(?=;|$)/g, ';?'),
      (line) => Number(line[2]),
    );
    // FlameGraph loses a last sample that no blank line follows.
    const losesLast = !String(text).endsWith('\n\n') && profile.events.length === 1;
    expect(collapsed(profile, profile.events[0].samples.length - Number(losesLast))).toEqual(expected);
    await importChecked('perf-script', text);
    await importChecked('folded', key);
  });

  describe.skipIf(!hasTools('perf'))('perf.data', () => {
    it.each(filesIn('public/perf-data', /^perf\.data(?!.*buildids)/))(
      '%s has perf’s totals, objects and build ids',
      async (name) => {
        const path = corpus(`public/perf-data/${name}`);
        const report = await importChecked('perf-data', readFileSync(path));
        const { events, addressSpaces, kernel, recording } = report.profile;
        const stats = output('perf', 'report', '-f', '--stats', '-i', path);
        const [total, ...counts] = [...stats.matchAll(/ SAMPLE events: +(\d+)/g)].map((match) => Number(match[1]));
        expect(events.map(({ samples }) => samples.length).filter(Boolean)).toEqual(counts);
        expect(recording.records).toBe(Number(/TOTAL events: +(\d+)/.exec(stats)![1]));

        const lines = [
          ...output('perf', 'script', '-f', '-G', '-F', 'tid,period,ip,dso', '-i', path).matchAll(
            /(-?\d+) +(\d+) +(\w+) \((.*)\)/g,
          ),
        ];
        expect(lines).toHaveLength(total);
        const rows = events.flatMap((event) => rowsOf(report, event));
        const placeOf = (object: string | null) =>
          object?.startsWith('/') && !/\.ko$|perf-\d+\.map$/.test(object) ? object.replace(' (deleted)', '') : '';
        expect(
          tally(
            rows,
            ({ thread, frames, functions }) =>
              `${thread.tid ?? -1} ${frameAddress(report.profile.frames, frames.at(-1)!).toString(16)} ${placeOf(objectPathOf(report.names, functions.at(-1)!))}`,
            ({ value }) => value,
          ),
        ).toEqual(
          tally(
            lines,
            (line) => `${line[1]} ${line[3]} ${placeOf(line[4])}`,
            (line) => Number(line[2]),
          ),
        );

        if (!existsSync(`${path}.buildids`)) return;
        const key = new Map(
          [...String(readFileSync(`${path}.buildids`)).matchAll(/^(\w+) +(.*)/gm)].map(([, id, file]) => [file, id]),
        );
        expect(kernel.buildId).toBe(key.get('[kernel.kallsyms]'));
        const mappings = addressSpaces.flatMap((space) => space.mappings ?? []);
        expect(mappings.map(({ buildId }) => buildId?.padEnd(40, '0'))).toEqual(
          mappings.map(({ path, deleted }) => key.get(deleted ? `${path} (deleted)` : path)?.padEnd(40, '0')),
        );
      },
    );
  });

  describe.skipIf(!hasTools('go'))('pprof', () => {
    it.each(filesIn('public/pprof', /\.(gz|pprof)$/))('%s has the totals of go tool pprof', async (name) => {
      const path = corpus(`public/pprof/${name}`);
      const { events } = name.startsWith('large')
        ? await profileOf(path)
        : (await importChecked('pprof', readFileSync(path))).profile;
      const [heading, ...lines] = output('go', 'tool', 'pprof', '-symbolize=none', '-raw', path)
        .split(/^(?:Samples:|Locations)$/m)[1]
        .trim()
        .split('\n');
      const values = lines
        .filter((line) => /^[ \d]+:/.test(line))
        .map((line) => line.split(':')[0].trim().split(/ +/).map(Number));
      const expected = heading
        .split(' ')
        .map((type, index) => [type.split('/')[0], values.reduce((total, row) => total + row[index], 0)]);
      expect(events.map(({ name, samples }) => [name, sum(samples.weight ?? samples.count!)])).toEqual(expected);
    });
  });
});

describe.skipIf(!hasCorpus)('kiinfo’s text for the corpus', () => {
  const keyOf = (folder: string) => JSON.parse(String(read(`linuxki/${folder}/expected.json`)));

  it('gives the archive’s states, CPUs and thread times from -kitrace, and doubts cleanup_module', async () => {
    const report = await importChecked('kitrace', read('linuxki/mixed/kitrace.txt.gz'));
    const json = await jsonOf(report);
    const { samples, states, cpus } = keyOf('mixed');
    expect(json).toMatchObject({ samples, states, cpus });
    expect(report.profile.warnings).toEqual([]);
    expect(json.functions.filter(({ doubt }: any) => doubt && doubt !== 'trace-gap')).toMatchObject([
      { name: 'cleanup_module', self: 102 },
    ]);
    const times = (thread: any) => [
      thread.tid,
      ...[thread.runSeconds, thread.runQueueSeconds, thread.sleepSeconds].map((seconds) => expect.closeTo(seconds, 1)),
    ];
    const fromArchive = (await jsonOf(await loadReport(corpusArchive('mixed')))).threads.filter(
      (thread: any) => thread.samples > 50 && thread.tid > 0,
    );
    expect(fromArchive.length).toBeGreaterThan(5);
    expect(
      json.threads.map((thread: any) => [thread.tid, thread.runSeconds, thread.runQueueSeconds, thread.sleepSeconds]),
    ).toEqual(expect.arrayContaining(fromArchive.map(times)));
  });

  it.each(['idle', 'lost-leaf', 'mixed', 'mixed-after', 'network', 'no-maps', 'postgres', 'unknown-split'])(
    'gives the states of %s from -kiprof',
    async (folder) => {
      const json = await jsonOf(await importChecked('kiprof', read(`linuxki/${folder}/kiprof.txt`)));
      const { samples, states } = keyOf(folder);
      // Percentages of a million samples cannot give whole counts.
      expect(json).toMatchObject({ samples, states: folder === 'unknown-split' ? { USER: states.USER } : states });
      expect(json.warnings.filter((warning: string) => /merged|could not be read/.test(warning))).toEqual([]);
    },
  );
});
