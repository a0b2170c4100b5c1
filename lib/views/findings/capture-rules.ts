import { baseName, formatCount, formatList, formatPercent, plural } from '@/lib/base/format';
import { State } from '@/lib/profile/profile';
import { functionOfLabel } from '@/lib/query/call-tree';
import type { FunctionInfo } from '@/lib/query/function-index';
import { largest } from '@/lib/query/paging';
import { select } from '@/lib/query/selection';
import { PLAIN_SHAPE } from '@/lib/query/shape';
import { sumOf } from '@/lib/query/state-sums';
import { ROOT } from '@/lib/query/tree-builder';
import { markLabels, weighTree } from '@/lib/query/weighed-tree';
import { LOWER_THE_SKIP } from '@/lib/symbols/remedies';
import { isStackRoot } from '@/lib/symbols/unwind/stack-roots';
import { namingOf } from '../overview/overview';
import { COLLECTOR_MODULE } from './module-rule';
import { add, functionLink, LEAST_HITS, LEAST_SAMPLES, type Trace, type Verdict } from './trace';

export const COLLECTOR_PROCESSES = ['kiinfo', 'likiend', 'runki', 'perf'];

function isCollectorCode({ objectKind, object }: FunctionInfo): boolean {
  return objectKind === 'module' && COLLECTOR_MODULE.test(object!);
}

export function collectorOverhead(trace: Trace): Verdict {
  const { report, selection } = trace;
  const inModule = trace.through(isCollectorCode);
  const comms = COLLECTOR_PROCESSES.filter((comm) => report.profile.processes.some(({ name }) => name === comm));
  let inProcesses = 0;
  if (comms.length > 0) {
    const own = weighTree(select(report, { ...selection.filter, comms }), PLAIN_SHAPE);
    const marks = report.functions.mark(isCollectorCode);
    inProcesses = own.total(ROOT);
    own.outermost(markLabels(own.tree, marks), ROOT, (node) => (inProcesses -= own.total(node)));
  }
  const value = inModule.value + inProcesses;
  // On a quiet host the collector is most of the little that runs, and harms nothing.
  if (!trace.reaches(value, 0.05) || value < sumOf(selection.states) * 0.01) return null;
  const parts = [
    inModule.value > 0 ? `${trace.percent(inModule.value)} in its kernel module` : [],
    inProcesses > 0 ? `${trace.percent(inProcesses)} in ${formatList(comms)}` : [],
  ].flat();
  const dominates = trace.shareOf(value) >= 0.4 && value >= sumOf(selection.states) * 0.1;
  return {
    severity: dominates ? 'critical' : trace.shareOf(value) >= 0.15 ? 'warning' : 'info',
    title: dominates
      ? `The collector itself is ${formatPercent(value, selection.total, 0)} of the load`
      : 'The collector itself takes time',
    evidence: `${trace.amount(value)} goes to recording this trace: ${formatList(parts)}.`,
    remedy:
      (dominates ? 'Doubt the other findings: the load and the waits that they tell of may be the collector’s. ' : '') +
      'That time is not there when nobody traces, and it inflates SYS for workloads with many system calls. ' +
      'Record fewer kinds of event, or at a lower rate.',
    link:
      inModule.value > inProcesses
        ? functionLink(inModule.functions[0])
        : { tab: 'flame', query: { comm: comms.join(',') } },
  };
}

export function lostRecords({ report, counts }: Trace): Verdict {
  const { lostRecords: lost = 0, records = sumOf(counts.states) } = report.profile.recording;
  const share = lost / (lost + records);
  if (sumOf(counts.states) < LEAST_SAMPLES || !(share >= 0.001)) return null;
  return {
    severity: share >= 0.01 ? 'warning' : 'info',
    title: 'The collector lost records',
    evidence: `${formatCount(lost)} of ${plural(lost + records, 'record')} (${formatPercent(share, 1)}) never reached the trace.`,
    remedy:
      'Records are lost when the host is busiest, so the worst moments count for too little. ' +
      'Record to a faster disk or to memory, with larger buffers or fewer kinds of event.',
    link: { tab: 'heatmap', query: {} },
  };
}

