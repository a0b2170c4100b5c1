import type { Report } from '@/lib/profile/report';

/** What naming a report found out that bears on which symbol files it could use. */
export interface NamingFacts {
  buildIds: string[];
}

export function namingFacts({ names }: Report): NamingFacts {
  return { buildIds: names.objects.flatMap((object) => object.buildId ?? []) };
}

export const symbolTasks = {};
