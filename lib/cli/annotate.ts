import { formatList } from '@/lib/base/format';
import { annotationJson, annotationText, annotationWarnings } from '@/lib/export/annotation';
import { warningsOf } from '@/lib/profile/report';
import { parseFilter } from '@/lib/query/filter';
import { displayName, type FunctionInfo } from '@/lib/query/function-index';
import { indexed } from '@/lib/query/indexed-report';
import { select } from '@/lib/query/selection';
import { newSourceFetcher } from '@/lib/symbol-store/fetch-source';
import type { Syntax } from '@/lib/symbols/machine-code/instruction';
import { annotate } from '@/lib/views/code/annotation';
import { functionsNamed } from '@/lib/views/code/find-function';
import { printNotice } from './notice';
import { queryOf, refuseToOverwrite, withReport, write, type SharedOptions } from './report';

export type AnnotateOptions = SharedOptions & {
  function: string;
  in?: string;
  syntax: Syntax;
  format: 'text' | 'json';
};

const describe = (info: FunctionInfo): string => `${displayName(info)}${info.object ? ` in ${info.object}` : ''}`;

export async function printAnnotation(files: string[], options: AnnotateOptions): Promise<void> {
  const filter = parseFilter(queryOf(options));
  await refuseToOverwrite([...files, ...(options.source ?? [])], options);
  const body = await withReport(files, options, {}, async ({ report, symbolFiles }) => {
    const selection = select(indexed(report), filter);
    const [info, ...others] = functionsNamed(selection, options.function, options.in);
    if (others.length > 0) {
      const rest = formatList(others.map(describe));
      printNotice(`This is ${describe(info)}. The name also fits ${rest}; --in or the whole name picks one.`);
    }
    const fetcher = newSourceFetcher();
    const annotation = await annotate(selection, symbolFiles, info, {
      syntax: options.syntax,
      completeSource: fetcher?.complete.bind(fetcher),
    });
    // The text ends with them.
    if (options.format === 'text') return annotationText(annotation);
    for (const warning of annotationWarnings(annotation)) printNotice(`warning: ${warning}`);
    return annotationJson(annotation, warningsOf(report));
  });
  await write(body, options.output);
}
