'use client';

import { ChevronRight, Flame } from 'lucide-react';
import { useCallback, useMemo, useState, type KeyboardEvent, type ReactNode } from 'react';
import { useParam } from '@/components/api';
import { Legend } from '@/components/charts/legend';
import { useAnnotations } from '@/components/report/annotations';
import { Empty, MenuAt, type Point } from '@/components/ui';
import type { FlameLabel } from '@/lib/query/prune';
import type { DiffFlameGraph } from '@/lib/views/compare/diff-flame';
import type { FlameGraph } from '@/lib/views/flame/flame';
import { useFrameActions, type ActionScope } from './actions';
import type { Colouring } from './colouring';
import { FlameCanvas } from './flame-canvas';
import styles from './flame.module.css';
import { ActionItems, FrameBar, FrameCard, type Figure } from './frame-details';
import {
  labelOf,
  layOut,
  lineageOf,
  matchesUnder,
  neighbour,
  nodeOfPath,
  pathOf,
  ROOT,
  widestChild,
  type FlameLayout,
} from './layout';
import { captionOf, shortenMiddle, UNVERIFIED_SIGN } from './text';

interface FlameViewProps {
  label: string;
  graph: FlameGraph | DiffFlameGraph;
  colouring: Colouring;
  figuresOf: (node: number) => Figure[];
  /** Shown in the hover card, below the figures. */
  extraOf?: (node: number) => ReactNode;
  scope: ActionScope;
  /** The parameter of the address that holds the zoom. */
  zoomParam: string;
  icicle: boolean;
  /** The root has one child, and the graph starts there. */
  rootless?: boolean;
  maxHeight: number;
}

/** The arrow keys pass over frames narrower than this part of the width. */
const NARROWEST_STEP = 0.002;
const CRUMBS_AT_END = 4;

function Breadcrumb(props: {
  layout: FlameLayout;
  base: number;
  zoom: number;
  label: string;
  onZoom: (node: number) => void;
}): ReactNode {
  const lineage = lineageOf(props.layout, props.zoom).filter((node) => node >= props.base);
  const firstShown = Math.max(1, lineage.length - CRUMBS_AT_END);
  return (
    <nav aria-label={`Zoom of: ${props.label}`} className={styles.breadcrumb}>
      {lineage.map((node, index) => {
        if (index > 0 && index < firstShown - 1) return null;
        const caption = captionOf(labelOf(props.layout, node));
        return (
          <span key={node}>
            {index > 0 && <ChevronRight />}
            <button
              type="button"
              className="quiet truncate"
              title={caption}
              aria-current={node === props.zoom}
              onClick={() => props.onZoom(node)}
            >
              {index > 0 && index < firstShown ? '…' : shortenMiddle(caption, 36)}
            </button>
          </span>
        );
      })}
    </nav>
  );
}

