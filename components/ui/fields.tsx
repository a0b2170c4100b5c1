'use client';

import { Search } from 'lucide-react';
import { useEffect, useEffectEvent, useId, useState, type ComponentProps, type ReactNode } from 'react';
import { classes } from './classes';
import styles from './fields.module.css';

/** A label, one control, and a hint or an error below it. */
export function Field(props: {
  label: ReactNode;
  hint?: ReactNode;
  error?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className={styles.field}>
      <label className={styles.field}>
        <span className={styles.label}>{props.label}</span>
        {props.children}
      </label>
      {props.error ? (
        <span role="alert" className={styles.error}>
          {props.error}
        </span>
      ) : (
        props.hint && <span className={styles.hint}>{props.hint}</span>
      )}
    </div>
  );
}

export function Input({ className, ...rest }: ComponentProps<'input'>): ReactNode {
  return <input className={classes(styles.control, className)} {...rest} />;
}

export function TextArea({ className, ...rest }: ComponentProps<'textarea'>): ReactNode {
  return <textarea rows={4} className={classes(styles.control, styles.area, className)} {...rest} />;
}

export function Select({ className, ...rest }: ComponentProps<'select'>): ReactNode {
  return <select className={classes(styles.control, styles.select, className)} {...rest} />;
}

interface ToggleProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
  disabled?: boolean;
  title?: string;
  children: ReactNode;
}

export function Checkbox({ onChange, children, title, ...rest }: ToggleProps): ReactNode {
  return (
    <label className={styles.toggle} title={title}>
      <input type="checkbox" onChange={(event) => onChange(event.target.checked)} {...rest} />
      {children}
    </label>
  );
}

export function Switch({ checked, onChange, children, ...rest }: ToggleProps): ReactNode {
  return (
    <button
      type="button"
      role="switch"
      aria-checked={checked}
      className={styles.toggle}
      onClick={() => onChange(!checked)}
      {...rest}
    >
      <span className={styles.track} />
      {children}
    </button>
  );
}

interface SegmentedProps<Value> {
  label: string;
  value: Value;
  options: readonly { value: Value; label: ReactNode; title?: string }[];
  onChange: (value: Value) => void;
}

/** One choice among a few, all in sight. */
export function Segmented<Value extends string>({ label, value, options, onChange }: SegmentedProps<Value>): ReactNode {
  const name = useId();
  return (
    <div role="radiogroup" aria-label={label} className={styles.segmented}>
      {options.map((option) => (
        <label key={option.value} title={option.title}>
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          {option.label}
        </label>
      ))}
    </div>
  );
}

interface SearchFieldProps extends Omit<ComponentProps<'input'>, 'value' | 'onChange'> {
  label: string;
  value: string;
  /** Called once typing pauses. */
  onChange: (value: string) => void;
}

const TYPING_PAUSE_MS = 160;

export function SearchField({ label, value, onChange, className, ...rest }: SearchFieldProps): ReactNode {
  const [draft, setDraft] = useState({ text: value, sent: value, seen: value });
  if (draft.seen !== value) {
    // The echo of what was sent must not wipe out what has been typed since; any other change, such as Back, does.
    setDraft({ text: value === draft.sent ? draft.text : value, sent: value, seen: value });
  }
  const send = useEffectEvent(() => {
    setDraft({ ...draft, sent: draft.text });
    onChange(draft.text);
  });
  useEffect(() => {
    if (draft.text === draft.sent) return;
    const timer = setTimeout(send, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft.text, draft.sent]);
  return (
    <span className={classes(styles.search, className)}>
      <Search />
      <Input
        type="search"
        aria-label={label}
        placeholder={label}
        spellCheck={false}
        value={draft.text}
        onChange={(event) => setDraft({ ...draft, text: event.target.value })}
        {...rest}
      />
    </span>
  );
}
