'use client';

import { Fragment, type ReactNode } from 'react';
import { setParams, useParam, useView } from '@/components/api';
import { formatSeconds } from '@/components/charts/format';
import { ChoiceButton, countColumn, secondsColumn, taskColumn, TaskLink } from '@/components/events/columns';
import { EventTable } from '@/components/events/event-table';
import styles from '@/components/events/events.module.css';
import { StackList } from '@/components/events/stack-list';
import { isUnavailable } from '@/components/report/about';
import { Badge, Card, DataTable, Loaded, MarkBadges, MiddleText, type Column, type Tone } from '@/components/ui';
import { formatCut, plural } from '@/lib/base/format';
import type { LockDetail, LockRow, LockUse } from '@/lib/views/syscalls/locks';

const USES: Record<LockUse, { tone: Tone; meaning: string }> = {
  contended: { tone: 'warning', meaning: 'Threads wait for one another to let go of it.' },
  signalled: {
    tone: 'neutral',
    meaning: 'Short waits for another thread’s word, as on a condition variable or a semaphore.',
  },
  idle: {
    tone: 'neutral',
    meaning: 'Its waiters spend most of their time here until something arrives, as in a pool of workers.',
  },
};
const STACKS_SHOWN = 3;

const lockLabel = ({ name, address }: LockRow): string => name ?? address ?? 'a lock';

function Threads({ title, rows, count }: { title: string; rows: LockDetail['waiters']; count: number }): ReactNode {
  return (
    <Card flush title={title} description={formatCut(rows.length, count)}>
      <DataTable
        label={title}
        rows={rows}
        rowKey={(_, index) => index}
        maxHeight={218}
        columns={[
          { id: 'task', header: 'Thread', cell: (task) => <TaskLink task={task} /> },
          countColumn('waits', 'Waits', { sortable: false }),
          secondsColumn('seconds', 'Total', { sortable: false }),
        ]}
      />
    </Card>
  );
}

function Detail({ lock }: { lock: LockRow }): ReactNode {
  const query = useView('lock', { lock: lock.id });
  return (
    <Loaded query={query}>
      {(detail) =>
        !isUnavailable(detail) && (
          <div className={styles.columns}>
            <div className="stack">
              <Threads title={`Waiters for ${lockLabel(lock)}`} rows={detail.waiters} count={detail.waiterCount} />
              {detail.wakers.length > 0 && (
                <Threads title="Who ended the waits" rows={detail.wakers} count={detail.wakerCount} />
              )}
            </div>
            {detail.stacks.length > 0 && (
              <Card title="Where they waited" description="the stacks that waited longest">
                <div className="stack">
                  {detail.stacks.slice(0, STACKS_SHOWN).map(({ stack, waits, seconds }, index) => (
                    <Fragment key={index}>
                      <h3>
                        {plural(waits, 'wait')}, {formatSeconds(seconds)}
                      </h3>
                      <StackList stack={stack} />
                    </Fragment>
                  ))}
                </div>
              </Card>
            )}
          </div>
        )
      }
    </Loaded>
  );
}

const USE_COLUMN: Column<LockRow> = {
  id: 'use',
  header: 'Use',
  width: 110,
  sortable: true,
  cell: ({ use }) => (
    <Badge tone={USES[use].tone} title={USES[use].meaning}>
      {use}
    </Badge>
  ),
};

export function Locks(): ReactNode {
  const [chosen] = useParam('lock');
  const isChosen = ({ id }: LockRow): boolean => String(id) === chosen;
  const choose = ({ id }: LockRow): void => setParams({ lock: String(id) });
  const nameColumn: Column<LockRow> = {
    id: 'name',
    header: 'Lock',
    hint: 'A lock on the heap or in shared memory has only an address. One in a variable gets its name from the program’s symbols.',
    sortable: true,
    cell: (row) => (
      <ChoiceButton chosen={isChosen(row)} onChoose={() => choose(row)}>
        <MiddleText className="mono" text={lockLabel(row)} />
        <MarkBadges marks={row} />
        {row.name && <span className="muted mono">{row.address}</span>}
      </ChoiceButton>
    ),
  };
  return (
    <EventTable<LockRow>
      title="Locks"
      description="what threads waited for in futex calls"
      view="locks"
      table="locks"
      defaultSort="use"
      maxHeight={280}
      onRowClick={choose}
      isSelected={isChosen}
      columns={[
        nameColumn,
        taskColumn('Process'),
        USE_COLUMN,
        countColumn('waiters', 'Waiters'),
        countColumn('waits', 'Waits'),
        secondsColumn('seconds', 'Total'),
        secondsColumn('maxSeconds', 'Worst'),
      ]}
    >
      {({ rows }) => rows.length > 0 && <Detail lock={rows.find(isChosen) ?? rows[0]} />}
    </EventTable>
  );
}
