import type { Unavailable } from '../results';
import type { View } from '../view';
import { backtracesOf, type Backtraces } from './backtraces';

const backtraces: View<Backtraces | Unavailable> = (report, query) =>
  report.profile.debugger
    ? backtracesOf(report, report.profile.debugger, query)
    : { unavailable: 'This report is not of a debugger’s log.' };

export const debuggerViews = { backtraces };
