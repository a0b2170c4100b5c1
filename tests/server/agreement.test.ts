// One figure is the same wherever it stands: in the flame graph, the tables, a function's page, an export or a share link.
import Papa from 'papaparse';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { formatCount, formatPercent } from '@/lib/base/format';
import { REDACTIONS } from '@/lib/team/redactions';
import { views } from '@/lib/views/views';
import { signedOut, tokenOf } from '../support/accounts';
import { acme } from '../support/acme';
import { recordHotProgram } from '../support/hot-program';
import { perfCanRecord, perfWorkshop } from '../support/perf-recording';
import { loadReport, mixedArchive } from '../support/reports';
import { startServer, type TestServer } from '../support/server';
import { hasTools } from '../support/tools';

const shop = perfWorkshop();

const FRACTIONS = `app;main;parse 0.4
app;main;parse;read;vfs_read_[k] 0.35
app;main;walk;walk;[unknown] 1.5
db;main;walk 0.05
`;

const REPORTS = [
  {
    name: 'a LinuxKI trace',
    async upload(server: TestServer) {
      const id = await server.upload(mixedArchive);
      await server.json(`/api/v1/reports/${id}/symbols?name=billing.debug`, { body: acme('billing.debug') });
      return id;
    },
    filters: ['', 'comm=orders&from=10&to=15', 'state=SYS&cpu=1-2', 'pid=145, 146', 'object=billing,vmlinux&to=20'],
  },
  {
    name: 'a perf recording, with weights and inlined functions',
    skip: !perfCanRecord() || !hasTools('g++'),
    upload: (server: TestServer) => recordHotProgram(shop.folder, true).upload(server),
    filters: ['', 'object=hot&from=0.05'],
  },
  {
    name: 'folded stacks that count in fractions',
    upload: (server: TestServer) => server.upload(Buffer.from(FRACTIONS), 'fractions.folded'),
    filters: ['', 'object=(named user code)'],
  },
];

let server: TestServer;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const rounded = (value: number) => Number(value.toPrecision(10));
const sumOf = (rows: any[], field: string) => rounded(rows.reduce((sum, row) => sum + Number(row[field]), 0));
const idOf = ({ space, object, name }: any) => `${space} ${object ?? ''} ${name}`.replace(/ UNKNOWN$/, '');

/** Self and total by function. The frames without a name are one function for each space. */
function figuresOf(rows: any[], self = 'self', total = 'total') {
  const byFunction: Record<string, [number, number]> = {};
  for (const row of rows) {
    const [selfSoFar, totalSoFar] = byFunction[idOf(row)] ?? [0, 0];
    byFunction[idOf(row)] = [rounded(selfSoFar + Number(row[self])), rounded(totalSoFar + Number(row[total]))];
  }
  return byFunction;
}

/** The nodes of a graph as such rows. A function within itself adds nothing to its total. */
function rowsOfGraph({ nodes, labels }: any) {
  const infoAt = (node: number) => {
    const label = labels[nodes.label[node]];
    return label.unknown ? { ...label, object: null } : label;
  };
  const isAtOrAbove = (node: number, id: string) =>
    node > 0 && (idOf(infoAt(node)) === id || isAtOrAbove(nodes.parent[node], id));
  return nodes.parent.slice(1).map((parent: number, before: number) => {
    const [node, info] = [before + 1, infoAt(before + 1)];
    return { ...info, self: nodes.self[node], total: isAtOrAbove(parent, idOf(info)) ? 0 : nodes.total[node] };
  });
}

