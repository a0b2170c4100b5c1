import type { Access } from '@/lib/team/access';

/**
 * Who may open each page. A path that is not listed never reaches Next. `:name` is one segment, and `*` is any
 * number of them. Pages hold no data: they fetch it from the API, whose routes have rules of their own.
 */
export const PAGE_RULES: Record<string, Access> = {
  '/sign-in': 'public',
  '/join/:token': 'public',
  '/s/:token/*': 'share',
  '/u/:token': 'upload-link',
  '/': 'viewer',
  '/reports/:id/*': 'viewer',
  '/compare/:before/:after': 'viewer',
  '/for-me': 'viewer',
  '/search': 'viewer',
  '/symbols': 'viewer',
  '/trash': 'viewer',
  '/settings': 'viewer',
  '/settings/links': 'member',
  '/settings/people': 'admin',
  '/settings/retention': 'admin',
};

const FILE_RULES: Record<string, Access> = {
  '/_next/static/*': 'public',
  '/icon.svg': 'public',
  '/sample/*': 'viewer',
};

const MATCHERS = Object.entries({ ...PAGE_RULES, ...FILE_RULES }).map(([pattern, access]) => {
  const source = pattern
    .replaceAll('.', '\\.')
    .replace(/:(\w+)/g, '(?<$1>[^/]+)')
    .replace(/\/\*$/, '(?:/.*)?');
  return { expression: new RegExp(`^${source}/?$`), access };
});

export function pageRuleFor(path: string): { access: Access; token: string | undefined } | null {
  // Next would resolve dot segments and backslashes, and serve another page than the one whose rule was applied.
  if (/\/\/|\\|\/(?:\.|%2e){1,2}(?:\/|$)/i.test(path)) return null;
  for (const { expression, access } of MATCHERS) {
    const match = expression.exec(path);
    if (match) return { access, token: match.groups?.token };
  }
  return null;
}
