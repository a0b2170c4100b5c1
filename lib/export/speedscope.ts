import type { Readable } from 'node:stream';
import type { Selection } from '@/lib/query/selection';
import { textStream } from './chunks';
import { exportedGraph } from './graphs';
import { terminalSafeJson } from './json-text';
import type { ExportQuery } from './query';
import { textStacks } from './stacks';

/** The format's identifier, by which speedscope recognises it. Nothing is fetched from it. */
const SCHEMA = 'https://www.speedscope.app/file-format-schema.json';
const UNITS = ['nanoseconds', 'microseconds', 'milliseconds', 'seconds', 'bytes'];

export function speedscopeFile(selection: Selection, query: ExportQuery): Readable {
  const { texts, stacks } = textStacks(selection, query);
  const { name } = selection.report.profile;
  const { title, measure } = exportedGraph(selection, query);
  const unit = UNITS.find((known) => known === measure.unit) ?? 'none';
  /** An object's fields without its braces: the samples between them are written one by one. */
  const fields = (object: object): string => terminalSafeJson(object).slice(1, -1);
  function* pieces(): Iterable<string> {
    yield `{${fields({ $schema: SCHEMA, exporter: 'tickscope', name, activeProfileIndex: 0 })},"profiles":[{`;
    yield `${fields({ type: 'sampled', name: query.graph ? title : selection.event.name, unit })},"samples":[`;
    const [weights, counts]: number[][] = [[], []];
    for (const { frames, count, value } of stacks) {
      yield `${weights.length > 0 ? ',' : ''}[${frames.join(',')}]`;
      weights.push(value);
      counts.push(count);
    }
    // speedscope ignores these two, which let Tickscope read back both the weights and the number of samples.
    const weighing = !query.graph && selection.samples.weight && { counts, weightUnit: measure.unit };
    yield `],${fields({ weights, ...weighing, startValue: 0, endValue: weights.reduce((a, b) => a + b, 0) })}}],`;
    yield `${fields({ shared: { frames: texts.map((text) => ({ name: text })) } })}}\n`;
  }
  return textStream(pieces());
}
