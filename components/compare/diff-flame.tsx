'use client';

import { useMemo, type ReactNode } from 'react';
import { formatPoints } from '@/components/charts/format';
import { colouringOfChange } from '@/components/flame/colouring';
import { FlameView } from '@/components/flame/flame-graph';
import { useLayout, useOrdered } from '@/components/flame/options';
import type { DiffFlameGraph } from '@/lib/views/compare/diff-flame';

export function DiffFlame(props: { graph: DiffFlameGraph }): ReactNode {
  const graph = useOrdered(props.graph);
  const [layout] = useLayout();
  const { before, after, withinNoise } = graph.nodes;
  return (
    <FlameView
      label="Differential flame graph"
      graph={graph}
      colouring={useMemo(() => colouringOfChange(graph), [graph])}
      figuresOf={(node) => [
        ['Before', `${before[node].toFixed(2)}%`],
        ['After', `${after[node].toFixed(2)}%`],
        [
          'Change',
          `${formatPoints(after[node] - before[node])} points${withinNoise[node] && after[node] !== before[node] ? ', within noise' : ''}`,
        ],
      ]}
      scope={{ transforms: true, links: false, functionPages: false }}
      zoomParam="zoom"
      icicle={layout === 'icicle'}
      maxHeight={420}
    />
  );
}
