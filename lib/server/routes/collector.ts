import { collectorScript } from '@/lib/collector';
import { attachment } from '../download';
import type { Route } from '../route';

export const collectorRoutes: Route[] = [
  {
    method: 'GET',
    path: '/api/v1/collector',
    // The same script for everyone: the host that fetches it has no account.
    access: 'public',
    handle: (c) =>
      c.body(collectorScript(), 200, {
        'Content-Type': 'text/x-shellscript; charset=utf-8',
        'Content-Disposition': attachment('tickscope-collect.sh'),
      }),
  },
];
