'use client';

import { useState, type ComponentProps, type ReactNode } from 'react';
import { api } from '@/components/api';
import { Badge, Button, CopyButton, Field, Select } from '@/components/ui';
import { plural } from '@/lib/base/format';
import { FormDialog } from '../forms';
import styles from '../team.module.css';
import { Time } from '../time';

interface Link {
  url: string;
  expiresAt: string | null;
  revokedAt: string | null;
  isSuspended?: boolean;
  isTrashed?: boolean;
}

function endOf({ expiresAt, revokedAt }: Link): string | null {
  return revokedAt ? 'Revoked' : expiresAt && new Date(expiresAt) <= new Date() ? 'Expired' : null;
}

/** Why it does not open for now, though it may again. */
function pauseOf({ isSuspended, isTrashed }: Link): string | null {
  return isTrashed ? 'In the trash' : isSuspended ? 'Suspended' : null;
}

export function Expiry({ link }: { link: Link }): ReactNode {
  const end = endOf(link) ?? pauseOf(link);
  return end ? <Badge>{end}</Badge> : <Time at={link.expiresAt} />;
}

export function LinkActions({ link, apiPath }: { link: Link; apiPath: string }): ReactNode {
  const [asking, setAsking] = useState(false);
  if (endOf(link)) return null;
  return (
    <span className={styles.inline}>
      <Button size="small" onClick={() => setAsking(true)}>
        Revoke
      </Button>
      {!pauseOf(link) && <CopyButton text={link.url} size="small" variant="ghost" label="Copy the link" />}
      {asking && (
        <FormDialog
          title="Revoke the link?"
          action="Revoke"
          danger
          onSubmit={() => api(apiPath, { method: 'DELETE' })}
          onClose={() => setAsking(false)}
        >
          <p>It stops working at once, for everyone who has it.</p>
        </FormDialog>
      )}
    </span>
  );
}

/** The field `expiresInDays`. It is empty for "never". */
export function ExpiryField({ canLast, ...rest }: ComponentProps<'select'> & { canLast?: boolean }): ReactNode {
  return (
    <Field label="Expires">
      <Select name="expiresInDays" {...rest}>
        {[1, 7, 30, 90].map((days) => (
          <option key={days} value={days}>
            In {plural(days, 'day')}
          </option>
        ))}
        {canLast && <option value="">Never</option>}
      </Select>
    </Field>
  );
}

export const ACTIONS_HEADER = <span className="visually-hidden">Actions</span>;
