'use client';

import { sankey, sankeyLinkHorizontal, type SankeyLink, type SankeyNode } from 'd3-sankey';
import { useId, useMemo, useState, type ReactNode } from 'react';
import { formatMeasured } from '@/components/charts/format';
import { HoverCard, stateColor, useWidth, type Point } from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import { SPACE_NAMES, STATE_NAMES, type StateName } from '@/lib/profile/profile';
import { isReason, type Reason } from '@/lib/profile/reasons';
import type { Flow, Outcome } from '@/lib/views/resolution/resolution';
import { outcomeMeaning, outcomeName, RESOLVER_NAMES } from './outcomes';
import styles from './resolution.module.css';

interface Stop {
  id: string;
  label: string;
  color: string;
  outcome?: Outcome;
}

interface Band {
  state: StateName;
  isUnknown: boolean;
  flows: Flow[];
}

interface FlowDiagramProps {
  flows: Flow[];
  unit: string;
  selected: string;
  onSelect: (reason: Reason) => void;
}

const NODE_WIDTH = 10;
const NODE_GAP = 17;
const LEFT_LABELS = 92;
const RIGHT_LABELS = 190;
/** Below this the diagram scrolls, and its labels stay apart. */
const LEAST_WIDTH = 520;

/** Each resolver has outcomes of its own, named first, so that no bands cross. */
function inOrder(flows: Flow[]): Flow[] {
  const rank = ({ space, outcome }: Flow): number =>
    SPACE_NAMES.indexOf(space) * 3 + (isReason(outcome) ? 2 : +(outcome === 'unverified'));
  return flows.toSorted((a, b) => rank(a) - rank(b) || b.value - a.value);
}

const outcomeId = ({ space, outcome }: Flow): string => `${space} ${outcome}`;

function stopsOf(flows: Flow[]): Stop[] {
  const stops = [
    ...STATE_NAMES.filter((state) => flows.some((flow) => flow.state === state)).map((state) => ({
      id: state,
      label: state,
      color: stateColor(state),
    })),
    ...flows.map(({ space }) => ({ id: space, label: RESOLVER_NAMES[space], color: 'var(--text-2)' })),
    ...flows.map((flow) => ({
      id: outcomeId(flow),
      outcome: flow.outcome,
      label: outcomeName(flow.outcome),
      color: isReason(flow.outcome) ? 'var(--muted)' : `var(--${flow.outcome === 'named' ? 'success' : 'warning'})`,
    })),
  ];
  return [...new Map(stops.map((stop) => [stop.id, stop])).values()];
}

function bandsOf(flows: Flow[]): SankeyLink<Stop, Band>[] {
  const intoResolvers = new Map<string, SankeyLink<Stop, Band>>();
  for (const flow of flows) {
    const { state, space } = flow;
    const band = intoResolvers.get(state + space) ?? {
      source: state,
      target: space,
      value: 0,
      state,
      isUnknown: false,
      flows: [],
    };
    band.value += flow.value;
    band.flows.push(flow);
    intoResolvers.set(state + space, band);
  }
  const intoOutcomes = flows.map((flow) => ({
    source: flow.space,
    target: outcomeId(flow),
    value: flow.value,
    state: flow.state,
    isUnknown: isReason(flow.outcome),
    flows: [flow],
  }));
  return [...intoResolvers.values(), ...intoOutcomes];
}

