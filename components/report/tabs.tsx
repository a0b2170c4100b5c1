import type { ReactNode } from 'react';
import { FilesTab } from '@/components/files/files-tab';
import { FlameTab } from '@/components/flame/flame-tab';
import { FunctionTab } from '@/components/function/function-tab';
import { HeatmapTab } from '@/components/heatmap/heatmap-tab';
import { OverviewTab } from '@/components/overview/overview-tab';
import { FunctionsTab } from '@/components/tables/functions-tab';
import { ObjectsTab, ProcessesTab } from '@/components/tables/group-tabs';
import { WaitingTab } from '@/components/waiting/waiting-tab';
import type { Capabilities } from '@/lib/analysis/results';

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
  const cpu = has.samples || has.scheduler || !(has.gpu || has.debugger);
  const tabs: (ReportTab | false)[] = [
    { id: 'overview', label: 'Overview', filtered: has.samples, content: <OverviewTab extra={extensions.overview} /> },
    has.samples && { id: 'flame', label: 'Flame graph', filtered: true, content: <FlameTab /> },
    has.samples && { id: 'functions', label: 'Functions', filtered: true, content: <FunctionsTab /> },
    has.samples && { id: 'function', label: 'Function', under: 'functions', filtered: true, content: <FunctionTab /> },
    has.samples && { id: 'processes', label: 'Processes', filtered: true, content: <ProcessesTab /> },
    has.samples && { id: 'objects', label: 'Objects', filtered: true, content: <ObjectsTab /> },
    has.samples && { id: 'heatmap', label: 'Heat maps', filtered: true, content: <HeatmapTab /> },
    cpu && { id: 'waiting', label: 'Waiting', filtered: has.samples || has.scheduler, content: <WaitingTab /> },
    hasFiles && { id: 'files', label: 'Files', content: <FilesTab /> },
  ];
  return [...tabs.filter((tab) => tab !== false), ...(extensions.tabs ?? [])];
}
