'use client';

import { ChevronLeft, ChevronRight } from 'lucide-react';
import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useRef, type ReactNode } from 'react';
import { setParams, useReportQuery } from '@/components/api';
import { Button, classes, Empty, Loaded, Toolbar } from '@/components/ui';
import { formatCount, plural } from '@/lib/base/format';
import type { FileLines } from '@/lib/server/queries/text-files';
import styles from './files.module.css';

const PAGE_LINES = 5000;
const LINE_HEIGHT = 19;

/** `text` with each occurrence of `wanted` marked, in either case. */
export function Marked({ text, wanted }: { text: string; wanted: string }): ReactNode {
  if (!wanted) return text;
  const pattern = new RegExp(`(${wanted.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`, 'i');
  return text.split(pattern).map((part, index) => (index % 2 === 1 ? <mark key={index}>{part}</mark> : part));
}

function Lines({ file, line, wanted }: { file: FileLines; line: number; wanted: string }): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const { lines, firstLine, path } = file;
  const virtualizer = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 20,
    useFlushSync: false,
  });
  useEffect(() => {
    scroller.current?.scrollTo({ top: Math.max(0, line - firstLine - 6) * LINE_HEIGHT });
  }, [line, firstLine, path]);
  const items = virtualizer.getVirtualItems();
  return (
    <div ref={scroller} role="group" aria-label={`Text of ${path}`} tabIndex={0} className={styles.lines}>
      <div style={{ height: virtualizer.getTotalSize(), paddingTop: items[0]?.start }}>
        {items.map(({ index }) => (
          <div
            key={index}
            data-line={firstLine + index}
            className={classes(styles.line, line > 1 && firstLine + index === line && styles.target)}
          >
            <Marked text={lines[index]} wanted={wanted} />
          </div>
        ))}
      </div>
    </div>
  );
}

export function FileViewer({ path, line, wanted }: { path: string; line: number; wanted: string }): ReactNode {
  const from = Math.floor((line - 1) / PAGE_LINES) * PAGE_LINES + 1;
  const query = useReportQuery<FileLines>('/files/lines', { path, from, count: PAGE_LINES }, { filtered: false });
  const total = query.data?.totalLines ?? 0;
  return (
    <div className={styles.viewer}>
      <Toolbar>
        <h2 className="mono truncate">{path}</h2>
        <span className="spacer" />
        <span className="muted numeric">
          {total > PAGE_LINES && `${formatCount(from)} to ${formatCount(Math.min(total, from + PAGE_LINES - 1))} of `}
          {query.data && plural(total, 'line')}
        </span>
        {total > PAGE_LINES && (
          <>
            <Button
              size="small"
              icon={<ChevronLeft />}
              label="Earlier lines"
              disabled={from === 1}
              onClick={() => setParams({ line: from - PAGE_LINES })}
            />
            <Button
              size="small"
              icon={<ChevronRight />}
              label="Later lines"
              disabled={from + PAGE_LINES > total}
              onClick={() => setParams({ line: from + PAGE_LINES })}
            />
          </>
        )}
      </Toolbar>
      <Loaded query={query}>
        {(file) =>
          file.totalLines === 0 ? <Empty title="This file is empty" /> : <Lines {...{ file, line, wanted }} />
        }
      </Loaded>
    </div>
  );
}
