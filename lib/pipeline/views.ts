import { debuggerViews } from '@/lib/analysis/debugger/views';
import { gpuViews } from '@/lib/analysis/gpu/views';
import { resolutionView } from '@/lib/analysis/resolution';
import type { View } from '@/lib/analysis/view';
import { analysisViews } from '@/lib/analysis/views';
import { gatherScript } from '@/lib/symbols/gather-script';
import { frameView } from './symbols/inspection';

/** Everything that `GET …/views/NAME` answers. Each is also served behind share links, from the redacted report. */
export const views = {
  ...analysisViews,
  ...gpuViews,
  ...debuggerViews,
  resolution: resolutionView,
  frame: frameView,
  'gather-script': (report) => ({ script: gatherScript(report) }),
} satisfies Record<string, View>;

export type ViewName = keyof typeof views;
export type ViewResult<Name extends ViewName> = Awaited<ReturnType<(typeof views)[Name]>>;