export function timerFrames({ report, counts }: Trace): Verdict {
  const { timerFrames, movedToUser } = report.names.repairs;
  if (counts.total < LEAST_SAMPLES || timerFrames < Math.max(LEAST_HITS, counts.total * 0.05)) return null;
  const moved = movedToUser > 0 ? `, and ${plural(movedToUser, 'sample')} logged as SYS turned out to be USER` : '';
  return {
    severity: 'info',
    title: 'The collector left its timer on the stacks',
    evidence: `${plural(timerFrames, 'stack')} began in the collector’s own timer. Those frames were dropped${moved}.`,
    remedy:
      'This report is repaired, but kiinfo’s figures for the same trace will differ. ' +
      'A LinuxKI release that knows this kernel drops the frames itself.',
    link: { tab: 'flame', query: {} },
  };
}

export function lostLeaves({ report, counts }: Trace): Verdict {
  const { cutLeaves = 0, lostLeaves } = report.names.repairs;
  if (counts.total < LEAST_SAMPLES || cutLeaves < LEAST_HITS) return null;
  const empty = lostLeaves > 0 ? `, and ${plural(lostLeaves, 'sample has', 'samples have')} no frame left` : '';
  return {
    severity: 'warning',
    title: 'The collector cut the leaves off the stacks',
    evidence:
      `It dropped more frames than its own. ${plural(cutLeaves, 'kernel stack')} end in a caller of the function ` +
      `that ran, which is marked unverified${empty}.`,
    remedy: `Trust total times and the state split, but not kernel functions’ self times. ${LOWER_THE_SKIP}`,
    link: { tab: 'resolution', query: lostLeaves > 0 ? { reason: 'no-stack' } : {} },
  };
}

export function missingFramePointers(trace: Trace): Verdict {
  const { report } = trace;
  const { profile } = report;
  if (profile.stateRule !== 'logged' && profile.stateRule !== 'from-stack') return null;
  // These stacks never rested on frame pointers, and a warning says why they end early.
  if (/(--call-graph|-g)[= ]+(dwarf|lbr)/.test(profile.recording.command ?? '')) return null;
  const { infos } = report.functions;
  const isGarbage = report.functions.mark(({ reason }) => reason === 'unmapped');
  const { weighed } = trace;
  const { label, parent, slot, length } = weighed.tree;
  const cutByObject = new Map<string | null, number>();
  let hasCallers = false;
  for (let node = ROOT + 1; node < length; node++) {
    hasCallers ||= parent[node] !== ROOT;
    if (slot[node + 1] === slot[node] || (parent[node] !== ROOT && !isGarbage[functionOfLabel(label[parent[node]])]))
      continue;
    const { name, space, reason, object } = infos[functionOfLabel(label[node])];
    if (space === 'user' && reason !== 'no-stack' && !isStackRoot(name))
      add(cutByObject, object, weighed.selfIn(State.USER, node));
  }
  const cut = [...cutByObject.values()].reduce((a, b) => a + b, 0);
  const user = trace.selection.states.USER;
  if (!hasCallers || !trace.reaches(cut, 0.05) || cut < user * 0.2) return null;
  const objects = largest(cutByObject, 3, ([object, value]) => (object ? value : 0)).map(([object]) =>
    baseName(object!),
  );
  return {
    severity: 'info',
    title: 'User stacks lack their callers',
    evidence:
      `${formatPercent(cut, user)} of USER time has a leaf with no caller, or with one that is no code at all` +
      `${objects.length > 0 ? `, above all in ${formatList(objects)}` : ''}. That is the mark of code built without frame pointers.`,
    remedy:
      'Self times are right, but totals and the flame graph miss callers. ' +
      'Rebuild with -fno-omit-frame-pointer, or record with perf record --call-graph dwarf.',
    link: { tab: 'flame', query: { state: 'USER' } },
  };
}

export function largeUnknownShare(trace: Trace): Verdict {
  if (trace.counts.total < LEAST_SAMPLES) return null;
  const { named, reasons } = namingOf(trace.selection);
  const unknown = trace.selection.total - named;
  if (!trace.reaches(unknown, 0.15)) return null;
  const list = reasons.slice(0, 3).map(({ state, reason, value }) => `${state} ${reason} (${trace.percent(value)})`);
  return {
    severity: 'warning',
    title: `${formatPercent(unknown, trace.selection.total, 0)} of busy time has no name`,
    evidence: `${trace.amount(unknown)} is in frames without a name, above all ${formatList(list)}.`,
    remedy: reasons[0].remedy.summary,
    link: { tab: 'resolution', query: {} },
  };
}
