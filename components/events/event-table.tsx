'use client';

import { Download } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { setParams, useParams, type QueryValues } from '@/components/api';
import { NO_ROWS, TABLE_HEIGHT } from '@/components/cpu/cells';
import { useTableQuery } from '@/components/cpu/use-table-query';
import { isUnavailable, NotRecorded } from '@/components/report/about';
import { SampleFilterNotice } from '@/components/report/filter-bar';
import { UrlSearch } from '@/components/report/url-search';
import { ButtonLink, Card, DataTable, Loaded, Segmented } from '@/components/ui';
import { plural } from '@/lib/base/format';
import type { EventTableName } from '@/lib/export/formats';
import type { Page } from '@/lib/query/paging';
import type { Unavailable } from '@/lib/views/view';
import type { ViewName } from '@/lib/views/views';

type TableProps<Row> = Pick<
  ComponentProps<typeof DataTable<Row & object>>,
  'columns' | 'onRowClick' | 'isSelected' | 'detail' | 'maxHeight'
>;

interface EventTableProps<Row, Result> extends TableProps<Row> {
  title: string;
  description?: ReactNode;
  view: ViewName;
  /** The same rows as CSV. */
  table: EventTableName;
  defaultSort: string;
  values?: QueryValues;
  rowKey?: (row: Row) => string | number;
  controls?: ReactNode;
  /** What the rest of the page shows of the answer. */
  children?: (result: Result) => ReactNode;
}

/** A table that the server sorts, searches and pages, with its export. */
export function EventTable<Row extends object, Result extends Page<Row> = Page<Row>>(
  props: EventTableProps<Row, Result>,
): ReactNode {
  const { title, description, view, table, defaultSort, values, controls, children, rowKey, ...tableProps } = props;
  const { query, paging, csvUrl } = useTableQuery<Result | Unavailable>(`/views/${view}`, defaultSort, {
    values,
    csv: { title, table },
  });
  const result = query.data && !isUnavailable(query.data) ? query.data : undefined;
  const actions = (
    <>
      {controls}
      <UrlSearch label="Search">{result && plural(result.rowCount, 'row')}</UrlSearch>
      <ButtonLink variant="ghost" icon={<Download />} href={csvUrl} download>
        CSV
      </ButtonLink>
    </>
  );
  return (
    <>
      <Card flush {...{ title, description, actions }}>
        <Loaded query={query} height={240}>
          {(data) =>
            isUnavailable(data) ? (
              <NotRecorded {...data} />
            ) : (
              <DataTable
                label={title}
                rows={data.rows}
                rowKey={rowKey ?? ((_, index) => index)}
                maxHeight={TABLE_HEIGHT}
                empty={NO_ROWS}
                {...paging}
                {...tableProps}
              />
            )
          }
        </Loaded>
      </Card>
      {result && children?.(result)}
    </>
  );
}

export interface Part {
  value: string;
  label: string;
  content: ReactNode;
}

/** The parts of a tab, of which the address's `part` shows one. */
export function Parts({ label, parts, children }: { label: string; parts: Part[]; children?: ReactNode }): ReactNode {
  const wanted = useParams().get('part');
  const shown = parts.find(({ value }) => value === wanted) ?? parts[0];
  const choose = (part: string): void => setParams({ part, sort: null, order: null, search: null, regex: null });
  return (
    <>
      <div className="row">
        <Segmented label={label} value={shown.value} options={parts} onChange={choose} />
        {children}
      </div>
      <SampleFilterNotice />
      <div key={shown.value} className="stack">
        {shown.content}
      </div>
    </>
  );
}
