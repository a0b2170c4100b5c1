import { splitByCore } from '@/lib/profile/event-names';
import type { EventAttributes } from './attributes';

/** One event of the report. It has several parts where a hybrid CPU counts it on each kind of core. */
export interface JoinedEvent {
  name: string;
  parts: EventAttributes[];
}

/** In the order they were asked of perf, and each under a name of its own. */
export function joinAcrossCores(events: EventAttributes[]): JoinedEvent[] {
  const joined: JoinedEvent[] = [];
  const byName = new Map<string, JoinedEvent[]>();
  const uses = new Map<string, number>();
  const countUse = (key: string): number => uses.set(key, (uses.get(key) ?? 0) + 1).get(key)!;
  for (const event of events) {
    const split = splitByCore(event.name) ?? (event.corePmu > 0 ? { core: event.corePmu, event: event.name } : null);
    const single: JoinedEvent = { name: event.name, parts: [event] };
    if (!split) {
      joined.push(single);
      continue;
    }
    // An event that was asked for twice is two events: each kind's second goes with the other kinds' second.
    const alike = byName.get(split.event) ?? [];
    const partner = alike.at(countUse(`${split.core}\n${split.event}`) - 1);
    if (partner) {
      partner.name = split.event;
      partner.parts.push(event);
    } else {
      byName.set(split.event, alike);
      alike.push(single);
      joined.push(single);
    }
  }
  return joined.map(({ name, parts }) => {
    const use = countUse(name);
    return { name: use === 1 ? name : `${name} #${use}`, parts };
  });
}
