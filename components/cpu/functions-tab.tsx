'use client';

import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { setParams, useParams } from '@/components/api';
import { formatMeasured } from '@/components/charts/format';
import { useCodeAhead } from '@/components/code/use-code';
import { useAbout } from '@/components/report/about';
import { UrlSearch } from '@/components/report/url-search';
import { Button, Card, Empty, Loaded, Switch, Toolbar } from '@/components/ui';
import { plural } from '@/lib/base/format';
import type { ViewResult } from '@/lib/views/views';
import { NO_ROWS, TABLE_HEIGHT } from './cells';
import { FunctionTable } from './function-table';
import { useTableQuery } from './use-table-query';

const MAY_BE_INLINED = (
  <Empty
    title="Nothing matches"
    icon={<SearchX />}
    action={<Button onClick={() => setParams({ inlined: true })}>List inlined functions too</Button>}
  >
    A function that was inlined counts here for the one that it was inlined into.
  </Empty>
);

export function FunctionsTab(): ReactNode {
  const { has } = useAbout();
  const params = useParams();
  const inlined = params.get('inlined') === '1';
  const { query, paging } = useTableQuery<ViewResult<'functions'>>('/views/functions', 'self', {
    values: { inlined },
    csv: { title: 'Functions' },
  });
  const { data } = query;
  useCodeAhead(!!data);
  return (
    <Card flush>
      <Toolbar>
        <h2>Functions</h2>
        {data && <span className="muted">Shares are of {formatMeasured(data.measure.total, data.measure.unit)}</span>}
        <span className="spacer" />
        {has.inlined && (
          <Switch
            checked={inlined}
            onChange={(on) => setParams({ inlined: on })}
            title="Gives inlined functions rows of their own, and takes their samples out of their callers’ self"
          >
            Inlined functions
          </Switch>
        )}
        <UrlSearch label="Search functions">{data && plural(data.rowCount, 'row')}</UrlSearch>
      </Toolbar>
      <Loaded query={query} height={360}>
        {({ rows, measure }) => (
          <FunctionTable
            label="Functions"
            maxHeight={TABLE_HEIGHT}
            empty={has.inlined && !inlined && params.has('search') ? MAY_BE_INLINED : NO_ROWS}
            {...{ rows, measure }}
            {...paging}
          />
        )}
      </Loaded>
    </Card>
  );
}
