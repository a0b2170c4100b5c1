'use client';

import { curveBumpX, line, max, rollup } from 'd3';
import { sankey, type SankeyGraph, type SankeyLink, type SankeyNode } from 'd3-sankey';
import { useMemo, useState, type ComponentProps, type ReactNode } from 'react';
import { formatSeconds } from '@/components/charts/format';
import { shortenMiddle } from '@/components/flame/text';
import { HoverCard, useWidth, type Point } from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import type { ChainGraph, ChainLink, ChainNode } from '@/lib/views/waiting/chain-graph';
import { stepLabel } from '@/lib/views/waiting/describe';
import { CAUSE_COLORS } from './cause-colors';
import styles from './chains.module.css';

type LinkFacts = Omit<ChainLink, 'source' | 'target'>;
type PlacedNode = SankeyNode<ChainNode, LinkFacts>;
type PlacedLink = SankeyLink<ChainNode, LinkFacts> & { source: PlacedNode; target: PlacedNode };

const NODE_WIDTH = 8;
/** Room for a line of text above each node, and on each of two thin links. */
const NODE_GAP = 22;
const BANDS_HEIGHT = 130;
const CAUSE_LABELS = 320;
/** The last stretch of the links has no labels. */
const LAST_STRETCH = 110;
/** Below this the diagram scrolls. */
const LEAST_STRETCH = 250;
/** Links change their height within this width, so that none crosses the labels on the rest of a stretch. */
const CURVE_WIDTH = 76;
const SHARE_WIDTH = 50;
const CHARACTER_WIDTH = 7;
const LINE_HEIGHT = 15;

function layOut(
  graph: ChainGraph,
  frameWidth: number,
): SankeyGraph<ChainNode, LinkFacts> & Record<'width' | 'height' | 'stretch', number> {
  const lastBend = max(graph.nodes, ({ column }) => column)! - 1;
  const rows = max(
    rollup(
      graph.nodes,
      ({ length }) => length,
      ({ column }) => column,
    ).values(),
  )!;
  const height = BANDS_HEIGHT + NODE_GAP * rows;
  const stretch = Math.max(LEAST_STRETCH, (frameWidth - CAUSE_LABELS - LAST_STRETCH) / lastBend);
  const placed = sankey<ChainNode, LinkFacts>()
    .nodeAlign(({ column }) => column)
    .nodePadding(NODE_GAP)
    .nodeSort(null)
    .extent([
      [0, NODE_GAP],
      [1, height - 10],
    ])({
    nodes: graph.nodes.map((node) => ({ ...node })),
    links: graph.links.map((link) => ({ ...link, value: link.seconds })),
  });
  for (const node of placed.nodes) {
    node.x0 = Math.min(node.column, lastBend) * stretch + (node.kind === 'cause' ? LAST_STRETCH : 0);
    node.x1 = node.x0 + (node.kind === 'bend' ? 0 : NODE_WIDTH);
  }
  return { ...placed, width: Math.floor(lastBend * stretch + LAST_STRETCH + CAUSE_LABELS), height, stretch };
}

function pathOf({ source: { x1: start = 0 }, target: { x0: end = 0, kind }, y0 = 0, y1 = 0 }: PlacedLink): string {
  const levelFrom = kind === 'cause' ? end : start + CURVE_WIDTH;
  return line().curve(curveBumpX)([
    [start, y0],
    [levelFrom, y1],
    [end, y1],
  ])!;
}

function labelOf({ step }: LinkFacts): string {
  return step ? stepLabel(step) : 'the rest';
}

/** On its link, or above one that would strike it through. */
function labelY({ y1 = 0, width = 0 }: PlacedLink): number {
  return width >= LINE_HEIGHT ? y1 : y1 - (width + LINE_HEIGHT) / 2;
}

interface ChainDiagramProps {
  graph: ChainGraph;
  seconds: number;
  /** A step's key. */
  selected: string;
  onSelect: (step: string) => void;
}

