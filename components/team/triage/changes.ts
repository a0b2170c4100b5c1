// A change names the version that its maker saw. After one's own change the page shows the old version for a moment, so
// changes are sent in turn, and each steps over the versions that the earlier ones made.
import { api } from '@/components/api';
import type { BulkResult, SeenReport, TriageChange } from '@/lib/team/triage';

/** The versions that this page has replaced itself, as "ID VERSION". */
const replacedHere = new Set<string>();
let lastChange: Promise<unknown> = Promise.resolve();

function afterOwnChanges({ id, version }: SeenReport): SeenReport {
  return replacedHere.has(`${id} ${version}`) ? afterOwnChanges({ id, version: version + 1 }) : { id, version };
}

function inTurn<Result>(send: () => Promise<Result>): Promise<Result> {
  const turn = lastChange.then(send, send);
  lastChange = turn;
  return turn;
}

export function changeReport(seen: SeenReport, change: TriageChange): Promise<void> {
  return inTurn(async () => {
    const { id, version } = afterOwnChanges(seen);
    await api(`/api/v1/reports/${id}`, { method: 'PATCH', json: { version, ...change } });
    replacedHere.add(`${id} ${version}`);
  });
}

export function changeReports(seen: SeenReport[], change: TriageChange): Promise<BulkResult> {
  return inTurn(async () => {
    const reports = seen.map(afterOwnChanges);
    const result = await api<BulkResult>('/api/v1/reports', { method: 'PATCH', json: { reports, ...change } });
    for (const { id, version } of reports) if (result.changed.includes(id)) replacedHere.add(`${id} ${version}`);
    return result;
  });
}
