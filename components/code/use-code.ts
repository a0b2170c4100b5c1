import { useReportSource, useView } from '@/components/api';

export function useShowsCode(): boolean {
  const { reportId, sharesCode = false } = useReportSource();
  return reportId !== null || sharesCode;
}

/** Has the server read the report's binaries while someone chooses a function. */
export function useCodeAhead(isReady: boolean): void {
  useView('codeAhead', {}, { enabled: useShowsCode() && isReady, filtered: false });
}