/** From the waiting threads, through those that woke them, to what their time ends in. A link's width is its time. */
export function ChainDiagram({ graph, seconds, selected, onSelect }: ChainDiagramProps): ReactNode {
  const [frame, frameWidth] = useWidth();
  const [hover, setHover] = useState<{ at: Point; link: PlacedLink } | null>(null);
  const { nodes, width, height, stretch, ...placed } = useMemo(() => layOut(graph, frameWidth), [graph, frameWidth]);
  const links = placed.links as PlacedLink[];
  const share = (part = 0): string => formatPercent(part, seconds);
  const fitted = (text: string, pixels: number): string => shortenMiddle(text, Math.floor(pixels / CHARACTER_WIDTH));
  const hasSelection = links.some(({ step }) => step?.key === selected);

  const choosing = (key: string, label: string): ComponentProps<'g'> => ({
    role: 'button',
    tabIndex: 0,
    'aria-label': label,
    'aria-pressed': key === selected,
    onClick: () => onSelect(key),
    onKeyDown(event) {
      if (event.key !== 'Enter' && event.key !== ' ') return;
      event.preventDefault();
      onSelect(key);
    },
  });
  const hovering = (link: PlacedLink): Pick<ComponentProps<'g'>, 'onPointerMove' | 'onPointerLeave'> => ({
    onPointerMove: ({ clientX: x, clientY: y }) => setHover({ at: { x, y }, link }),
    onPointerLeave: () => setHover(null),
  });

  function mark({
    kind,
    label,
    causeKind,
    stepKey,
    value,
    index,
    x0 = 0,
    x1 = 0,
    y0 = 0,
    y1 = 0,
  }: PlacedNode): ReactNode {
    if (kind === 'bend') return null;
    const color = causeKind ? CAUSE_COLORS[causeKind] : kind === 'cause' ? 'var(--border-strong)' : 'var(--text-2)';
    return (
      <g key={index} className={styles.node} {...(stepKey && choosing(stepKey, `${label}, ${share(value)}`))}>
        <title>{label}</title>
        <rect x={x0} y={y0} width={x1 - x0} height={Math.max(1.5, y1 - y0)} rx={2} fill={color} />
        {kind === 'cause' ? (
          <text x={x1 + 8} y={(y0 + y1) / 2} dy="0.35em">
            {fitted(label, CAUSE_LABELS - 90)} <tspan>{share(value)}</tspan>
          </text>
        ) : (
          <text x={x0} y={y0 - 6}>
            {fitted(label, stretch / 2)}
          </text>
        )}
      </g>
    );
  }

  return (
    <div ref={frame} className={styles.diagram}>
      <svg width={width} height={height} role="group" aria-label="Wait chains">
        {links.map((link) => (
          <path
            key={link.index}
            d={pathOf(link)}
            className={styles.band}
            data-choice={link.step !== null}
            data-faded={hasSelection && link.step?.key !== selected}
            stroke={link.endsIn ? CAUSE_COLORS[link.endsIn] : 'var(--border-strong)'}
            strokeWidth={Math.max(1.5, link.width ?? 0)}
            onClick={() => link.step && onSelect(link.step.key)}
            {...hovering(link)}
          />
        ))}
        {nodes.map(mark)}
        {links
          .filter(({ source }) => source.kind === 'threads')
          .map((link) => (
            <g
              key={link.index}
              className={styles.step}
              {...(link.step &&
                choosing(link.step.key, `${link.step.thread}: ${labelOf(link)}, ${share(link.seconds)}`))}
              {...hovering(link)}
            >
              <text x={link.target.x0! - 6} y={labelY(link)} dy="0.35em" textAnchor="end">
                {fitted(labelOf(link), stretch - CURVE_WIDTH - SHARE_WIDTH)} <tspan>{share(link.seconds)}</tspan>
              </text>
            </g>
          ))}
      </svg>
      {hover && (
        <HoverCard at={hover.at}>
          <strong>
            {hover.link.step && `${hover.link.step.thread}: `}
            {labelOf(hover.link)}
          </strong>
          <div>
            {formatSeconds(hover.link.seconds)}, {share(hover.link.seconds)} of the chosen threads’ time
          </div>
          {hover.link.target.kind === 'threads' && (
            <div className="muted">
              {hover.link.step?.doing === 'further' ? 'They lead to' : 'Ended by'} {hover.link.target.label}
            </div>
          )}
          {hover.link.step && <div className="muted">Click for the evidence</div>}
        </HoverCard>
      )}
    </div>
  );
}
