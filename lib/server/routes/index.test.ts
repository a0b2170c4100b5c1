import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { projectRoot } from '@/tests/support/shared';
import { routes } from '.';

it('docs/api.md lists every route, and no other', () => {
  const page = readFileSync(join(projectRoot, 'docs/api.md'), 'utf8');
  const spelled = (method: string, path: string) =>
    `${method === 'HEAD' ? 'GET' : method} ${path.replace('/api/v1', '').replace(/:\w+/g, ':')}`;
  const documented = [...page.matchAll(/`([A-Z]+) (\/[^`?]*)/g)].map(([, method, path]) => spelled(method, path));
  expect(documented.sort()).toEqual(routes.map(({ method, path }) => spelled(method, path)).sort());
});
