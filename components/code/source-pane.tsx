'use client';

import { useEffect, useMemo, useState, type ReactNode } from 'react';
import { Badge, classes, Select } from '@/components/ui';
import { baseName, formatCount, plural } from '@/lib/base/format';
import { UNVERIFIED_SOURCE } from '@/lib/views/code/describe';
import type { LineRow } from '@/lib/views/code/lines';
import type { ShownSource } from '@/lib/views/code/source';
import { AttachButton } from './attach-button';
import { CodeRows, HeatCells, HeatHeads } from './code-rows';
import styles from './code.module.css';
import type { Token } from './highlight';
import type { Position } from './position';

/** The text shows at once, and its colours when the highlighter has loaded. */
function useTokens(path: string, text: ShownSource | null): Token[][] | null {
  const [made, setMade] = useState<{ of: ShownSource; tokens: Token[][] | null } | null>(null);
  useEffect(() => {
    let isWanted = true;
    if (text) {
      void import('./highlight').then(
        ({ highlight }) => isWanted && setMade({ of: text, tokens: highlight(path, text.lines) }),
      );
    }
    return () => void (isWanted = false);
  }, [path, text]);
  return made?.of === text ? made.tokens : null;
}

function Proof({ text: { proof, suppliedAs } }: { text: ShownSource }): ReactNode {
  if (proof === null) {
    return (
      <Badge tone="warning" title={`From ${suppliedAs}. ${UNVERIFIED_SOURCE}`}>
        unverified
      </Badge>
    );
  }
  return (
    <Badge tone="success" title={`From ${suppliedAs}`}>
      {proof === 'checksum' ? 'checksum matches' : 'embedded'}
    </Badge>
  );
}

interface SourcePaneProps {
  /** Of the function, in all its files. */
  lines: LineRow[];
  /** By file, the lines that its instructions come from. */
  compiledLines: Map<string, Set<number>>;
  whole: number;
  selected: Position;
  onSelect: (position: Position) => void;
  /** Of the selected file. Without it, only the numbers of the lines are shown. */
  text: ShownSource | null;
  /** Why there is none. Null while it is on its way. */
  missing: string | null;
}

export function SourcePane({
  lines,
  compiledLines,
  whole,
  selected,
  onSelect,
  text,
  missing,
}: SourcePaneProps): ReactNode {
  const { file } = selected;
  const tokens = useTokens(file, text);
  const heats = useMemo(
    () => new Map(lines.flatMap((row) => (row.file === file ? [[row.line, row]] : []))),
    [lines, file],
  );
  const numbers = useMemo(() => {
    if (text) return text.lines.map((_, index) => text.firstLine + index);
    return [...new Set([...heats.keys(), ...(compiledLines.get(file) ?? [])])].filter(Boolean).sort((a, b) => a - b);
  }, [text, heats, compiledLines, file]);
  const samplesByFile = useMemo(() => {
    const samples = new Map<string, number>();
    for (const row of lines) samples.set(row.file, (samples.get(row.file) ?? 0) + row.selfSamples);
    for (const path of compiledLines.keys()) samples.set(path, samples.get(path) ?? 0);
    return [...samples].sort(([, a], [, b]) => b - a);
  }, [lines, compiledLines]);

  function open(path: string): void {
    const hottest = lines.find((row) => row.file === path && row.line > 0);
    onSelect(hottest ?? { file: path, line: [...(compiledLines.get(path) ?? [])].find(Boolean) ?? 1 });
  }
  const nameOf = (path: string): string =>
    samplesByFile.some(([other]) => other !== path && baseName(other) === baseName(path)) ? path : baseName(path);

  return (
    <section aria-label="Source" className={styles.pane}>
      <div className={styles.bar}>
        {samplesByFile.length > 1 ? (
          <Select aria-label="Source file" title={file} value={file} onChange={({ target }) => open(target.value)}>
            {samplesByFile.map(([path, samples]) => (
              <option key={path} value={path}>
                {nameOf(path)}
                {samples > 0 && ` (${plural(samples, 'sample')})`}
              </option>
            ))}
          </Select>
        ) : (
          <code className="truncate" title={file}>
            {file}
          </code>
        )}
        {text && <Proof text={text} />}
        <span className="spacer" />
        <AttachButton what="source" />
      </div>
      {missing && <p className={styles.note}>{missing}</p>}
      <HeatHeads>
        <span className={styles.number}>Line</span>
        {text && text.lines.length < text.lineCount && (
          <span className={styles.text}>
            {formatCount(numbers[0])} to {formatCount(numbers.at(-1)!)} of {formatCount(text.lineCount)}
          </span>
        )}
      </HeatHeads>
      <CodeRows
        key={file}
        label={`Lines of ${baseName(file)}`}
        count={numbers.length}
        current={numbers.indexOf(selected.line)}
        isMarked={(index) => numbers[index] === selected.line}
        onSelect={(index) => onSelect({ file, line: numbers[index] })}
        row={(index) => (
          <>
            <HeatCells heat={heats.get(numbers[index])} whole={whole} />
            <span
              role="gridcell"
              className={classes(styles.number, compiledLines.get(file)?.has(numbers[index]) && styles.compiled)}
            >
              {numbers[index]}
            </span>
            <span role="gridcell" className={styles.text}>
              {tokens?.[index].map(({ text: part, kind }, at) => (
                <span key={at} data-token={kind || undefined}>
                  {part}
                </span>
              )) ?? text?.lines[index]}
            </span>
          </>
        )}
      />
    </section>
  );
}
