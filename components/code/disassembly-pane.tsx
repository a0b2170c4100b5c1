'use client';

import { Binary } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { useTabHref, ViewLink } from '@/components/api';
import { Badge, classes, Empty, FunctionName, MarkBadges, Segmented, Select } from '@/components/ui';
import { baseName, plural } from '@/lib/base/format';
import { markedName } from '@/lib/profile/marks';
import type { Syntax } from '@/lib/symbols/machine-code/instruction';
import { describePosition, describeTarget, SKID, UNVERIFIED_CODE } from '@/lib/views/code/describe';
import type { Disassembly, InstructionRow } from '@/lib/views/code/disassembly';
import { AttachButton } from './attach-button';
import { CodeRows, HeatCells, HeatHeads } from './code-rows';
import styles from './code.module.css';
import { InlinedWay } from './inlined-way';
import { ARROWS_WIDTH, JumpArrows } from './jump-arrows';
import { layOutJumps } from './jumps';
import { isSamePosition, positionsOf, type Position } from './position';

const SYNTAX_OPTIONS = [
  { value: 'att', label: 'AT&T' },
  { value: 'intel', label: 'Intel' },
] as const;

/** Of `indexes`, the first of those with the most samples; -1 if there are none. */
function hottestOf(rows: InstructionRow[], indexes: number[]): number {
  const isHotter = (a: number, b: number): boolean => {
    const [first, second] = [rows[a].heat, rows[b].heat];
    return ((first?.self ?? 0) - (second?.self ?? 0) || (first?.total ?? 0) - (second?.total ?? 0)) > 0;
  };
  return indexes.reduce((best, index) => (isHotter(index, best) ? index : best), indexes[0] ?? -1);
}

function Operands({ row, onJump }: { row: InstructionRow; onJump: (index: number) => void }): ReactNode {
  const tabHref = useTabHref();
  const { operands, target, jumpTo } = row;
  if (jumpTo !== undefined) {
    return (
      <button
        type="button"
        className={classes('quiet', styles.jump)}
        tabIndex={-1}
        title="Go to its target"
        onClick={() => onJump(jumpTo)}
      >
        {operands}
      </button>
    );
  }
  if (!target) return operands;
  const name = describeTarget(target);
  return (
    <>
      {operands && `${operands} `}
      {target.key ? (
        <ViewLink className={styles.link} href={tabHref('function', { function: target.key })}>
          {name}
        </ViewLink>
      ) : (
        <span data-token="title">{name}</span>
      )}{' '}
      <MarkBadges marks={target} />
    </>
  );
}

interface DisassemblyPaneProps {
  code: Disassembly;
  /** Of the function on the page. */
  functionKey: string;
  whole: number;
  selected: Position | null;
  onSelect: (position: Position) => void;
  syntax: Syntax;
  onSyntax: (syntax: Syntax) => void;
}

export function DisassemblyPane(props: DisassemblyPaneProps): ReactNode {
  const { code } = props;
  return (
    <section aria-label="Disassembly" className={styles.pane}>
      {code.copies.length > 0 ? (
        <Listing {...props} />
      ) : (
        <Empty title="No instructions" icon={<Binary />} action={code.missing && <AttachButton what="symbol" />}>
          {code.missing ?? 'The function has no samples under this filter.'}
        </Empty>
      )}
    </section>
  );
}

