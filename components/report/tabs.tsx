import type { ReactNode } from 'react';
import { BacktracesTab } from '@/components/debugger/backtraces-tab';
import { FilesTab } from '@/components/files/files-tab';
import { FlameTab } from '@/components/flame/flame-tab';
import { FunctionTab } from '@/components/function/function-tab';
import { KernelsTab } from '@/components/gpu/kernels-tab';
import { RooflineTab } from '@/components/gpu/roofline-tab';
import { HeatmapTab } from '@/components/heatmap/heatmap-tab';
import { OverviewTab } from '@/components/overview/overview-tab';
import { ResolutionTab } from '@/components/resolution/resolution-tab';
import { FunctionsTab } from '@/components/tables/functions-tab';
import { ObjectsTab, ProcessesTab } from '@/components/tables/group-tabs';
import { WaitingTab } from '@/components/waiting/waiting-tab';
import type { Capabilities } from '@/lib/analysis/results';
import { isProfile } from './about';

export interface ExtraTab {
  id: string;
  label: string;
  badge?: ReactNode;
  content: ReactNode;
}

/** What a page that mounts a report or a comparison can add to it. */
export interface Extensions {
  headerControls?: ReactNode;
  /** A card for the overview. */
  overview?: ReactNode;
  tabs?: ExtraTab[];
}

export interface ReportTab extends ExtraTab {
  /** The timeline and the filter stand above it. */
  filtered?: boolean;
  /** It has no place in the row of tabs, and marks this one instead. */
  under?: string;
}

/** A GPU run or a debugger's log gets its own tabs in place of CPU views that could only be empty. */
export function tabsOf(has: Capabilities, hasFiles: boolean, extensions: Extensions): ReportTab[] {
  const profile = isProfile(has);
  const stacks = has.samples;
  const tabs: (ReportTab | false)[] = [
    { id: 'overview', label: 'Overview', filtered: profile, content: <OverviewTab extra={extensions.overview} /> },
    has.gpu && { id: 'kernels', label: 'Kernels', content: <KernelsTab /> },
    has.gpu && { id: 'roofline', label: 'Roofline', content: <RooflineTab /> },
    has.debugger && { id: 'backtraces', label: 'Backtraces', content: <BacktracesTab /> },
    stacks && { id: 'flame', label: 'Flame graph', filtered: profile, content: <FlameTab /> },
    stacks && { id: 'functions', label: 'Functions', filtered: profile, content: <FunctionsTab /> },
    stacks && { id: 'function', label: 'Function', under: 'functions', filtered: profile, content: <FunctionTab /> },
    profile && { id: 'processes', label: 'Processes', filtered: true, content: <ProcessesTab /> },
    profile && { id: 'objects', label: 'Objects', filtered: true, content: <ObjectsTab /> },
    profile && { id: 'heatmap', label: 'Heat maps', filtered: true, content: <HeatmapTab /> },
    (profile || has.scheduler) && { id: 'waiting', label: 'Waiting', filtered: true, content: <WaitingTab /> },
    (stacks || has.scheduler) && {
      id: 'resolution',
      label: 'Resolution',
      filtered: profile,
      content: <ResolutionTab />,
    },
    hasFiles && { id: 'files', label: 'Files', content: <FilesTab /> },
  ];
  return [...tabs.filter((tab) => tab !== false), ...(extensions.tabs ?? [])];
}
