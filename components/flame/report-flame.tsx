'use client';

import { useMemo, type ReactNode } from 'react';
import { useChoice } from '@/components/api';
import type { FlameGraph } from '@/lib/views/flame/flame';
import { CallTree } from './call-tree';
import { COLOUR_MODES, colouringOf } from './colouring';
import { FlameView } from './flame-graph';
import { figuresOf, NodeStates } from './frame-details';
import { useLayout, useOrdered } from './options';

interface ReportFlameProps {
  label: string;
  graph: FlameGraph;
  maxHeight: number;
  zoomParam?: string;
  /** One half of a function's sandwich: it starts at the function, and grows away from the other half. */
  half?: 'callers' | 'callees';
}

/** A flame graph of one report, on or off the CPU. */
export function ReportFlame({ label, maxHeight, zoomParam = 'zoom', half, ...props }: ReportFlameProps): ReactNode {
  const [mode] = useChoice('color', COLOUR_MODES);
  const [layout] = useLayout();
  const graph = useOrdered(props.graph, half !== undefined);
  const colouring = useMemo(() => colouringOf(graph, mode), [graph, mode]);
  const scope = { transforms: !half, links: true, functionPages: !graph.nodes.uninterruptible && !graph.nodes.endsIn };
  if (layout === 'tree' && !half) return <CallTree {...{ graph, colouring, scope, maxHeight }} />;
  return (
    <FlameView
      {...{ label, graph, colouring, scope, zoomParam, maxHeight }}
      icicle={half ? half === 'callees' : layout === 'icicle'}
      rootless={half !== undefined}
      figuresOf={(node) => figuresOf(graph, node)}
      extraOf={(node) => <NodeStates graph={graph} node={node} />}
    />
  );
}
