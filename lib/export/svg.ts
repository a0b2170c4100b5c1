import { formatCount, formatDuration, formatPercent } from '@/lib/base/format';
import { STATE_NAMES, type StateName } from '@/lib/profile/profile';
import { describeFilter } from '@/lib/query/filter';
import { markedCallName } from '@/lib/query/function-index';
import type { FlameLabel } from '@/lib/query/prune';
import type { Selection } from '@/lib/query/selection';
import { shapeOf } from '@/lib/query/shape';
import { ROOT } from '@/lib/query/tree-builder';
import { weighTree } from '@/lib/query/weighed-tree';
import { flameOptionsOf, graphOf, walkerOf, type FlameGraph } from '@/lib/views/flame/flame';
import { heaviestFirst } from '@/lib/views/flame/heaviest-first';
import { exportedGraph, partOf, type ExportedGraph } from './graphs';
import { printable } from './plain-text';
import type { ExportQuery } from './query';

const WIDTH = 1400;
const MARGIN = 12;
const TITLE_HEIGHT = 34;
const NOTES_HEIGHT = 28;
const ROW = 17;
const CHARACTER = 6.7;
const NARROWEST = 0.3;

/** For user frames, and the darker for kernel frames. From the Okabe-Ito palette, which colour-blind readers can tell apart. */
const COLOURS: Record<StateName, [string, string]> = {
  USER: ['#9ccbee', '#6fb1e3'],
  SYS: ['#f8d9a0', '#f0b04d'],
  INTR: ['#edc5dc', '#dd9cc2'],
  IDLE: ['#e2e5e9', '#c6cbd2'],
};
const GROUP_COLOUR = '#e9ebef';
const MATCH_COLOUR = '#7fdcb0';

/** One file with no script and nothing to fetch, so that it is safe to open and shows in any ticket. */
export function flameSvg(selection: Selection, query: ExportQuery): string {
  const source = exportedGraph(selection, query);
  const title = `${source.title} of ${selection.report.profile.name}`;
  const hangs = query.layout ? query.layout !== 'flame' : (query.inverted ?? false);
  const graphs = graphsOf(source, query);
  // The filter by state and object is of samples.
  const filter = describeFilter(query.graph ? { ...selection.filter, states: null, objects: null } : selection.filter);
  let top = TITLE_HEIGHT;
  const drawings = graphs.flatMap(({ name, graph }) => {
    const boxes = layOut(graph);
    const rows = boxes.reduce((most, { depth }) => Math.max(most, depth + 1), 1);
    const matches = new Set(graph.search?.labels);
    const zoomed = graph.nodes.total[graph.zoom];
    const notes = [
      name,
      formatValue(zoomed, graph.measure.unit),
      filter,
      query.graph === 'sleeps' && query.syscall.length > 0 && `in ${query.syscall.join(', ')}`,
      query.inverted && 'leaves first',
      graph.search && `${formatPercent(graph.search.matched, zoomed)} matches "${query.search}"`,
      'darker is kernel code, hatched has no name',
    ];
    const notesY = top + 12;
    const firstRowY = top + NOTES_HEIGHT;
    top = firstRowY + rows * ROW + MARGIN;
    return [
      `<text x="${MARGIN}" y="${notesY}" fill="#555c66">${escapeXml(notes.filter(Boolean).join('; '))}</text>`,
      ...boxes.map((box) => {
        const y = firstRowY + (hangs ? box.depth : rows - 1 - box.depth) * ROW;
        return drawBox(graph, box, y, matches.has(graph.nodes.label[box.node]));
      }),
    ];
  });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${top}" viewBox="0 0 ${WIDTH} ${top}" ` +
      'font-family="ui-monospace, Menlo, Consolas, \'DejaVu Sans Mono\', monospace" font-size="11" fill="#16191d">',
    `<title>${escapeXml(title)}</title>`,
    '<defs><pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">' +
      '<rect width="2.5" height="6" fill="#fff" opacity="0.65"/></pattern></defs>',
    `<rect width="${WIDTH}" height="${top}" fill="#fff"/>`,
    `<text x="${MARGIN}" y="26" font-size="15" font-weight="bold">${escapeXml(title)}</text>`,
    ...legend(
      source,
      graphs.map(({ graph }) => graph),
    ),
    ...drawings,
    '</svg>\n',
  ].join('\n');
}

