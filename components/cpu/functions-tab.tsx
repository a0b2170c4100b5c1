'use client';

import type { ReactNode } from 'react';
import { formatMeasured } from '@/components/charts/format';
import { UrlSearch } from '@/components/report/url-search';
import { Card, Loaded, Toolbar } from '@/components/ui';
import { plural } from '@/lib/base/format';
import type { ViewResult } from '@/lib/views/views';
import { TABLE_HEIGHT } from './cells';
import { FunctionTable } from './function-table';
import { useTableQuery } from './use-table-query';

export function FunctionsTab(): ReactNode {
  const { query, paging } = useTableQuery<ViewResult<'functions'>>('/views/functions', 'self');
  const { data } = query;
  return (
    <Card flush>
      <Toolbar>
        <h2>Functions</h2>
        {data && <span className="muted">Shares are of {formatMeasured(data.measure.total, data.measure.unit)}</span>}
        <span className="spacer" />
        <UrlSearch label="Search functions">{data && plural(data.rowCount, 'row')}</UrlSearch>
      </Toolbar>
      <Loaded query={query} height={360}>
        {({ rows, measure }) => (
          <FunctionTable label="Functions" maxHeight={TABLE_HEIGHT} {...{ rows, measure }} {...paging} />
        )}
      </Loaded>
    </Card>
  );
}
