'use client';

import { ChevronDown, ChevronRight } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { useParam } from '@/components/api';
import { formatMeasured } from '@/components/charts/format';
import {
  Badge,
  Card,
  DataTable,
  Facts,
  MiddleText,
  SearchField,
  ShareBar,
  type Column,
  type Tone,
} from '@/components/ui';
import { baseName, formatCount, formatCut, formatPercent } from '@/lib/base/format';
import type { Candidate } from '@/lib/profile/report';
import type { Resolution, ResolvedObject } from '@/lib/views/resolution/resolution';
import { MATCH_NAMES, objectName } from './outcomes';
import { RemedySteps } from './remedy';
import styles from './resolution.module.css';

const STATUS_TONES: Record<Candidate['status'], Tone> = { used: 'success', superseded: 'neutral', refused: 'danger' };

const usedBy = ({ candidates }: ResolvedObject): Candidate[] => candidates.filter(({ status }) => status === 'used');

/** A skeleton's own name only repeats the object's path. */
const sourceName = (file: string): string =>
  /(^|\/)objdump\.[^/]+\/[^/]+$/.test(file) ? 'its skeleton' : baseName(file);

function processList({ processes, processCount }: ResolvedObject): string {
  const listed = processes.map(({ pid, name }) => (pid === null ? name : `${name} ${pid}`.trim()));
  return [
    ...listed,
    ...(processCount > listed.length ? [`${formatCount(processCount - listed.length)} more`] : []),
  ].join(', ');
}

function columnsFor(
  total: number,
  open: number | null,
  toggle: (row: ResolvedObject) => void,
): Column<ResolvedObject>[] {
  return [
    {
      id: 'object',
      header: 'Object',
      sortValue: objectName,
      cell: (row) => (
        <button
          type="button"
          className={`quiet ${styles.opener}`}
          aria-expanded={row.index === open}
          onClick={() => toggle(row)}
        >
          {row.index === open ? <ChevronDown /> : <ChevronRight />}
          <MiddleText className="mono" text={objectName(row)} />
          {row.deleted && <Badge>deleted</Badge>}
          {row.kind === 'module' && <Badge>module</Badge>}
        </button>
      ),
    },
    {
      id: 'gain',
      header: 'Would name',
      hint: 'Busy samples whose leaf is in it and has no name',
      width: 150,
      numeric: true,
      sortValue: ({ unknown }) => unknown.self + unknown.anywhere / (total + 1),
      cell: ({ unknown }) =>
        unknown.self > 0 ? (
          <ShareBar hatched part={unknown.self} whole={total} />
        ) : (
          <span className="muted">{unknown.anywhere > 0 ? 'callers only' : '–'}</span>
        ),
    },
    {
      id: 'coverage',
      header: 'Coverage',
      hint: 'The named share of the busy samples whose leaf is in it',
      width: 96,
      numeric: true,
      sortValue: ({ leaves }) => (leaves.total > 0 ? leaves.named / leaves.total : null),
      cell: ({ leaves }) =>
        leaves.total > 0 ? formatPercent(leaves.named, leaves.total, 0) : <span className="muted">–</span>,
    },
    {
      id: 'processes',
      header: 'Processes',
      width: 96,
      numeric: true,
      sortValue: ({ processCount }) => processCount,
      cell: (row) => <span title={processList(row)}>{row.processCount ? formatCount(row.processCount) : '–'}</span>,
    },
    {
      id: 'build',
      header: 'Build id',
      width: 112,
      cell: ({ buildId }) =>
        buildId ? <code title={buildId}>{buildId.slice(0, 10)}</code> : <span className="muted">not known</span>,
    },
    {
      id: 'source',
      header: 'Symbols from',
      width: 200,
      cell: (row) => {
        const used = usedBy(row).map(({ file }) => sourceName(file));
        if (used.length > 0) return <MiddleText text={used.join(', ')} />;
        const refused = row.candidates.filter(({ status }) => status === 'refused').length;
        return refused > 0 ? <Badge tone="danger">{refused} refused</Badge> : <span className="muted">nothing</span>;
      },
    },
    {
      id: 'match',
      header: 'Match',
      width: 164,
      cell: (row) => {
        const match = usedBy(row)[0]?.match;
        if (!match) return <span className="muted">–</span>;
        return match === 'path' ? (
          <Badge tone="warning" title={MATCH_NAMES.path}>
            unverified
          </Badge>
        ) : (
          MATCH_NAMES[match]
        );
      },
    },
  ];
}

function ObjectDetail({ object, unit }: { object: ResolvedObject; unit: string }): ReactNode {
  const { path, buildId, device, inode, candidates, reasons, unknown } = object;
  return (
    <div className={styles.detail}>
      <Facts
        facts={[
          ['Path', path && <code>{path}</code>],
          ['Build id', buildId && <code>{buildId}</code>],
          ['File', inode && `inode ${inode} on device ${device}`],
          ['Processes', processList(object)],
          [
            'Without a name',
            unknown.anywhere > 0 &&
              `the leaf of ${formatMeasured(unknown.self, unit)}, in the stack of ${formatMeasured(unknown.anywhere, unit)}`,
          ],
        ]}
      />
      <h3>Files that were tried</h3>
      {candidates.length === 0 && <p className="muted">No file at hand has its name or build id.</p>}
      {candidates.map(({ file, status, match, detail }, at) => (
        <p key={at}>
          <Badge tone={STATUS_TONES[status]}>{status}</Badge> <code>{file}</code>{' '}
          <span className="muted">
            {detail}
            {match && ` · ${MATCH_NAMES[match].toLowerCase()}`}
          </span>
        </p>
      ))}
      {reasons.map(({ reason, remedy }) => (
        <div key={reason} className={styles.remedy}>
          <h3>
            Remedy for <code>{reason}</code>
          </h3>
          <RemedySteps remedy={remedy} />
        </div>
      ))}
    </div>
  );
}

export function Objects({ resolution }: { resolution: Resolution }): ReactNode {
  const [search, setSearch] = useParam('object');
  const [open, setOpen] = useState<number | null>(null);
  const { objects, objectCount, leaves } = resolution;
  const cut = formatCut(objects.length, objectCount);
  const rows = useMemo(() => {
    const text = search.toLowerCase();
    return objects.filter((row) => objectName(row).toLowerCase().includes(text) || row.buildId?.startsWith(text));
  }, [objects, search]);
  const columns = useMemo(
    () => columnsFor(leaves.total, open, ({ index }) => setOpen(index === open ? null : index)),
    [leaves.total, open],
  );
  return (
    <Card
      flush
      title="Objects"
      description={`Ordered by the samples that attaching each would name${cut ? `: ${cut}` : ''}`}
      actions={
        <SearchField label="Search objects" value={search} onChange={(text) => setSearch(text, { replace: true })} />
      }
    >
      <DataTable
        label="Binaries, libraries, modules and JIT regions"
        rows={rows}
        columns={columns}
        rowKey={({ index }) => index}
        sort={{ id: 'gain', desc: true }}
        onRowClick={({ index }) => setOpen(index === open ? null : index)}
        detail={(row) => row.index === open && <ObjectDetail object={row} unit={resolution.unit} />}
        maxHeight={560}
      />
    </Card>
  );
}