/** One graph, or with `split` one for each state that has any stacks. */
function graphsOf({ rows, measure, parts }: ExportedGraph, query: ExportQuery): { name?: string; graph: FlameGraph }[] {
  const whole = weighTree(rows, shapeOf(query));
  const options = flameOptionsOf(query);
  const graphFor = (state: number): FlameGraph => {
    const { weighed, zoom } = partOf(whole, query, state);
    const graph = graphOf(weighed, walkerOf(weighed, options), measure, { ...options, zoom });
    return query.heavy ? { ...graph, nodes: heaviestFirst(graph.nodes) } : graph;
  };
  if (!query.split) return [{ graph: graphFor(0) }];
  return parts.flatMap((name, state) => (whole.totalIn(state, ROOT) > 0 ? { name, graph: graphFor(state) } : []));
}

interface Box {
  node: number;
  depth: number;
  x: number;
  width: number;
}

function layOut({ nodes, zoom }: FlameGraph): Box[] {
  if (nodes.total[zoom] === 0) return [];
  const fullWidth = WIDTH - 2 * MARGIN;
  const boxes: Box[] = [];
  const nextChildX: number[] = [];
  for (let node = 0; node < nodes.length; node++) {
    const parent = nodes.parent[node];
    const width = node <= zoom ? fullWidth : (nodes.total[node] / nodes.total[zoom]) * fullWidth;
    const x = (nextChildX[node] = parent < 0 ? MARGIN : nextChildX[parent]);
    if (parent >= 0) nextChildX[parent] += width;
    boxes.push({ node, depth: parent < 0 ? 0 : boxes[parent].depth + 1, x, width });
  }
  return boxes.filter(({ width }) => width >= NARROWEST);
}

function legend({ parts }: ExportedGraph, graphs: FlameGraph[]): string[] {
  let x = WIDTH - MARGIN;
  return STATE_NAMES.toReversed().flatMap((state) => {
    if (!graphs.some(({ nodes }) => nodes.states[state])) return [];
    const name = parts[STATE_NAMES.indexOf(state)];
    x -= Math.round(32 + name.length * CHARACTER);
    return `<rect x="${x}" y="16" width="11" height="11" fill="${COLOURS[state][1]}"/><text x="${x + 16}" y="26">${name}</text>`;
  });
}

function drawBox({ nodes, labels, measure }: FlameGraph, { node, x, width }: Box, y: number, isMatch: boolean): string {
  const label = labels[nodes.label[node]];
  const func = label.kind === 'function' ? label : null;
  const inState = (state: StateName): number => nodes.states[state]?.[node] ?? 0;
  const state = STATE_NAMES.reduce((a, b) => (inState(b) > inState(a) ? b : a));
  const isDark = func?.space === 'kernel' || label.kind === 'cause';
  const colour = isMatch ? MATCH_COLOUR : func || isDark ? COLOURS[state][isDark ? 1 : 0] : GROUP_COLOUR;
  const rect = (fill: string): string =>
    `<rect x="${x.toFixed(2)}" y="${y}" width="${Math.max(NARROWEST, width - 0.7).toFixed(2)}" height="${ROW - 1}" fill="${fill}"/>`;
  const name = printable(nameOf(label));
  const details = [
    name,
    func?.object,
    func?.reason,
    `${formatValue(nodes.total[node], measure.unit)}, ${formatPercent(nodes.total[node], measure.total, 2)}`,
  ];
  const room = Math.floor((width - 6) / CHARACTER);
  // The hatching already says UNKNOWN, so a narrow box gives its room to the object.
  const text = shorten(func?.unknown && name.length > room ? name.replace(/^UNKNOWN \(?(.*?)\)?$/, '?$1') : name, room);
  return (
    `<g><title>${details.flatMap((line) => (line ? escapeXml(line) : [])).join('\n')}</title>` +
    rect(colour) +
    (func?.unknown ? rect('url(#hatch)') : '') +
    (text &&
      `<text x="${(x + 3).toFixed(2)}" y="${y + 12}"${func?.unverified || func?.otherNames ? ' font-style="italic"' : ''}>${escapeXml(text)}</text>`) +
    '</g>'
  );
}

function nameOf(label: FlameLabel): string {
  return label.kind === 'function' ? markedCallName(label) : label.name;
}

function formatValue(value: number, unit: string): string {
  return unit === 'nanoseconds' ? formatDuration(value) : `${formatCount(value)} ${unit}`;
}

/** Cuts out the middle, since long names differ at their ends. */
function shorten(text: string, room: number): string {
  const characters = [...text];
  if (characters.length <= room) return text;
  if (room < 4) return '';
  const tail = room < 16 ? 0 : Math.floor(room / 3);
  return `${characters.slice(0, room - 1 - tail).join('')}…${characters.slice(characters.length - tail).join('')}`;
}

function escapeXml(text: string): string {
  return printable(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/&/g, '&amp;')
    .replace(/</g, '&lt;')
    .replace(/>/g, '&gt;');
}
