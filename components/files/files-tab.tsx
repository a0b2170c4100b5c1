'use client';

import { Download, FileText, RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { setParams, useParams, useReportQuery, useReportSource, useTabHref, ViewLink } from '@/components/api';
import { isWorking, useAnalyseAgain, useReportState } from '@/components/report/report-state';
import { Button, ButtonLink, Card, Empty, Loaded, MiddleText, Notice, SearchField, Toolbar } from '@/components/ui';
import { baseName, formatBytes, formatCount, plural } from '@/lib/base/format';
import type { FileList, FileMatches } from '@/lib/server/queries/text-files';
import { FileViewer, Marked } from './file-viewer';
import styles from './files.module.css';

/** A browser takes seconds to draw tens of thousands of links. */
const MOST_LISTED = 1000;

/** Where the members share folders, those tell nothing apart. */
function commonFolder(paths: string[]): string {
  let folder = paths[0].slice(0, paths[0].lastIndexOf('/') + 1);
  while (!paths.every((path) => path.startsWith(folder)))
    folder = folder.slice(0, folder.slice(0, -1).lastIndexOf('/') + 1);
  return folder;
}

function Browser({ files }: FileList): ReactNode {
  const params = useParams();
  const tabHref = useTabHref();
  const wanted = params.get('q') ?? '';
  const found = useReportQuery<FileMatches>(
    '/files/search',
    { q: wanted },
    { enabled: wanted !== '', filtered: false },
  );
  const opening = files.find((file) => baseName(file.path).startsWith('dmesg')) ?? files[0];
  const path = params.get('file') ?? opening.path;
  const line = Math.max(1, Math.floor(Number(params.get('line'))) || 1);
  const folder = commonFolder(files.map((file) => file.path));
  const named = files.filter((file) => file.path.slice(folder.length).toLowerCase().includes(wanted.toLowerCase()));

  const matches = ({ matches, truncated }: FileMatches): ReactNode => (
    <>
      <p role="status" className={styles.count}>
        {truncated && 'The first '}
        {plural(matches.length, 'matching line')}
      </p>
      {matches.map((match) => (
        <ViewLink
          key={`${match.path}:${match.line}`}
          className={styles.match}
          aria-current={match.path === path && match.line === line}
          href={tabHref('files', { q: wanted, file: match.path, line: match.line })}
        >
          <span className="muted truncate">
            {match.path.slice(folder.length)}:{match.line}
          </span>
          <code className="truncate">
            <Marked
              text={match.text.slice(Math.max(0, match.text.toLowerCase().indexOf(wanted.toLowerCase()) - 14))}
              wanted={wanted}
            />
          </code>
        </ViewLink>
      ))}
    </>
  );
  return (
    <div className={styles.browser}>
      <div className={styles.side}>
        <Toolbar>
          <SearchField
            className={styles.search}
            label="Search all files"
            value={wanted}
            onChange={(q) => setParams({ q }, { replace: Boolean(wanted && q) })}
          />
        </Toolbar>
        <nav aria-label="Files" className={styles.list}>
          {named.slice(0, MOST_LISTED).map((file) => (
            <ViewLink
              key={file.path}
              aria-current={file.path === path && !params.has('line')}
              href={tabHref('files', { q: wanted, file: file.path })}
            >
              <MiddleText text={file.path.slice(folder.length)} />
              <span className={styles.size}>{formatBytes(file.bytes)}</span>
            </ViewLink>
          ))}
          {named.length > MOST_LISTED && (
            <p className={styles.count}>
              The first {formatCount(MOST_LISTED)} of {plural(named.length, 'file')}. A search finds the others by name.
            </p>
          )}
          {wanted && <Loaded query={found}>{matches}</Loaded>}
        </nav>
      </div>
      <FileViewer {...{ path, line, wanted }} />
    </div>
  );
}

export function FilesTab(): ReactNode {
  const { apiBase, readOnly } = useReportSource();
  const state = useReportState().data;
  const again = useAnalyseAgain();
  const files = useReportQuery<FileList>('/files', {}, { filtered: false });
  const actions = (
    <>
      <ButtonLink href={`${apiBase}/original`} download icon={<Download />}>
        Download the original
      </ButtonLink>
      {!readOnly && (
        <Button
          icon={<RotateCw />}
          busy={again.isPending || isWorking(state)}
          title="Read the stored upload anew"
          onClick={() => again.mutate()}
        >
          Analyse again
        </Button>
      )}
    </>
  );
  return (
    <>
      {again.error && <Notice tone="danger">{again.error.message}</Notice>}
      {state?.upload?.note && <Notice title="The sender’s note">{state.upload.note}</Notice>}
      <Card
        flush
        title="Files"
        description={state?.upload && `${state.upload.name}, ${formatBytes(state.upload.bytes)}`}
        actions={actions}
      >
        <Loaded query={files} height={300}>
          {(list) =>
            list.files.length > 0 ? (
              <Browser {...list} />
            ) : (
              <Empty title="No text files came with this upload" icon={<FileText />}>
                An archive’s logs and settings, such as dmesg, would be here to read and search.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
