import { schemeTableau10 } from 'd3';
import type { LegendEntry } from '@/components/charts/legend';
import { stateColor } from '@/components/ui/state-marks';
import { CAUSE_COLORS } from '@/components/waiting/cause-colors';
import { STATE_NAMES } from '@/lib/profile/profile';
import { pathStep } from '@/lib/query/keys';
import type { FlameLabel } from '@/lib/query/prune';
import type { DiffFlameGraph } from '@/lib/views/compare/diff-flame';
import type { FlameGraph } from '@/lib/views/flame/flame';

/** A CSS colour, and how much of it is mixed into the background. */
export interface Shade {
  color: string;
  strength: number;
}

export interface Colouring {
  shadeOf: (node: number) => Shade;
  /** Colours and fractions of a thin strip under a node whose samples are of several kinds. */
  stripOf?: (node: number) => [color: string, fraction: number][];
  legend: LegendEntry[];
}

export const COLOUR_MODES = ['state', 'space', 'object'] as const;
export type ColourMode = (typeof COLOUR_MODES)[number];

const FAINT = 0.32;
const STRONG = 0.62;
const NEUTRAL: Shade = { color: 'var(--muted)', strength: 0.18 };
const SPACE_COLORS = { user: 'var(--user-frame)', kernel: 'var(--kernel-frame)', gpu: 'var(--gpu)' };

function legendEntry(label: string, color: string, strength = STRONG): LegendEntry {
  return { label, color: `color-mix(in srgb, ${color} ${100 * strength}%, var(--surface))` };
}

const SIDE_LEGEND = [
  legendEntry('faint: user frame', 'var(--muted)', FAINT),
  legendEntry('strong: kernel frame', 'var(--muted)'),
];

/** The hue is that of the largest part. User frames are faint, and kernel frames strong. */
function byParts(graph: FlameGraph, parts: { label: string; color: string; values: number[] }[]): Colouring {
  const { nodes, labels } = graph;
  return {
    shadeOf(node) {
      const label = labels[nodes.label[node]];
      if ((label.kind !== 'function' && label.kind !== 'cause') || parts.length === 0) return NEUTRAL;
      const { color } = parts.reduce((best, part) => (part.values[node] > best.values[node] ? part : best));
      return { color, strength: label.kind === 'function' && label.space !== 'kernel' ? FAINT : STRONG };
    },
    stripOf: (node) =>
      parts
        .filter(({ values }) => values[node] > 0)
        .map(({ color, values }) => [color, values[node] / nodes.total[node]]),
    legend: [...parts.map(({ label, color }) => ({ label, color })), ...SIDE_LEGEND],
  };
}

function byLabel(
  graph: FlameGraph,
  shade: (label: FlameLabel & { kind: 'function' }) => Shade,
  legend: LegendEntry[],
): Colouring {
  const shadeOf = (node: number): Shade => {
    const label = graph.labels[graph.nodes.label[node]];
    return label.kind === 'function' ? shade(label) : NEUTRAL;
  };
  return { shadeOf, legend };
}

export function colouringOf(graph: FlameGraph, mode: ColourMode): Colouring {
  const { states, uninterruptible, endsIn, total } = graph.nodes;
  if (mode === 'space') {
    const legend = [legendEntry('user frame', SPACE_COLORS.user), legendEntry('kernel frame', SPACE_COLORS.kernel)];
    return byLabel(graph, ({ space }) => ({ color: SPACE_COLORS[space], strength: 0.45 }), legend);
  }
  if (mode === 'object') {
    const colorOf = (object: string): string =>
      schemeTableau10[parseInt(pathStep(object), 36) % schemeTableau10.length];
    return byLabel(graph, ({ object }) => ({ color: colorOf(object ?? ''), strength: 0.5 }), []);
  }
  if (endsIn) {
    const parts = [
      { label: 'running', color: CAUSE_COLORS.cpu, values: endsIn.running },
      { label: 'run queue', color: CAUSE_COLORS['run-queue'], values: endsIn.queued },
      { label: 'disk or network', color: CAUSE_COLORS.disk, values: endsIn.device },
      { label: 'timer or unknown', color: CAUSE_COLORS.timer, values: endsIn.other },
    ];
    return byParts(
      graph,
      parts.flatMap(({ values, ...part }) => (values ? { ...part, values } : [])),
    );
  }
  if (uninterruptible) {
    return byParts(graph, [
      {
        label: 'ordinary sleep',
        color: 'var(--sleep)',
        values: total.map((value, node) => value - uninterruptible[node]),
      },
      { label: 'uninterruptible', color: 'var(--grew)', values: uninterruptible },
    ]);
  }
  return byParts(
    graph,
    STATE_NAMES.flatMap((state) =>
      states[state] ? [{ label: state, color: stateColor(state), values: states[state] }] : [],
    ),
  );
}

/** The depth of colour is the size of the change, against the largest in the graph. Noise stays grey. */
export function colouringOfChange({ nodes }: DiffFlameGraph): Colouring {
  const changeOf = (node: number): number => (nodes.withinNoise[node] ? 0 : nodes.after[node] - nodes.before[node]);
  const largest = nodes.parent.reduce((most, _, node) => Math.max(most, Math.abs(changeOf(node))), 0);
  return {
    shadeOf(node) {
      const change = changeOf(node);
      if (change === 0) return NEUTRAL;
      const step = Math.round(8 * Math.sqrt(Math.abs(change) / largest));
      return { color: change > 0 ? 'var(--grew)' : 'var(--shrank)', strength: 0.2 + 0.06 * step };
    },
    legend: [
      legendEntry('grew', 'var(--grew)'),
      legendEntry('shrank', 'var(--shrank)'),
      legendEntry('unchanged, or within noise', NEUTRAL.color, NEUTRAL.strength),
    ],
  };
}
