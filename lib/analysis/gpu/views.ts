import type { GpuRun } from '@/lib/profile/gpu';
import type { Report } from '@/lib/profile/report';
import type { Unavailable } from '../results';
import type { View } from '../view';
import { kernelDetail, kernelsOf, kernelsResult } from './kernels';
import { rooflineOf } from './roofline';
import { dispatchTimeline } from './timeline';

function ofGpuRun<Result>(
  view: (report: Report, run: GpuRun, query: URLSearchParams) => Result,
): View<Result | Unavailable> {
  return (report, query) =>
    report.profile.gpu ? view(report, report.profile.gpu, query) : { unavailable: 'This report is not of a GPU run.' };
}

export const gpuViews = {
  kernels: ofGpuRun(kernelsResult),
  kernel: ofGpuRun((report, run, query) => {
    const kernel = kernelsOf(report, query).find(({ row }) => row.id === query.get('kernel'));
    return kernel ? kernelDetail(run, kernel) : { unavailable: 'No selected dispatch is of this kernel.' };
  }),
  dispatches: ofGpuRun(dispatchTimeline),
  roofline: ofGpuRun(rooflineOf),
};
