'use client';

import type { ReactNode } from 'react';
import { setParams, useParam, useParams, useView } from '@/components/api';
import { Card, DataTable, Segmented, Select, ShareBar, type Column } from '@/components/ui';
import { plural } from '@/lib/base/format';
import { describeRoof, formatFigure, shortName } from '@/lib/views/gpu/describe';
import type { Roofline, RooflinePoint, UnplottedKernel } from '@/lib/views/gpu/roofline';
import styles from './gpu.module.css';
import { KernelName } from './kernel-columns';
import { markOf, RooflineChart } from './roofline-chart';
import { Available, isAvailable, Missing, NoKernels } from './shared';

function Mark({ roof }: Pick<RooflinePoint, 'roof'>): ReactNode {
  return (
    <svg className={styles.mark} viewBox="-7 -7 14 14" aria-hidden>
      <path {...markOf(roof, 52)} />
    </svg>
  );
}

const SHARE_COLUMN: Column<RooflinePoint | UnplottedKernel> = {
  id: 'share',
  header: 'Time',
  hint: 'Its share of all kernels’ time',
  cell: ({ share }) => (share === null ? <Missing text="unknown" /> : `${share.toFixed(1)}%`),
  sortValue: (row) => row.share,
  numeric: true,
  width: 84,
};

function pointColumns(selected: string, select: (id: string | null) => void): Column<RooflinePoint>[] {
  const figure = (id: 'intensity' | 'gflops', header: string): Column<RooflinePoint> => ({
    id,
    header,
    cell: (point) => formatFigure(point[id]),
    sortValue: (point) => point[id],
    numeric: true,
    width: 104,
  });
  return [
    {
      id: 'name',
      header: 'Kernel',
      cell: ({ id, name }) => (
        <button
          type="button"
          className={`quiet ${styles.name}`}
          aria-pressed={id === selected}
          onClick={() => select(id === selected ? null : id)}
        >
          <KernelName name={name} />
        </button>
      ),
      sortValue: (point) => point.name,
    },
    SHARE_COLUMN,
    {
      id: 'precision',
      header: 'Mostly',
      cell: (point) => point.mainPrecision,
      sortValue: (point) => point.mainPrecision,
      width: 100,
    },
    figure('intensity', 'FLOPs/byte'),
    figure('gflops', 'GFLOP/s'),
    {
      id: 'bound',
      header: 'Bound by',
      cell: ({ roof }) =>
        roof ? (
          <span className={styles.name}>
            <Mark roof={roof} />
            {roof.bound}
          </span>
        ) : (
          <Missing text="no ceilings" />
        ),
      sortValue: (point) => point.roof?.bound,
      width: 108,
    },
    {
      id: 'roof',
      header: 'Of the roof',
      hint: 'Its rate, as a part of the most that its intensity allows',
      cell: ({ roof }) => roof && <ShareBar part={roof.percent} whole={100} color={`var(--${roof.bound}-bound)`} />,
      sortValue: (point) => point.roof?.percent,
      numeric: true,
      width: 140,
    },
  ];
}

const UNPLOTTED_COLUMNS: Column<UnplottedKernel>[] = [
  { id: 'name', header: 'Kernel', cell: ({ name }) => <KernelName name={name} />, sortValue: (row) => row.name },
  SHARE_COLUMN,
  {
    id: 'reason',
    header: 'Reason',
    cell: ({ explanation }) => <span className={styles.reason}>{explanation}</span>,
    sortValue: (row) => row.reason,
  },
];

function Choice({
  name,
  label,
  value,
  options,
}: {
  name: string;
  label: string;
  value: string | null;
  options: string[];
}): ReactNode {
  return (
    value !== null && (
      <label className={styles.choice}>
        {label}
        <Select value={value} onChange={(event) => setParams({ [name]: event.target.value })}>
          {options.map((option) => (
            <option key={option}>{option}</option>
          ))}
        </Select>
      </label>
    )
  );
}

function Choices({ roofline: { level, precision, device, choices } }: { roofline: Roofline }): ReactNode {
  return (
    <>
      <Segmented
        label="Memory level"
        value={level}
        options={choices.levels.map((value) => ({ value, label: value }))}
        onChange={(value) => setParams({ level: value })}
      />
      <Choice name="precision" label="Precision" value={precision} options={choices.precisions} />
      <Choice name="device" label="Device" value={device} options={choices.devices} />
    </>
  );
}

function Caption({ roofline, selected }: { roofline: Roofline; selected: string }): ReactNode {
  const { points, unplotted, ridge, notes, precision } = roofline;
  const [point, other] = [points, unplotted].map((kernels) => kernels.find(({ id }) => id === selected)) as [
    RooflinePoint?,
    UnplottedKernel?,
  ];
  const otherPrecision =
    point?.roof &&
    point.mainPrecision !== precision &&
    `Its operations are mostly ${point.mainPrecision}, and the roof is that of ${precision}.`;
  return (
    <div className={styles.caption}>
      {ridge !== null && (
        <ul className={styles.legend}>
          {(['memory', 'compute'] as const).map((bound) => (
            <li key={bound}>
              <Mark roof={{ bound, attainableGflops: 0, percent: 0 }} />
              {bound}-bound: {bound === 'memory' ? 'under' : 'over'} {formatFigure(ridge)} FLOPs per byte
            </li>
          ))}
          <li>Larger marks take more time</li>
        </ul>
      )}
      <p role="status">
        {(point ?? other) && <strong className="mono">{shortName((point ?? other)!.name)}: </strong>}
        {point
          ? [`${describeRoof(point)}.`, otherPrecision, point.caveat].filter(Boolean).join(' ')
          : other?.explanation}
      </p>
      {notes.map((note) => (
        <p key={note} className="muted">
          {note}
        </p>
      ))}
    </div>
  );
}

export function RooflineTab(): ReactNode {
  const params = useParams();
  const query = useView('roofline', {
    level: params.get('level'),
    precision: params.get('precision'),
    device: params.get('device'),
  });
  const [selected, select] = useParam('kernel');
  const shown = isAvailable(query.data) ? query.data : undefined;
  return (
    <div className={`stack ${styles.palette}`}>
      <Card title="Roofline" actions={shown && <Choices roofline={shown} />}>
        <Available query={query} height={470}>
          {(roofline) => (
            <>
              <RooflineChart roofline={roofline} selected={selected} onSelect={select} />
              <Caption roofline={roofline} selected={selected} />
            </>
          )}
        </Available>
      </Card>
      {shown?.likelyCauses && (
        <Card aria-label="No kernels">
          <NoKernels causes={shown.likelyCauses} />
        </Card>
      )}
      {shown && shown.points.length > 0 && (
        <Card flush title="On the chart" description={plural(shown.points.length, 'kernel')}>
          <DataTable
            label="Kernels on the chart"
            rows={shown.points}
            columns={pointColumns(selected, select)}
            rowKey={(point) => point.id}
            sort={{ id: 'share', desc: true }}
            onRowClick={({ id }) => select(id === selected ? null : id)}
            isSelected={({ id }) => id === selected}
            maxHeight={380}
          />
        </Card>
      )}
      {shown && shown.unplotted.length > 0 && (
        <Card flush title="Not on the chart" description={plural(shown.unplotted.length, 'kernel')}>
          <DataTable
            label="Kernels that cannot be plotted"
            rows={shown.unplotted}
            columns={UNPLOTTED_COLUMNS}
            rowKey={(kernel) => kernel.id}
            sort={{ id: 'share', desc: true }}
            isSelected={({ id }) => id === selected}
            maxHeight={380}
          />
        </Card>
      )}
    </div>
  );
}
