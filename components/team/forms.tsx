'use client';

import { useId, type ComponentProps, type ReactNode } from 'react';
import { Button, CopyButton, Dialog, Input, Notice } from '@/components/ui';
import { useSubmit } from './queries';
import styles from './team.module.css';

export type FormValues = Record<string, string>;

/** A form that hands over its fields by name. */
export function Form({
  onValues,
  ...rest
}: ComponentProps<'form'> & { onValues: (values: FormValues) => void }): ReactNode {
  return (
    <form
      // Should it be sent before the page's scripts have loaded, no password ends up in an address.
      method="post"
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onValues(Object.fromEntries(new FormData(event.currentTarget)) as FormValues);
      }}
      {...rest}
    />
  );
}

export function ErrorNotice({ error }: { error: Error | null }): ReactNode {
  return error && <Notice tone="danger">{error.message}</Notice>;
}

interface FormDialogProps {
  title: string;
  /** The main button's text. */
  action: string;
  danger?: boolean;
  onSubmit: (values: FormValues) => Promise<unknown>;
  onClose: () => void;
  /** For the Cancel button, where that does more than Escape or a click outside. */
  onCancel?: () => void;
  children: ReactNode;
}

/** Closes once `onSubmit` has succeeded, and otherwise shows why not and keeps what was typed. */
export function FormDialog({
  title,
  action,
  danger,
  onSubmit,
  onClose,
  onCancel = onClose,
  children,
}: FormDialogProps): ReactNode {
  const form = useId();
  const submit = useSubmit((values: FormValues) => onSubmit(values).then(onClose));
  const footer = (
    <>
      <Button onClick={onCancel}>Cancel</Button>
      <Button type="submit" form={form} variant={danger ? 'danger' : 'primary'} busy={submit.isPending}>
        {action}
      </Button>
    </>
  );
  return (
    <Dialog title={title} onClose={onClose} footer={footer}>
      <Form id={form} onValues={submit.mutate}>
        {children}
        <ErrorNotice error={submit.error} />
      </Form>
    </Dialog>
  );
}

/** A link or a token to copy. */
export function Secret({ label, value }: { label: string; value: string }): ReactNode {
  return (
    <div className={styles.secret}>
      <Input readOnly aria-label={label} value={value} className="mono" onFocus={({ target }) => target.select()} />
      <CopyButton text={value}>Copy</CopyButton>
    </div>
  );
}

export interface Revealed {
  title: string;
  value: string;
  explanation: string;
}

export function SecretDialog({ title, value, explanation, onClose }: Revealed & { onClose: () => void }): ReactNode {
  return (
    <Dialog title={title} width={560} onClose={onClose} footer={<Button onClick={onClose}>Done</Button>}>
      <p>{explanation}</p>
      <Secret label={title} value={value} />
    </Dialog>
  );
}
