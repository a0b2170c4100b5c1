'use client';

import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { ButtonLink, Card, CodeBlock } from '@/components/ui';
import { SampleButtons } from './samples';
import styles from './upload.module.css';

/** How to get a trace. The sample's progress shows in the page's DropZone; leave it out where there is none. */
export function FirstTraceGuide({ sample = true }: { sample?: boolean }): ReactNode {
  return (
    <div className={styles.guide}>
      {sample && (
        <Card title="Look at a sample">
          <div className={styles.way}>
            <SampleButtons />
          </div>
        </Card>
      )}
      <Card title="Collect with LinuxKI">
        <div className={styles.way}>
          <p>
            Run this on the slow host while it is slow. It traces for 20 seconds and leaves{' '}
            <code>ki_all.HOST.TAG.tgz</code>; drop that here.
          </p>
          <CodeBlock code="sudo /opt/linuxki/runki -d 20" />
          <p className="muted">
            Leave out <code>-f</code>, which records no samples, and <code>-p</code>, which skips the memory maps.
          </p>
        </div>
      </Card>
      <Card title="Collect with perf">
        <div className={styles.way}>
          <p>Copy this script to the host. It records with perf and packs the symbols that go with the recording.</p>
          <CodeBlock code="sudo sh tickscope-collect.sh" />
          <p className="muted">
            Slow, but not busy? Add <code>-w</code> to see what threads wait for: locks, disks, sockets and each other.
            It slows programs that make many system calls.
          </p>
          <ButtonLink href="/api/v1/collector" download="tickscope-collect.sh" icon={<Download />}>
            Download the script
          </ButtonLink>
        </div>
      </Card>
    </div>
  );
}
