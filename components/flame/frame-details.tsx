import { Ellipsis } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatMeasured } from '@/components/charts/format';
import { StateRows } from '@/components/charts/state-rows';
import { CommentMark } from '@/components/report/annotations';
import { Button, FunctionName, Menu, MenuItem, toneStyle } from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import { markMeanings } from '@/lib/profile/marks';
import { STATE_NAMES } from '@/lib/profile/profile';
import { REASON_MEANINGS } from '@/lib/profile/reasons';
import type { FlameLabel } from '@/lib/query/prune';
import type { FlameGraph } from '@/lib/views/flame/flame';
import type { FrameAction } from './actions';
import styles from './flame.module.css';
import { captionOf, shortenMiddle } from './text';

export type Figure = [name: string, value: string];

const LONGEST_HOVER_NAME = 900;

export function figuresOf({ nodes, measure }: FlameGraph, node: number): Figure[] {
  const share = (value: number): string =>
    `${formatPercent(value, measure.total, 2)} · ${formatMeasured(value, measure.unit)}`;
  const figures: Figure[] = [['Total', share(nodes.total[node])]];
  if (nodes.self[node] > 0) figures.push(['Self', share(nodes.self[node])]);
  if (nodes.uninterruptible?.[node]) figures.push(['Uninterruptible', share(nodes.uninterruptible[node])]);
  return figures;
}

export function NodeStates({ graph, node }: { graph: FlameGraph; node: number }): ReactNode {
  const states = Object.fromEntries(STATE_NAMES.map((state) => [state, graph.nodes.states[state]?.[node]]));
  return <StateRows states={states} unit={graph.measure.unit} />;
}

function placeOf(label: FlameLabel): string {
  if (label.kind !== 'function') return label.kind === 'root' ? '' : label.kind;
  return [`${label.space} frame`, label.object].filter(Boolean).join(' · ');
}

export function LabelName({ label }: { label: FlameLabel }): ReactNode {
  if (label.kind !== 'function') return <span className="mono truncate">{label.name}</span>;
  return <FunctionName of={label} />;
}

function Caveat({ label }: { label: FlameLabel }): ReactNode {
  if (label.kind !== 'function') return null;
  const text = label.reason ? `${REASON_MEANINGS[label.reason]}.` : markMeanings(label).join(' ');
  return text && <span className={styles.caveat}>{text}</span>;
}

function Figures({ figures }: { figures: Figure[] }): ReactNode {
  return figures.map(([name, value]) => (
    <span key={name} className={styles.figure}>
      <span className="muted">{name}</span> {value}
    </span>
  ));
}

export function FrameCard(props: { label: FlameLabel; figures: Figure[]; children?: ReactNode }): ReactNode {
  return (
    <div className={styles.card}>
      <strong className="mono">{shortenMiddle(captionOf(props.label), LONGEST_HOVER_NAME)}</strong>
      <span className="muted">{placeOf(props.label)}</span>
      <Caveat label={props.label} />
      <Figures figures={props.figures} />
      {props.children}
    </div>
  );
}

export function ActionItems({ actions }: { actions: FrameAction[] }): ReactNode {
  return actions.map(({ label, icon, shortcut, run }) => (
    <MenuItem key={shortcut} icon={icon} shortcut={shortcut} onSelect={run}>
      {label}
    </MenuItem>
  ));
}

/** The selected frame, its figures, and what can be done with it. */
export function FrameBar(props: {
  label: FlameLabel;
  color: string;
  figures: Figure[];
  actions: FrameAction[];
}): ReactNode {
  const { label, figures, actions } = props;
  return (
    <div role="group" aria-label="Selected frame" className={styles.frameBar} style={toneStyle(props.color)}>
      <div aria-live="polite" className={styles.frameText}>
        <div className={styles.frameName}>
          <LabelName label={label} />
          {label.kind === 'function' && <CommentMark target={label} />}
          <span className="muted truncate">{placeOf(label)}</span>
        </div>
        <div className={styles.frameFigures}>
          <Figures figures={figures} />
          <Caveat label={label} />
          {label.kind === 'root' && (
            <span className="muted">Click a frame to zoom in, or right-click it for more.</span>
          )}
        </div>
      </div>
      {label.kind !== 'root' && (
        <div className="row">
          {actions
            .filter((action) => action.prominent)
            .map((action) => (
              <Button key={action.shortcut} size="small" icon={action.icon} onClick={action.run}>
                {action.label}
              </Button>
            ))}
          <Menu size="small" icon={<Ellipsis />} label="More for this frame">
            <ActionItems actions={actions} />
          </Menu>
        </div>
      )}
    </div>
  );
}
