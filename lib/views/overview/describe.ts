import { formatList, plural } from '@/lib/base/format';
import type { About } from './about';

const MOST_LISTED = 12;

/** The events that the report is not of, largest first, or '' where there is none. */
export function describeOtherEvents({ event, events }: Pick<About, 'event' | 'events'>): string {
  const others = events.filter(({ name }) => name !== event).sort((a, b) => b.samples - a.samples);
  return formatList(
    others.map(({ name, samples }) => `${name} (${plural(samples, 'sample')})`),
    MOST_LISTED,
  );
}
