'use client';

import { useMemo, type ReactNode } from 'react';
import { useChoice } from '@/components/api';
import type { FlameGraph } from '@/lib/analysis/results';
import { COLOUR_MODES, colouringOf } from './colouring';
import { FlameView } from './flame-graph';
import { figuresOf, NodeStates } from './frame-details';

interface ReportFlameProps {
  label: string;
  graph: FlameGraph;
  icicle: boolean;
  maxHeight: number;
  zoomParam?: string;
  transforms?: boolean;
}

/** A flame graph of one report, on or off the CPU. */
export function ReportFlame({ graph, zoomParam = 'zoom', transforms = true, ...rest }: ReportFlameProps): ReactNode {
  const [mode] = useChoice('color', COLOUR_MODES);
  return (
    <FlameView
      {...rest}
      graph={graph}
      zoomParam={zoomParam}
      colouring={useMemo(() => colouringOf(graph, mode), [graph, mode])}
      figuresOf={(node) => figuresOf(graph, node)}
      extraOf={(node) => <NodeStates graph={graph} node={node} />}
      scope={{ transforms, links: true, functionPages: !graph.nodes.uninterruptible }}
    />
  );
}
