'use client';

import { ChevronDown, ChevronRight } from 'lucide-react';
import { useMemo, useState, type KeyboardEvent, type ReactNode } from 'react';
import { formatValue } from '@/components/charts/format';
import { NO_ROWS, ObjectCell, valueColumnWidth } from '@/components/cpu/cells';
import { CommentMark } from '@/components/report/annotations';
import { classes, DataTable, ShareBar, toneStyle, type Column } from '@/components/ui';
import type { FlameGraph } from '@/lib/views/flame/flame';
import { useFrameActions, type ActionScope } from './actions';
import type { Colouring } from './colouring';
import styles from './flame.module.css';
import { figuresOf, FrameBar, LabelName } from './frame-details';
import { labelOf, layOut } from './layout';
import { openAtFirst, treeRows, type TreeRow } from './tree-rows';

interface CallTreeProps {
  graph: FlameGraph;
  colouring: Colouring;
  scope: ActionScope;
  maxHeight: number;
}

const INDENT = 12;

/** The graph as an outline: exact figures, and names that are never too narrow to read. */
export function CallTree({ graph, colouring, scope, maxHeight }: CallTreeProps): ReactNode {
  const { nodes, measure } = graph;
  const layout = useMemo(() => layOut(graph.nodes, graph.labels), [graph]);
  const matches = useMemo(() => graph.search && new Set(graph.search.labels), [graph]);
  const [chosen, setChosen] = useState<ReadonlyMap<string, boolean>>(new Map());
  const rows = useMemo(() => {
    const open = openAtFirst(layout, matches);
    return treeRows(layout, (node, id) => chosen.get(id) ?? open.has(node));
  }, [layout, matches, chosen]);
  const [selectedId, setSelectedId] = useState<string | null>(null);
  const selected = rows.find((row) => row.id === selectedId) ?? rows.at(0);
  const actionsOf = useFrameActions(layout, scope);

  function setOpen(row: TreeRow, open: boolean): void {
    setSelectedId(row.id);
    if (row.open !== null) setChosen(new Map(chosen).set(row.id, open));
  }
  function onKeyDown(event: KeyboardEvent<HTMLElement>, row: TreeRow): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const focus = (to: TreeRow | undefined): void =>
      event.currentTarget.closest('table')?.querySelector<HTMLElement>(`[data-node="${to?.node}"]`)?.focus();
    const index = rows.indexOf(row);
    const keys: Record<string, () => void> = {
      ArrowDown: () => focus(rows[index + 1]),
      ArrowUp: () => focus(rows[index - 1]),
      ArrowRight: () => (row.open ? focus(rows[index + 1]) : setOpen(row, true)),
      ArrowLeft: () =>
        row.open ? setOpen(row, false) : focus(rows.find(({ node }) => node === nodes.parent[row.node])),
    };
    const run = keys[event.key] ?? actionsOf(row.node).find((action) => action.shortcut === event.key)?.run;
    if (!run) return;
    event.preventDefault();
    run();
  }

  const valueColumns = (id: 'total' | 'self', header: string): Column<TreeRow>[] => [
    {
      ...{ id, header, minor: id === 'self' ? 3 : undefined, width: 136, numeric: true },
      cell: ({ node }) =>
        nodes[id][node] > 0 && (
          <ShareBar part={nodes[id][node]} whole={measure.total} color={colouring.shadeOf(node).color} digits={2} />
        ),
    },
    {
      ...{
        id: `${id}-value`,
        minor: 1,
        header: measure.unit === 'nanoseconds' ? 'time' : measure.unit,
        width: valueColumnWidth(measure),
        numeric: true,
      },
      cell: ({ node }) => (
        <span className="muted">{nodes[id][node] > 0 ? formatValue(nodes[id][node], measure.unit) : '–'}</span>
      ),
    },
  ];
  const nameOf = (row: TreeRow): ReactNode => {
    const label = labelOf(layout, row.node);
    return (
      <span
        className={styles.branch}
        style={{
          ...toneStyle(colouring.shadeOf(row.node).color),
          paddingLeft: `min(55%, ${(layout.depth[row.node] - 1) * INDENT}px)`,
        }}
      >
        <button
          type="button"
          className={classes('quiet', matches?.has(nodes.label[row.node]) && styles.match)}
          data-node={row.node}
          aria-expanded={row.open ?? undefined}
          onFocus={() => setSelectedId(row.id)}
          onClick={() => setOpen(row, !row.open)}
          onKeyDown={(event) => onKeyDown(event, row)}
        >
          {row.open ? <ChevronDown /> : <ChevronRight visibility={row.open === null ? 'hidden' : undefined} />}
          <LabelName label={label} />
        </button>
        {label.kind === 'function' && <CommentMark target={label} />}
      </span>
    );
  };
  const objectOf = ({ node }: TreeRow): ReactNode => {
    const label = labelOf(layout, node);
    return label.kind === 'function' && <ObjectCell info={label} />;
  };
  return (
    <>
      <DataTable<TreeRow>
        label="Call tree"
        rows={rows}
        rowKey={(row) => row.id}
        columns={[
          {
            id: 'name',
            header: graph.pruned ? 'Function (the very smallest are left out; focus to see them)' : 'Function',
            cell: nameOf,
          },
          { id: 'object', header: 'Object', width: 150, minor: 2, cell: objectOf },
          ...valueColumns('total', 'Total'),
          ...valueColumns('self', 'Self'),
        ]}
        onRowClick={(row) => setSelectedId(row.id)}
        isSelected={(row) => row === selected}
        maxHeight={maxHeight + 44}
        empty={NO_ROWS}
      />
      {selected && (
        <FrameBar
          color={colouring.shadeOf(selected.node).color}
          label={labelOf(layout, selected.node)}
          figures={figuresOf(graph, selected.node)}
          actions={actionsOf(selected.node)}
        />
      )}
    </>
  );
}
