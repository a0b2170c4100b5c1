import type { ReactNode } from 'react';
import { formatMoment, formatSeconds } from '@/components/charts/format';
import { Card, Facts } from '@/components/ui';
import { formatCount, formatRate, plural } from '@/lib/base/format';
import { isProfile } from '@/lib/views/capabilities';
import type { About } from '@/lib/views/overview/about';
import { describeOtherEvents } from '@/lib/views/overview/describe';

const joined = (...parts: (string | number | false | undefined)[]): string => parts.filter(Boolean).join(', ');

export function HostFacts({ about }: { about: About }): ReactNode {
  const { host, recording, has, heldSamples, impliedSamples } = about;
  const nodes = host.numaNodes?.length ?? 0;
  const expected = impliedSamples ? ` of about ${formatCount(impliedSamples)} expected` : '';
  return (
    <Card title="Host and recording">
      <Facts
        facts={[
          ['Host', host.hostname],
          ['System', host.distribution?.name],
          ['Kernel', joined(host.kernelRelease, host.architecture)],
          [
            'Processors',
            joined(
              host.cpuCount && plural(host.cpuCount, 'CPU'),
              nodes > 1 && plural(nodes, 'NUMA node'),
              host.cpuModel,
            ),
          ],
          ['Clock source', host.clockSource],
          ['Format', about.format],
          ['Capture', about.name],
          ['Started', recording.startedAtMs ? formatMoment(recording.startedAtMs) : null],
          ['Duration', recording.durationNs ? formatSeconds(recording.durationNs / 1e9) : null],
          ['Event', isProfile(has) && joined(about.event, recording.frequencyHz && formatRate(recording.frequencyHz))],
          ['Samples', isProfile(has) && formatCount(heldSamples) + expected],
          ['Other events', describeOtherEvents(about)],
          [
            'Records',
            joined(
              recording.records && formatCount(recording.records),
              recording.lostRecords && `${formatCount(recording.lostRecords)} lost`,
            ),
          ],
          ['Command', recording.command && <code>{recording.command}</code>],
          ['Comment', recording.comment],
        ]}
      />
    </Card>
  );
}
