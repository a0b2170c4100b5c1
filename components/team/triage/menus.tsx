'use client';

import { Check, Plus, Tag, UserRound, UserRoundX, X } from 'lucide-react';
import { useId, useState, type ReactNode } from 'react';
import { Field, Input, Menu, MenuItem, MenuSeparator, type ButtonLook } from '@/components/ui';
import { LONGEST, TRIAGE_NAMES, TRIAGE_STATUSES, type TriageStatus } from '@/lib/team/rules';
import type { TriageChange } from '@/lib/team/triage';
import type { Person } from '@/lib/team/users';
import { FormDialog } from '../forms';
import { Avatar, StatusIcon } from '../marks';
import { useChoices, usePeople, useSession } from '../queries';

// Each serves one report, where it shows the present value, and a selection of reports, where there is none.

interface ChangeMenuProps extends Pick<ButtonLook, 'size' | 'variant'> {
  onChange: (change: TriageChange) => void;
}

export function StatusMenu({ value, onChange, ...look }: ChangeMenuProps & { value?: TriageStatus }): ReactNode {
  const text = value ? TRIAGE_NAMES[value] : 'Set status';
  return (
    <Menu {...look} label={value && `Status: ${text}`} icon={<StatusIcon status={value ?? 'new'} />} text={text}>
      {TRIAGE_STATUSES.map((triage) => (
        <MenuItem
          key={triage}
          icon={<StatusIcon status={triage} />}
          hint={triage === value && <Check />}
          onSelect={() => onChange({ triage })}
        >
          {TRIAGE_NAMES[triage]}
        </MenuItem>
      ))}
    </Menu>
  );
}

export function AssigneeMenu({ value, onChange, ...look }: ChangeMenuProps & { value?: Person | null }): ReactNode {
  const myId = useSession()?.user?.id;
  const people = usePeople().toSorted((a, b) => Number(b.id === myId) - Number(a.id === myId));
  return (
    <Menu
      {...look}
      label={value ? `Assignee: ${value.name}` : undefined}
      icon={value ? <Avatar name={value.name} /> : <UserRound />}
      text={value?.name ?? 'Assign'}
    >
      {people.map(({ id, name }) => (
        <MenuItem
          key={id}
          icon={<Avatar name={name} />}
          hint={id === value?.id ? <Check /> : id === myId && 'you'}
          onSelect={() => onChange({ assigneeId: id })}
        >
          {name}
        </MenuItem>
      ))}
      {value !== null && (
        <MenuItem icon={<UserRoundX />} onSelect={() => onChange({ assigneeId: null })}>
          Nobody
        </MenuItem>
      )}
    </Menu>
  );
}

const MOST_OFFERED = 12;

interface LabelMenuProps extends ChangeMenuProps {
  /** The labels of each report that would be changed. */
  held: string[][];
  text?: string;
}

export function LabelMenu({ held, onChange, text = 'Labels', ...look }: LabelMenuProps): ReactNode {
  const [adding, setAdding] = useState(false);
  const known = useChoices().labels;
  const suggestions = useId();
  const removable = [...new Set(held.flat())];
  const addable = known.filter((name) => !held.every((labels) => labels.includes(name))).slice(0, MOST_OFFERED);
  return (
    <>
      <Menu {...look} label={`Labels${text === 'Labels' ? '' : `: ${text}`}`} icon={<Tag />} text={text}>
        {removable.map((name) => (
          <MenuItem key={name} icon={<X />} hint="remove" onSelect={() => onChange({ removeLabels: [name] })}>
            {name}
          </MenuItem>
        ))}
        {addable.map((name) => (
          <MenuItem key={name} icon={<Tag />} hint="add" onSelect={() => onChange({ addLabels: [name] })}>
            {name}
          </MenuItem>
        ))}
        {removable.length + addable.length > 0 && <MenuSeparator />}
        <MenuItem icon={<Plus />} onSelect={() => setAdding(true)}>
          Another label…
        </MenuItem>
      </Menu>
      {adding && (
        <FormDialog
          title="Add a label"
          action="Add"
          onClose={() => setAdding(false)}
          onSubmit={async ({ name }) => onChange({ addLabels: [name] })}
        >
          <Field label="Label">
            <Input
              name="name"
              list={suggestions}
              required
              maxLength={LONGEST.label}
              pattern="[^,]*[^,\s][^,]*"
              title="Any text without a comma"
              autoComplete="off"
            />
          </Field>
          <datalist id={suggestions}>
            {known.map((name) => (
              <option key={name} value={name} />
            ))}
          </datalist>
        </FormDialog>
      )}
    </>
  );
}