/** A flame graph with its breadcrumb, legend, selection, menu and keys. */
export function FlameView(props: FlameViewProps): ReactNode {
  const { graph, colouring, figuresOf, icicle } = props;
  const layout = useMemo(() => layOut(graph.nodes, graph.labels), [graph]);
  const matches = useMemo(() => graph.search && new Set(graph.search.labels), [graph]);
  const [zoomPath, setZoomPath] = useParam(props.zoomParam);
  const base = props.rootless && layout.nodes.length > 1 ? ROOT + 1 : ROOT;
  const zoom = useMemo(() => Math.max(base, nodeOfPath(layout, zoomPath)), [layout, zoomPath, base]);
  // A selection belongs to the zoom that it was made under; otherwise the zoomed frame is the selected one.
  const [selection, setSelection] = useState<{ path: string; zoomPath: string } | null>(null);
  const selected = useMemo(
    () => (selection?.zoomPath === zoomPath ? nodeOfPath(layout, selection.path) : zoom),
    [layout, selection, zoomPath, zoom],
  );
  const [menuAt, setMenuAt] = useState<Point | null>(null);
  const actionsOf = useFrameActions(layout, props.scope);
  const { countFor } = useAnnotations();
  const hasComments = useCallback((label: FlameLabel) => label.kind === 'function' && countFor(label) > 0, [countFor]);
  const marks = useMemo(() => {
    const functions = graph.labels.filter((label) => label.kind === 'function');
    return {
      unknown: functions.some((label) => label.unknown),
      doubtful: [
        ...(functions.some((label) => label.unverified) ? ['unverified'] : []),
        ...(functions.some((label) => label.otherNames) ? ['folded'] : []),
      ],
    };
  }, [graph]);

  if (!(graph.nodes.total[ROOT] > 0)) {
    return (
      <Empty title="No stacks to draw" icon={<Flame />}>
        Nothing is left under this filter. Remove a part of it, or go back a step.
      </Empty>
    );
  }

  function select(node: number | null | undefined): void {
    if (typeof node === 'number' && node >= base) setSelection({ path: pathOf(layout, node), zoomPath });
  }
  function zoomTo(node: number): void {
    setSelection(null);
    setZoomPath(node > base ? pathOf(layout, node) : null);
  }
  function selectMatch(step: 1 | -1): void {
    const found = matches ? matchesUnder(layout, zoom, matches) : [];
    const index = found.indexOf(selected);
    select(found.at(index < 0 ? 0 : (index + step) % found.length));
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const least = NARROWEST_STEP * layout.nodes.total[zoom];
    const toCallee = (): void =>
      select(selected < zoom ? lineageOf(layout, zoom)[layout.depth[selected] + 1] : widestChild(layout, selected));
    const toCaller = (): void => select(layout.nodes.parent[selected]);
    const keys: Record<string, () => void> = {
      ArrowUp: icicle ? toCaller : toCallee,
      ArrowDown: icicle ? toCallee : toCaller,
      ArrowLeft: () => select(neighbour(layout, selected, -1, zoom, least)),
      ArrowRight: () => select(neighbour(layout, selected, 1, zoom, least)),
      Enter: () => zoomTo(selected),
      Backspace: () => zoomTo(layout.nodes.parent[zoom]),
      Escape: () => zoomTo(ROOT),
      n: () => selectMatch(1),
      N: () => selectMatch(-1),
    };
    const run = keys[event.key] ?? actionsOf(selected).find((action) => action.shortcut === event.key)?.run;
    if (!run) return;
    event.preventDefault();
    run();
  }

  return (
    <div className={styles.view}>
      <div className={styles.top}>
        <Breadcrumb layout={layout} base={base} zoom={zoom} label={props.label} onZoom={zoomTo} />
        <Legend entries={marks.unknown ? [...colouring.legend, { label: 'UNKNOWN', hatched: true }] : colouring.legend}>
          {marks.doubtful.length > 0 && (
            <span>
              {UNVERIFIED_SIGN} {marks.doubtful.join(' or ')}
            </span>
          )}
        </Legend>
      </div>
      <FlameCanvas
        label={props.label}
        maxHeight={props.maxHeight}
        firstRow={layout.depth[base]}
        {...{ layout, colouring, icicle, zoom, matches, hasComments, onKeyDown }}
        selected={selected === base && !selection ? null : selected}
        describe={(node) => (
          <FrameCard label={labelOf(layout, node)} figures={figuresOf(node)}>
            {props.extraOf?.(node)}
          </FrameCard>
        )}
        onPick={zoomTo}
        onMenu={(node, at) => {
          select(node);
          setMenuAt(at);
        }}
      />
      <FrameBar
        color={colouring.shadeOf(selected).color}
        label={labelOf(layout, selected)}
        figures={figuresOf(selected)}
        actions={actionsOf(selected)}
      />
      {menuAt && (
        <MenuAt at={menuAt} onClose={() => setMenuAt(null)}>
          <ActionItems actions={actionsOf(selected)} />
        </MenuAt>
      )}
    </div>
  );
}
