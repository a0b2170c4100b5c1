import { aboutView } from './about';
import { findingsOf } from './findings/findings';
import { flameByStateView, flameView } from './flame';
import { functionView } from './function-detail';
import { functionsView } from './functions';
import { containersView, objectsView, processesView, threadsView } from './groups';
import { cpuSplitView, overviewView, stateSplitView } from './overview';
import type { FindingsResult } from './results';
import { cpuHeatmapView, subsecondHeatmapView, timelineView } from './timeline';
import type { View } from './view';
import { offCpuFlameView, waitingView } from './waiting';

/** Each result's type, in ./results, lists the view's query parameters. */
export const analysisViews = {
  about: aboutView,
  overview: overviewView,
  stateSplit: stateSplitView,
  cpuSplit: cpuSplitView,
  findings: (report): FindingsResult => ({ findings: findingsOf(report) }),
  timeline: timelineView,
  cpuHeatmap: cpuHeatmapView,
  subsecondHeatmap: subsecondHeatmapView,
  flame: flameView,
  flameByState: flameByStateView,
  functions: functionsView,
  function: functionView,
  processes: processesView,
  threads: threadsView,
  containers: containersView,
  objects: objectsView,
  waiting: waitingView,
  offCpuFlame: offCpuFlameView,
} satisfies Record<string, View>;
