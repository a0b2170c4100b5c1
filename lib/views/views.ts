import { FILTER_PARAMETERS } from '@/lib/query/filter';
import type { ParameterSet } from '@/lib/query/parameters';
import { eventOf } from '@/lib/query/selection';
import { isProfile, type Capabilities } from './capabilities';
import { disassemblyView } from './code/disassembly';
import { codeAheadView } from './code/read-ahead';
import { sourceView } from './code/source';
import { COMPARISON_PARAMETERS } from './compare/compare';
import { functionView, marksView } from './cpu/function-detail';
import { functionsView } from './cpu/functions';
import { commandsView, containersView, objectsView, processesView, threadsView } from './cpu/groups';
import { cpuHeatmapView, subsecondHeatmapView, timelineView } from './cpu/timeline';
import { backtracesView } from './debugger/backtraces';
import { findingsView } from './findings/findings';
import { flameByStateView, flameView } from './flame/flame';
import { kernelsView, kernelView } from './gpu/kernels';
import { rooflineView } from './gpu/roofline';
import { dispatchesView } from './gpu/timeline';
import { openFilesView, socketsView } from './io/descriptors';
import { disksView, diskView } from './io/disks';
import { interruptsView, interruptTimeView } from './io/interrupts';
import { aboutOf } from './overview/about';
import { cpuSplitView, overviewView, stateSplitView } from './overview/overview';
import { addressView, frameView } from './resolution/inspection';
import { gatherScriptView, resolutionView } from './resolution/resolution';
import { locksView, lockView } from './syscalls/locks';
import { slowCallsView, stuckCallsView } from './syscalls/single-calls';
import { callLatencyView, syscallsView } from './syscalls/syscalls';
import { flameChartView } from './tracks/flame-chart';
import { selectionView } from './tracks/selection';
import { slicesView } from './tracks/slices';
import { tracksView } from './tracks/track-list';
import { declareView, type Tab, type View } from './view';
import { chainFlameView } from './waiting/chain-flame';
import { offCpuFlameView, waitingView } from './waiting/waiting';
import { whyStepView, whyView } from './waiting/why';

/** Tabs stand in this order. */
const SUBJECT_VIEWS = {
  overview: overviewView,
  stateSplit: stateSplitView,
  cpuSplit: cpuSplitView,
  findings: findingsView,
  kernels: kernelsView,
  kernel: kernelView,
  dispatches: dispatchesView,
  roofline: rooflineView,
  backtraces: backtracesView,
  flame: flameView,
  flameByState: flameByStateView,
  functions: functionsView,
  function: functionView,
  marks: marksView,
  source: sourceView,
  disassembly: disassemblyView,
  codeAhead: codeAheadView,
  processes: processesView,
  commands: commandsView,
  threads: threadsView,
  containers: containersView,
  objects: objectsView,
  timeline: timelineView,
  cpuHeatmap: cpuHeatmapView,
  subsecondHeatmap: subsecondHeatmapView,
  waiting: waitingView,
  why: whyView,
  whyStep: whyStepView,
  chainFlame: chainFlameView,
  offCpuFlame: offCpuFlameView,
  tracks: tracksView,
  slices: slicesView,
  slice: selectionView,
  flameChart: flameChartView,
  syscalls: syscallsView,
  callLatency: callLatencyView,
  slowCalls: slowCallsView,
  stuckCalls: stuckCallsView,
  locks: locksView,
  lock: lockView,
  openFiles: openFilesView,
  sockets: socketsView,
  disks: disksView,
  disk: diskView,
  interrupts: interruptsView,
  interruptTime: interruptTimeView,
  resolution: resolutionView,
  frame: frameView,
  address: addressView,
  'gather-script': gatherScriptView,
} satisfies Record<string, View>;

export type TabId = NonNullable<(typeof SUBJECT_VIEWS)[keyof typeof SUBJECT_VIEWS]['tab']>['id'];

export interface ShownTab extends Pick<Tab<TabId>, 'id' | 'label' | 'under'> {
  /** The timeline and the filter stand above it. */
  filtered: boolean;
}

function tabsFor(has: Capabilities): ShownTab[] {
  return Object.values<View<unknown, TabId>>(SUBJECT_VIEWS).flatMap(({ tab, needs = [] }) => {
    if (!tab || !(tab.shownWhen?.(has) ?? needs.every((need) => has[need]))) return [];
    return { id: tab.id, label: tab.label, under: tab.under, filtered: tab.alwaysFiltered ?? isProfile(has) };
  });
}

const aboutView = declareView({}, (report, { filter }) => {
  const about = aboutOf(report, eventOf(report.profile, filter));
  return { ...about, tabs: tabsFor(about.has) };
});

export const views = { about: aboutView, ...SUBJECT_VIEWS };

export type ViewName = keyof typeof views;
export type ViewResult<Name extends ViewName> = Awaited<ReturnType<(typeof views)[Name]['answer']>>;

export function viewNamed(name: string): View | undefined {
  return Object.hasOwn(views, name) ? views[name as ViewName] : undefined;
}

/** All that the address of a shared page may hold. */
export const LINK_PARAMETERS: ParameterSet = Object.assign(
  {},
  FILTER_PARAMETERS,
  COMPARISON_PARAMETERS,
  ...Object.values<View>(views).flatMap((view) =>
    view.usesSymbolFiles ? [] : [view.parameters, view.tab?.parameters],
  ),
);
