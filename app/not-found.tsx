import type { ReactNode } from 'react';
import { Shell } from '@/components/shell/shell';
import { ButtonLink, Empty } from '@/components/ui';

export default function NotFound(): ReactNode {
  return (
    <Shell>
      <h1 className="visually-hidden">Not found</h1>
      <Empty title="There is no page here" action={<ButtonLink href="/">Go to the reports</ButtonLink>}>
        The address may be mistyped, or what it led to has been deleted.
      </Empty>
    </Shell>
  );
}
