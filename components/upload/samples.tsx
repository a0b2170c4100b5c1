'use client';

import { Play } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Button, Menu, MenuItem } from '@/components/ui';
import type { SampleName } from '@/lib/server/routes/reports';
import { addSample, useTransfers } from './transfers';

const SAMPLES: { name: SampleName; action: string; story: string }[] = [
  {
    name: 'slow-orders',
    action: 'Open the slow host',
    story: 'A mostly idle host whose orders are slow. See what its threads wait for, and why.',
  },
  {
    name: 'shop',
    action: 'Open the busy host',
    story: 'A shop under load. See where its CPU time went, and which frames have no name.',
  },
];

export function SampleButtons(): ReactNode {
  const isBusy = useTransfers().some(({ phase }) => phase === 'queued' || phase === 'reading' || phase === 'resolving');
  return SAMPLES.map(({ name, action, story }) => (
    <Fragment key={name}>
      <p>{story}</p>
      <Button icon={<Play />} disabled={isBusy} onClick={() => addSample(name)}>
        {action}
      </Button>
    </Fragment>
  ));
}

/** For an inbox that has reports, so that opening one sample does not hide the other. */
export function SampleMenu(): ReactNode {
  return (
    <Menu variant="ghost" text="Samples">
      {SAMPLES.map(({ name, action }) => (
        <MenuItem key={name} icon={<Play />} onSelect={() => addSample(name)}>
          {action}
        </MenuItem>
      ))}
    </Menu>
  );
}