describe.each(REPORTS)('$name', ({ upload, filters, skip }) => {
  let id: string;
  beforeAll(async () => void (id = skip ? '' : await upload(server)));

  test.skipIf(skip).each(filters)('has the same figures everywhere, with the filter "%s"', async (filter) => {
    const view = (name: string, more = '') =>
      server.json(`/api/v1/reports/${id}/views/${name}?${filter}&limit=100000&${more}`);
    const exported = async (format: string, more = '') => {
      const response = await server.request(`/api/v1/reports/${id}/export?format=${format}&idle=0&${filter}&${more}`);
      expect(response.status, format).toBe(200);
      return Buffer.from(await response.arrayBuffer());
    };
    const csv = async (more = '') =>
      Papa.parse<any>(String(await exported('csv', more)), { header: true, skipEmptyLines: true }).data;

    const { rows, measure } = await view('functions');
    const figures = figuresOf(rows);
    const named = rows.filter(({ unknown }: any) => !unknown);
    const whole = rounded(measure.total);
    const isWeighted = measure.unit !== 'samples';
    expect(named.length).toBeGreaterThan(1);
    expect(Object.keys(figuresOf(named)), 'a named function is one row').toHaveLength(named.length);
    expect(sumOf(rows, 'self')).toBe(whole);

    const graph = await view('flame', 'inlined=0&nodes=50000');
    expect([graph.pruned, rounded(graph.nodes.total[0])]).toEqual([false, whole]);
    expect(figuresOf(rowsOfGraph(graph)), 'the flame graph').toEqual(figures);
    expect(figuresOf(rowsOfGraph(await view('flame', 'nodes=50000'))), 'with inlined functions').toEqual(
      figuresOf((await view('functions', 'inlined=1')).rows),
    );

    const overview = await view('overview');
    expect(rows).toEqual(expect.arrayContaining(overview.topFunctions));
    expect(rounded(overview.naming.named)).toBe(sumOf(named, 'self'));
    const { leaves } = await view('resolution');
    expect([leaves.named, leaves.total].map(rounded), 'resolution').toEqual([sumOf(named, 'self'), whole]);

    for (const row of [...named.slice(0, 6), ...named.filter(({ split }: any) => split).slice(0, 6)]) {
      const page = await view('function', `function=${encodeURIComponent(row.key)}`);
      const total = page.total - page.inlined.total;
      expect([page.self, total].map(rounded), `the page of ${row.name}`).toEqual(figures[idOf(row)]);
      for (const part of row.split ?? [row]) expect(page.states[part.state]).toBeCloseTo(part.total);
    }

    for (const table of [...(overview.has.threads ? ['processes', 'commands', 'threads'] : []), 'objects']) {
      const groups = (await view(table)).rows;
      expect(sumOf(groups, 'value'), table).toBe(whole);
      expect(
        (await csv(`table=${table}`)).map((row) => [row.name, Number(row[isWeighted ? 'weight' : 'samples'])]),
      ).toEqual(groups.map(({ name, value }: any) => [name, value]));
      // A click on a row selects just what the row counts.
      for (const row of groups.filter((each: any) => each.filter && each.value > 0).slice(0, 4)) {
        const narrowed = new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(filter)), ...row.filter });
        const chosen = await server.json(`/api/v1/reports/${id}/views/functions?${narrowed}&limit=100000`);
        expect(sumOf(chosen.rows, 'self'), `${table}: ${row.name}`).toBe(rounded(row.value));
      }
    }

    const fields = isWeighted ? ['selfWeight', 'totalWeight'] : [];
    expect(figuresOf(JSON.parse(String(await exported('json'))).functions, ...fields), 'JSON').toEqual(figures);
    expect(figuresOf(await csv(), ...fields), 'CSV').toEqual(figures);

    const summary = String(await exported('markdown')).replace(/ +/g, ' ');
    const text = String(await exported('text')).replace(/ +/g, ' ');
    for (const { name, self, total, selfSamples, split } of overview.topFunctions) {
      const shares = [self, total].map((value) => formatPercent(value, measure.total));
      const line = summary
        .split('\n')
        .find((each) => each.startsWith(`| ${shares.join(' | ')} |`) && each.includes(name));
      expect(line, `${name} in the summary`).toBeDefined();
      if (!split)
        expect(
          text.split('\n').find((each) => each.startsWith(` ${formatCount(selfSamples)} `) && each.includes(name)),
        ).toBeDefined();
    }
    for (const { state, reason, value } of overview.naming.reasons) {
      expect(text).toMatch(
        new RegExp(`${state} ${reason}: \\S+ samples? \\(${formatPercent(value, measure.total)} of`),
      );
    }

    const svg = String(await exported('svg', 'inlined=0'));
    for (const node of graph.nodes.total.keys()) {
      const total = graph.nodes.total[node];
      if (total > whole / 100) expect(svg).toContain(`, ${formatPercent(total, measure.total, 2)}</title>`);
    }

    // A stack file may count in another unit, so it is compared in shares.
    const sharesOf = (table: any) =>
      Object.fromEntries(
        Object.entries(figuresOf(table.rows)).map(([func, pair]) => [
          func,
          pair.map((value) => (value / table.measure.total).toFixed(6)),
        ]),
      );
    for (const format of ['folded', 'pprof', 'speedscope']) {
      const readBack = await loadReport({ name: `export.${format}`, bytes: await exported(format) });
      expect(sharesOf(views.functions.answer(readBack, new URLSearchParams('limit=100000'))), format).toEqual(
        sharesOf({ rows, measure }),
      );
    }

    for (const redactions of [[], [...REDACTIONS]]) {
      const json = { reportId: id, view: `functions?${new URLSearchParams(filter)}`.replace(/\?$/, ''), redactions };
      const link = await server.json('/api/v1/share-links', { json });
      const opened = new URL(link.url).searchParams;
      const shared = await signedOut(server).json(
        `/api/v1/shares/${tokenOf(link.url)}/views/functions?${opened}&limit=100000`,
      );
      const withoutNames = (table: any[]) => table.map(({ state, self, total }) => [state, self, total].join()).sort();
      expect([shared.measure, withoutNames(shared.rows)], `a link that hides [${redactions}]`).toEqual([
        measure,
        withoutNames(rows),
      ]);
    }
  });
});

test('parse_order has one total, in Functions and in a comparison', async () => {
  const id = await server.upload(mixedArchive);
  const query = 'comm=orders&from=10&to=15&search=parse_order';
  const { rows, measure } = await server.json(`/api/v1/reports/${id}/views/functions?${query}`);
  expect(rows).toMatchObject([
    {
      total: 58,
      split: [
        { state: 'USER', total: 50 },
        { state: 'SYS', total: 8 },
      ],
    },
  ]);
  expect((await server.json(`/api/v1/comparisons/${id}/${id}?${query}`)).rows).toMatchObject([
    { states: ['USER', 'SYS'], totalAfter: expect.closeTo((100 * 58) / measure.total) },
  ]);
});