function Listing({ code, functionKey, whole, selected, onSelect, syntax, onSyntax }: DisassemblyPaneProps): ReactNode {
  const [chosenCopy, setChosenCopy] = useState(0);
  /** It holds for as long as the line that was selected with it. */
  const [clicked, setClicked] = useState<{ address: string; line: Position | null } | null>(null);
  const copy = code.copies[chosenCopy] ?? code.copies[0];
  const rows = copy.instructions;
  const jumps = useMemo(() => layOutJumps(rows), [rows]);
  const ofLine = useMemo(() => {
    const isOfLine = (index: number): boolean =>
      positionsOf(code, rows[index]).some((at) => isSamePosition(at, selected));
    return new Set([...rows.keys()].filter(isOfLine));
  }, [code, rows, selected]);

  const holds = clicked && (clicked.line === selected || isSamePosition(clicked.line, selected));
  const clickedRow = holds ? rows.findIndex(({ address }) => address === clicked.address) : -1;
  // A line's own instructions come before those of the calls inlined at it.
  const own = [...ofLine].filter((index) => isSamePosition(positionsOf(code, rows[index])[0], selected));
  const candidates = own.some((index) => rows[index].heat) ? own : [...(selected ? ofLine : rows.keys())];
  const current = clickedRow >= 0 ? clickedRow : hottestOf(rows, candidates);
  const currentPosition = current < 0 ? undefined : positionsOf(code, rows[current]).at(0);

  function select(index: number): void {
    const position = positionsOf(code, rows[index]).at(0);
    setClicked({ address: rows[index].address, line: position ?? selected });
    if (position) onSelect(position);
  }

  const addressWidth = `${(rows.at(-1)?.address.length ?? 0) + 2}ch`;
  return (
    <>
      <div className={styles.bar}>
        {code.copies.length > 1 ? (
          <Select
            aria-label="Copy of the code"
            value={code.copies.indexOf(copy)}
            onChange={({ target }) => setChosenCopy(Number(target.value))}
          >
            {code.copies.map(({ function: host, instructions, totalSamples }, index) => (
              <option key={index} value={index}>
                {host.key !== functionKey && `In ${markedName(host.name, host)} at `}
                {instructions[0]?.address} ({plural(totalSamples, 'sample')})
              </option>
            ))}
          </Select>
        ) : copy.function.key === functionKey ? (
          <code className="truncate" title={copy.suppliedAs}>
            {baseName(copy.suppliedAs)}
          </code>
        ) : (
          <>
            In <FunctionName of={copy.function} />
          </>
        )}
        {copy.unverified && (
          <Badge tone="warning" title={UNVERIFIED_CODE}>
            unverified
          </Badge>
        )}
        <span className={classes('muted', styles.count)}>{plural(rows.length, 'instruction')}</span>
        <span className="spacer" />
        {copy.hasSyntaxes && <Segmented label="Syntax" value={syntax} options={SYNTAX_OPTIONS} onChange={onSyntax} />}
      </div>
      {[code.missing ?? [], code.notes].flat().map((note) => (
        <p key={note} className={styles.note}>
          {note}
        </p>
      ))}
      <HeatHeads>
        <span className={styles.text} style={{ marginLeft: ARROWS_WIDTH }}>
          Address and instruction
        </span>
      </HeatHeads>
      <CodeRows
        key={chosenCopy}
        label="Instructions"
        count={rows.length}
        current={current}
        isMarked={(index) => index === current || ofLine.has(index)}
        onSelect={select}
        overlay={(first, last) => <JumpArrows {...{ jumps, first, last, current }} />}
        row={(index) => (
          <>
            <HeatCells heat={rows[index].heat} whole={whole} />
            <span
              role="gridcell"
              className={classes(styles.address, rows[index].followsGap && styles.afterGap)}
              style={{ width: addressWidth, marginLeft: ARROWS_WIDTH }}
            >
              {rows[index].address}
            </span>
            <span role="gridcell" className={styles.text}>
              <span className={styles.mnemonic}>{rows[index].mnemonic} </span>
              <Operands row={rows[index]} onJump={select} />
            </span>
          </>
        )}
      />
      <div className={styles.foot}>
        {code.files.length > 0 && (
          <div className={styles.origin}>
            {currentPosition ? (
              <>
                <span>
                  <code>{rows[current].address}</code> is of {describePosition(currentPosition)}
                  {code.ways[rows[current].way].length > 0 && ', through'}
                </span>
                <InlinedWay calls={code.ways[rows[current].way]} onSelect={onSelect} />
              </>
            ) : (
              <span>
                {current < 0 ? 'No instruction here is of the selected line.' : 'This instruction has no line.'}
              </span>
            )}
          </div>
        )}
        <p className="muted">{SKID}</p>
      </div>
    </>
  );
}
