'use client';

import type { UseQueryResult } from '@tanstack/react-query';
import { useMemo, useState, type ReactNode } from 'react';
import { setParams, useParams, useView } from '@/components/api';
import { isUnavailable } from '@/components/report/about';
import { Card, Failed, Loading } from '@/components/ui';
import { isOneFunction } from '@/lib/query/keys';
import type { Syntax } from '@/lib/symbols/machine-code/instruction';
import type { Disassembly } from '@/lib/views/code/disassembly';
import type { FunctionDetail } from '@/lib/views/cpu/function-detail';
import type { ViewResult } from '@/lib/views/views';
import { AttachButton } from './attach-button';
import styles from './code.module.css';
import { DisassemblyPane } from './disassembly-pane';
import { HottestLines } from './hottest-lines';
import { isSamePosition, positionsOf, type Position } from './position';
import { SourcePane } from './source-pane';
import { useShowsCode } from './use-code';

/** A long file is fetched again when the selection has moved by about this many lines. */
const LINES_PER_FETCH = 5000;
const NO_LINES = 'Lines need the object’s debug information.';
const NOT_SHARED = 'This link shows no source or instructions.';

function compiledLinesOf(code: Disassembly | null): Map<string, Set<number>> {
  const byFile = new Map<string, Set<number>>();
  for (const row of code?.copies.flatMap(({ instructions }) => instructions) ?? []) {
    for (const { file, line } of positionsOf(code!, row))
      byFile.set(file, (byFile.get(file) ?? new Set<number>()).add(line));
  }
  return byFile;
}

/** The page asks for it before it has the function's other figures, so that the server works on both at once. */
export function useDisassembly(key: string | null, syntax: Syntax = 'att'): UseQueryResult<ViewResult<'disassembly'>> {
  const enabled = useShowsCode() && key !== null && isOneFunction(key);
  return useView('disassembly', { function: key, syntax }, { enabled });
}

/** The line in the address, or else the hottest. */
function useSelectedLine({ lines }: FunctionDetail): [Position | null, (position: Position) => void] {
  const params = useParams();
  const hottest = lines.find(({ line }) => line > 0) ?? lines.at(0);
  const file = params.get('sourceFile') ?? hottest?.file;
  const line = params.has('sourceFile') ? Number(params.get('sourceLine')) || 0 : (hottest?.line ?? 0);
  return [
    useMemo(() => (file === undefined ? null : { file, line }), [file, line]),
    (position) => setParams({ sourceFile: position.file, sourceLine: position.line }, { replace: true }),
  ];
}

/** A function's hottest lines, and its source beside its instructions. Selecting in one selects in the others. */
export function FunctionCode({ detail }: { detail: FunctionDetail }): ReactNode {
  const { lines, measure, total, function: info } = detail;
  const showsCode = useShowsCode();
  const [syntax, setSyntax] = useState<Syntax>('att');
  const [selected, select] = useSelectedLine(detail);

  const codeQuery = useDisassembly(info.key, syntax);
  const code = codeQuery.data && !isUnavailable(codeQuery.data) ? codeQuery.data : null;
  const compiledLines = useMemo(() => compiledLinesOf(code), [code]);
  const near = Math.round((selected?.line ?? 0) / LINES_PER_FETCH) * LINES_PER_FETCH;
  const sourceQuery = useView(
    'source',
    { function: info.key, sourceFile: selected?.file, near },
    { enabled: showsCode && selected !== null },
  );
  const source = sourceQuery.data && !isUnavailable(sourceQuery.data) ? sourceQuery.data : null;
  // The last answer stays at hand while the next is fetched, and may be of another file.
  const found = source?.wanted.path === selected?.file ? source?.text : undefined;
  const text = found && 'lines' in found ? found : null;

  function whyNoText(): string | null {
    if (sourceQuery.error) return sourceQuery.error.message;
    if (sourceQuery.data && isUnavailable(sourceQuery.data)) return sourceQuery.data.unavailable;
    return found && 'missing' in found ? found.missing : null;
  }
  const textOf = (position: Position): string | undefined =>
    (text && position.file === selected?.file ? text.lines[position.line - text.firstLine] : undefined) ??
    source?.quotes.find((quote) => isSamePosition(quote, position))?.text;
  const hottestLines = lines.length > 0 && <HottestLines {...{ lines, measure, textOf, selected }} onSelect={select} />;

  if (!showsCode) {
    return (
      <Card flush={lines.length > 0} title="Code" description={NOT_SHARED}>
        {hottestLines || <p className="muted">{NO_LINES}</p>}
      </Card>
    );
  }
  if (!selected && code?.copies.length === 0) {
    return (
      <Card title="Code" actions={code.missing && <AttachButton what="symbol" />}>
        <p className="muted">{code.missing ? `${code.missing} ${NO_LINES}` : 'It has no samples under this filter.'}</p>
      </Card>
    );
  }
  return (
    <Card
      flush
      title="Code"
      description={selected ? 'a sample counts for the innermost line at its address' : code && NO_LINES}
      actions={!selected && code && <AttachButton what="symbol" />}
    >
      {hottestLines}
      <div className={styles.panes}>
        {selected && (
          <SourcePane
            {...{ lines, compiledLines, selected, text }}
            whole={total}
            onSelect={select}
            missing={whyNoText()}
          />
        )}
        {codeQuery.error ? (
          <Failed error={codeQuery.error} onRetry={codeQuery.refetch} />
        ) : code ? (
          <DisassemblyPane
            {...{ code, selected, syntax }}
            functionKey={info.key}
            whole={total}
            onSelect={select}
            onSyntax={setSyntax}
          />
        ) : (
          <Loading label="Disassembling" height={selected ? 300 : 60} />
        )}
      </div>
    </Card>
  );
}
