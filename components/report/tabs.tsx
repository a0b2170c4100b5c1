import type { ReactNode } from 'react';
import { FunctionTab } from '@/components/cpu/function-tab';
import { FunctionsTab } from '@/components/cpu/functions-tab';
import { ObjectsTab, ProcessesTab } from '@/components/cpu/group-tabs';
import { HeatmapTab } from '@/components/cpu/heatmap-tab';
import { BacktracesTab } from '@/components/debugger/backtraces-tab';
import { FilesTab } from '@/components/files/files-tab';
import { FlameTab } from '@/components/flame/flame-tab';
import { KernelsTab } from '@/components/gpu/kernels-tab';
import { RooflineTab } from '@/components/gpu/roofline-tab';
import { IoTab } from '@/components/io/io-tab';
import { OverviewTab } from '@/components/overview/overview-tab';
import { ResolutionTab } from '@/components/resolution/resolution-tab';
import { SyscallsTab } from '@/components/syscalls/syscalls-tab';
import { TracksTab } from '@/components/tracks/tracks-tab';
import { WaitingTab } from '@/components/waiting/waiting-tab';
import type { ShownTab, TabId } from '@/lib/views/views';

/** What a page that mounts a report or a comparison can add to it. */
export interface Extensions {
  headerControls?: ReactNode;
  /** Stands first on the overview, and on the page of a report that has none. */
  remarks?: ReactNode;
  /** A card for the overview. */
  overview?: ReactNode;
}

export interface ReportTab extends Omit<ShownTab, 'id'> {
  id: string;
  content: ReactNode;
}

/** Gives each of the tabs that the server lists for a report its component. */
export function tabsOf(shown: ShownTab[], hasFiles: boolean, extensions: Extensions): ReportTab[] {
  const contents: Record<TabId, ReactNode> = {
    overview: <OverviewTab extra={extensions.overview} />,
    kernels: <KernelsTab />,
    roofline: <RooflineTab />,
    backtraces: <BacktracesTab />,
    flame: <FlameTab />,
    functions: <FunctionsTab />,
    function: <FunctionTab />,
    processes: <ProcessesTab />,
    objects: <ObjectsTab />,
    heatmap: <HeatmapTab />,
    waiting: <WaitingTab />,
    tracks: <TracksTab />,
    syscalls: <SyscallsTab />,
    io: <IoTab />,
    resolution: <ResolutionTab />,
  };
  const tabs = shown.map((tab) => ({ ...tab, content: contents[tab.id] }));
  return hasFiles ? [...tabs, { id: 'files', label: 'Files', filtered: false, content: <FilesTab /> }] : tabs;
}
