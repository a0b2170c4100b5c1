import type { ReactNode } from 'react';
import { CodeBlock } from '@/components/ui';
import type { Remedy } from '@/lib/profile/reasons';

export function RemedySteps({ remedy }: { remedy: Remedy }): ReactNode {
  return (
    <>
      <p>{remedy.summary}</p>
      {remedy.commands.length > 0 && <CodeBlock code={remedy.commands.join('\n')} />}
    </>
  );
}
