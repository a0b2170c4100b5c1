import type { ReactNode } from 'react';
import { Field, Input } from '@/components/ui';
import { PASSWORD_LENGTH } from '@/lib/team/rules';

export function NewPassword({ name, label }: { name: string; label: string }): ReactNode {
  const { least, most } = PASSWORD_LENGTH;
  return (
    <Field label={label} hint={`At least ${least} characters.`}>
      <Input name={name} type="password" autoComplete="new-password" required minLength={least} maxLength={most} />
    </Field>
  );
}