/** Busy samples from their state, through the resolver of their leaf, to a name or a reason. */
export function FlowDiagram({ flows, unit, selected, onSelect }: FlowDiagramProps): ReactNode {
  const [frame, frameWidth] = useWidth();
  const hatchId = useId();
  const [hover, setHover] = useState<{ at: Point; band: SankeyLink<Stop, Band> } | null>(null);
  const width = Math.max(LEAST_WIDTH, frameWidth);
  const total = flows.reduce((sum, { value }) => sum + value, 0);
  const height = 170 + NODE_GAP * new Set(flows.map(outcomeId)).size;
  const { nodes, links } = useMemo(
    () =>
      sankey<Stop, Band>()
        .nodeId(({ id }) => id)
        .nodeWidth(NODE_WIDTH)
        .nodePadding(NODE_GAP)
        .nodeSort(null)
        .linkSort(
          (a, b) =>
            (a.target as SankeyNode<Stop, Band>).index! - (b.target as SankeyNode<Stop, Band>).index! ||
            STATE_NAMES.indexOf(a.state) - STATE_NAMES.indexOf(b.state),
        )
        .extent([
          [LEFT_LABELS, 8],
          [width - RIGHT_LABELS, height - 8],
        ])({ nodes: stopsOf(inOrder(flows)), links: bandsOf(flows) }),
    [flows, width, height],
  );
  const pathOf = sankeyLinkHorizontal<Stop, Band>();
  const hasSelection = flows.some(({ outcome }) => outcome === selected);

  return (
    <div ref={frame} className={styles.flow}>
      <svg width={width} height={height} role="group" aria-label="Busy samples by state, resolver and outcome">
        <defs>
          {STATE_NAMES.map((state) => (
            <pattern
              key={state}
              id={hatchId + state}
              width={4.5}
              height={4.5}
              patternUnits="userSpaceOnUse"
              patternTransform="rotate(45)"
            >
              <rect width={4.5} height={4.5} fill={stateColor(state)} opacity={0.2} />
              <rect width={1.6} height={4.5} fill={stateColor(state)} />
            </pattern>
          ))}
        </defs>
        {links.map((band) => (
          <path
            key={band.index}
            d={pathOf(band) ?? ''}
            className={styles.band}
            data-unknown={band.isUnknown}
            data-faded={hasSelection && !band.flows.some(({ outcome }) => outcome === selected)}
            stroke={band.isUnknown ? `url(#${hatchId}${band.state})` : stateColor(band.state)}
            strokeWidth={Math.max(1.5, band.width ?? 0)}
            onPointerMove={({ clientX: x, clientY: y }) => setHover({ at: { x, y }, band })}
            onPointerLeave={() => setHover(null)}
            onClick={() => band.isUnknown && onSelect(band.flows[0].outcome as Reason)}
          />
        ))}
        {nodes.map((node) => (
          <StopMark
            key={node.id}
            node={node}
            total={total}
            isSelected={node.outcome === selected}
            onSelect={onSelect}
          />
        ))}
      </svg>
      {hover && (
        <HoverCard at={hover.at}>
          <strong>
            {hover.band.state} → {(hover.band.target as Stop).label}
          </strong>
          <div>
            {formatMeasured(hover.band.value, unit)}, {formatPercent(hover.band.value, total)} of busy
          </div>
          {(hover.band.target as Stop).outcome && (
            <div className="muted">{outcomeMeaning(hover.band.flows[0].outcome)}</div>
          )}
        </HoverCard>
      )}
    </div>
  );
}

function StopMark(props: {
  node: SankeyNode<Stop, Band>;
  total: number;
  isSelected: boolean;
  onSelect: (reason: Reason) => void;
}): ReactNode {
  const { node, total, isSelected, onSelect } = props;
  const { x0 = 0, x1 = 0, y0 = 0, y1 = 0, value = 0, outcome } = node;
  const place = outcome ? { x: x1 + 8, textAnchor: 'start' as const } : { x: x0 - 8, textAnchor: 'end' as const };
  const reason = outcome && isReason(outcome) ? outcome : null;
  const choosing = reason && {
    role: 'button',
    tabIndex: 0,
    'aria-label': `${reason}, ${formatPercent(value, total)}`,
    'aria-pressed': isSelected,
    onClick: () => onSelect(reason),
    onKeyDown: (event: React.KeyboardEvent) => {
      if (event.key !== 'Enter' && event.key !== ' ') return;
      event.preventDefault();
      onSelect(reason);
    },
  };
  return (
    <g className={styles.stop} {...choosing}>
      {outcome && <title>{outcomeMeaning(outcome)}</title>}
      <rect x={x0} y={y0} width={x1 - x0} height={Math.max(1.5, y1 - y0)} rx={2} fill={node.color} />
      <text {...place} y={(y0 + y1) / 2} dy="0.35em">
        {node.label} <tspan>{formatPercent(value, total)}</tspan>
      </text>
    </g>
  );
}
