import { urlOf, withQuery } from '@/components/api';

/** The tab and query on screen, as share links and pinned comments keep them. */
export function currentView(pageBase: string): string {
  const tab = location.pathname.slice(pageBase.length).split('/')[1] ?? '';
  return urlOf(tab, withQuery(location.search, { comment: null }));
}
