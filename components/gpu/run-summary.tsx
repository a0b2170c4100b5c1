import type { ReactNode } from 'react';
import { Card, Stat } from '@/components/ui';
import { formatCount, plural } from '@/lib/base/format';
import { TOOL_NAMES } from '@/lib/views/gpu/describe';
import type { KernelsResult } from '@/lib/views/gpu/kernels';
import styles from './gpu.module.css';
import { Duration } from './shared';

export function RunSummary({ run }: { run: KernelsResult }): ReactNode {
  const { model, architecture, computeUnits, rocmVersion } = run.system;
  const hardware = [model && architecture, computeUnits && plural(computeUnits, 'compute unit')];
  const time = run.kernelCount === 0 ? 'none' : <Duration ns={run.totalNs} lost={run.durations === 'lost'} />;
  return (
    <Card aria-label="Run">
      <div className={styles.stats}>
        <Stat label="Kernel time" value={time} detail="summed over all queues" />
        <Stat
          label="Dispatches"
          value={formatCount(run.dispatches)}
          detail={`of ${plural(run.kernelCount, 'kernel')}`}
        />
        {(model ?? architecture) && (
          <Stat label="GPU" value={model ?? architecture} detail={hardware.filter(Boolean).join(', ')} />
        )}
        <Stat label="Profiler" value={TOOL_NAMES[run.tool]} detail={rocmVersion && `ROCm ${rocmVersion}`} />
      </div>
    </Card>
  );
}
