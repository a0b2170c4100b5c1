'use client';

import { Fragment, useState, type ReactNode } from 'react';
import { useTabHref, ViewLink } from '@/components/api';
import { Badge, Button, classes, FunctionName } from '@/components/ui';
import { baseName, plural } from '@/lib/base/format';
import type { BacktraceGroup } from '@/lib/views/debugger/backtraces';
import { ENDINGS, formatPosition } from '@/lib/views/debugger/describe';
import type { FrameDescription, SourcePosition } from '@/lib/views/debugger/frames';
import styles from './debugger.module.css';

/** A runaway recursion has thousands of frames. */
const FIRST_FRAMES = 40;

function Source({ position }: { position: SourcePosition }): ReactNode {
  const whole = formatPosition(position);
  return whole && <span title={whole}>{baseName(whole)}</span>;
}

/** A frame's virtual address and, for GPU code, its address in the kernel. It leads to the address inspector. */
export function Address({ frame }: { frame: FrameDescription }): ReactNode {
  const tabHref = useTabHref();
  return (
    frame.address && (
      <ViewLink
        className={styles.address}
        href={tabHref('resolution', { frame: frame.frame })}
        title="Inspect this address"
      >
        {frame.address}
        {frame.relativeAddress && ` (kernel +${frame.relativeAddress})`}
      </ViewLink>
    )
  );
}

interface FrameRowProps {
  frame: FrameDescription;
  label: string;
  values?: string;
  faulting?: boolean;
}

function FrameRow({ frame, label, values, faulting }: FrameRowProps): ReactNode {
  const tabHref = useTabHref();
  const { unknown, object } = frame;
  const isInAddress = frame.address?.includes('+');
  // cuda-gdb may give a fault's line and no function.
  const isLineOnly = label === '' && unknown && frame.file;
  return (
    <li className={classes(styles.frame, faulting && styles.faulting)}>
      <span className={styles.level}>{label}</span>
      <span className={styles.call}>
        {isLineOnly ? (
          <span className="muted truncate">Where the exception was triggered</span>
        ) : (
          <FunctionName of={frame} />
        )}
        {faulting && <Badge tone="danger">faulting address</Badge>}
        {unknown && !isLineOnly && (
          <ViewLink href={tabHref('resolution', { frame: frame.frame })} title={unknown.remedy}>
            {unknown.reason}
          </ViewLink>
        )}
        {values && (
          <span className={styles.values} title={values}>
            ({values})
          </span>
        )}
      </span>
      <span className={styles.place}>
        {frame.lineUnverified && (
          <Badge tone="warning" title="The line comes from a file that could not be proved to be the one that ran">
            unverified
          </Badge>
        )}
        {frame.file ? (
          <Source position={frame} />
        ) : (
          object && !unknown && !isInAddress && <span title={object}>{baseName(object)}</span>
        )}
      </span>
      <Address frame={frame} />
    </li>
  );
}

export function FrameList({ group }: { group: BacktraceGroup }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const { frames, faultElsewhere, ending } = group;
  const hidden = showsAll ? 0 : frames.length - FIRST_FRAMES;
  return (
    <ol className={styles.frames} aria-label="Frames">
      {faultElsewhere && <FrameRow frame={faultElsewhere} label="" faulting />}
      {frames.slice(0, showsAll ? undefined : FIRST_FRAMES).map((frame, at) =>
        frame.level === null ? (
          <li key={at} className={styles.remark}>
            The log leaves out frames here.
          </li>
        ) : (
          <Fragment key={at}>
            {frame.inlinedCalls.map((call, depth) => (
              <li key={depth} className={styles.frame}>
                <span />
                <span className={styles.call}>
                  <FunctionName
                    of={{ name: call.name, inlined: true, unverified: frame.unverified, doubt: frame.doubt }}
                  />
                </span>
                <span className={styles.place}>
                  <Source position={call} />
                </span>
              </li>
            ))}
            <FrameRow frame={frame} label={`#${frame.level}`} values={frame.arguments} faulting={frame.faulting} />
          </Fragment>
        ),
      )}
      {hidden > 0 && (
        <li className={styles.remark}>
          <Button size="small" onClick={() => setShowsAll(true)}>
            Show {plural(hidden, 'more frame')}
          </Button>
        </li>
      )}
      {ending && hidden <= 0 && <li className={styles.remark}>{ENDINGS[ending]}</li>}
    </ol>
  );
}
