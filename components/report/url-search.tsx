'use client';

import { Regex } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import { setParams, useParams } from '@/components/api';
import { Button, SearchField } from '@/components/ui';
import { focusFlameGraph, useShortcuts } from './shortcuts';

interface UrlSearchProps {
  label: string;
  /** Sets the parameters apart where a page has a second search: `prefix` + `search`. That one has no shortcut. */
  prefix?: string;
  /** What was found. */
  children?: ReactNode;
}

/** A search by text or regular expression, kept in the address. */
export function UrlSearch({ label, prefix = '', children }: UrlSearchProps): ReactNode {
  const params = useParams();
  const input = useRef<HTMLInputElement>(null);
  const search = params.get(`${prefix}search`) ?? '';
  const regex = params.get(`${prefix}regex`) === '1';
  useShortcuts(prefix ? {} : { '/': () => input.current?.select() });
  return (
    <>
      <span role="status" className="muted numeric">
        {children}
      </span>
      <span className="row" style={{ flexWrap: 'nowrap', gap: 2 }}>
        <SearchField
          ref={input}
          label={label}
          value={search}
          // Starting and ending a search are steps to go back to; each further letter is not.
          onChange={(text) => setParams({ [`${prefix}search`]: text }, { replace: Boolean(search && text) })}
          onKeyDown={(event) => event.key === 'Enter' && !prefix && focusFlameGraph()}
        />
        <Button
          variant="ghost"
          icon={<Regex />}
          label="Regular expression"
          aria-pressed={regex}
          onClick={() => setParams({ [`${prefix}regex`]: !regex })}
        />
      </span>
    </>
  );
}
