'use client';

import { ArrowDownWideNarrow } from 'lucide-react';
import type { ReactNode } from 'react';
import { setParams, useParams, type QueryValues } from '@/components/api';
import { useShortcuts } from '@/components/report/shortcuts';
import { UrlSearch } from '@/components/report/url-search';
import { Button, Chip, Segmented, Select, Switch, Toolbar } from '@/components/ui';
import { baseName, formatPercent } from '@/lib/base/format';
import { STATE_NAMES } from '@/lib/profile/profile';
import { describeKey } from '@/lib/query/keys';
import type { Capabilities } from '@/lib/views/capabilities';
import type { FlameGraph } from '@/lib/views/flame/flame';
import { useLayout } from './options';
import { shortenMiddle } from './text';

interface FlameToolbarProps {
  has: Pick<Capabilities, 'threads' | 'containers' | 'inlined'>;
  /** The graphs on screen, for the share that the search matches. */
  graphs: Pick<FlameGraph, 'search' | 'measure'>[];
  /** What the first way of colouring is called; a differential graph has no other, and no call tree. */
  colourBy?: string;
  canSplit?: boolean;
}

const NO_ZOOM = { zoom: null, ...Object.fromEntries(STATE_NAMES.map((state) => [`zoom.${state}`, null])) };

/** A change of shape gives frames other paths, so a zoom or subtree from before it would lead nowhere. */
function reshape(values: QueryValues): void {
  setParams({ ...NO_ZOOM, subtree: null, ...values });
}

function Transforms(): ReactNode {
  const params = useParams();
  const nameOf = (key: string): string => shortenMiddle(describeKey(key).name, 48);
  const kinds: [name: string, kind: string, describe: (value: string) => string][] = [
    ['focus', 'Focus', nameOf],
    ['subtree', 'Focus', () => 'one subtree'],
    ['hide', 'Hidden', nameOf],
    ['hideObject', 'Hidden', baseName],
  ];
  const chips = kinds.flatMap(([name, kind, describe]) =>
    params.getAll(name).map((value) => (
      <Chip
        key={name + value}
        name={kind}
        onRemove={() => reshape({ [name]: params.getAll(name).filter((other) => other !== value) })}
      >
        {describe(value)}
      </Chip>
    )),
  );
  return chips.length > 0 && <Toolbar>{chips}</Toolbar>;
}

export function FlameToolbar({ has, graphs, colourBy, canSplit }: FlameToolbarProps): ReactNode {
  const params = useParams();
  const [layout, setLayout] = useLayout();
  const [inverted, collapse, split, heavy] = ['inverted', 'collapse', 'split', 'heavy'].map(
    (name) => params.get(name) === '1',
  );
  const group = split && canSplit ? 'state' : (params.get('group') ?? '');
  const toggles = {
    t: () => setLayout(layout === 'flame' ? 'icicle' : 'flame'),
    l: () => setParams({ heavy: !heavy }),
    i: () => reshape({ inverted: !inverted, subtree: params.get('subtree') }),
    r: () => reshape({ collapse: !collapse }),
  };
  useShortcuts(toggles);
  const matched = graphs.reduce((sum, graph) => sum + (graph.search?.matched ?? 0), 0);

  return (
    <>
      <Toolbar>
        <Segmented
          label="Layout"
          value={layout}
          onChange={(next) => (next === 'tree' ? setParams({ layout: next, ...NO_ZOOM }) : setLayout(next))}
          options={[
            { value: 'flame', label: 'Flame' },
            { value: 'icicle', label: 'Icicle' },
            ...(colourBy ? [{ value: 'tree', label: 'Call tree' } as const] : []),
          ]}
        />
        <Button
          variant="ghost"
          icon={<ArrowDownWideNarrow />}
          label="Widest frames first"
          aria-pressed={heavy}
          disabled={layout === 'tree'}
          onClick={toggles.l}
        />
        {(has.threads || canSplit) && (
          <Select
            aria-label="Grouping"
            value={group}
            onChange={({ target: { value } }) =>
              reshape({ split: value === 'state', group: value !== 'state' && value })
            }
          >
            <option value="">All stacks merged</option>
            {canSplit && <option value="state">A graph for each state</option>}
            {has.threads && <option value="command">By command</option>}
            {has.threads && <option value="process">By process</option>}
            {has.threads && <option value="thread">By thread</option>}
            {has.containers && <option value="container">By container</option>}
          </Select>
        )}
        {colourBy && (
          <Select
            aria-label="Colour"
            value={params.get('color') ?? ''}
            onChange={({ target }) => setParams({ color: target.value })}
          >
            <option value="">Colour by {colourBy}</option>
            <option value="space">Colour by user or kernel</option>
            <option value="object">Colour by object</option>
          </Select>
        )}
        <Switch checked={inverted} onChange={toggles.i} title="Start each stack at its leaf">
          Inverted
        </Switch>
        <Switch checked={collapse} onChange={toggles.r}>
          Collapse recursion
        </Switch>
        {has.inlined && (
          <Switch checked={params.get('inlined') !== '0'} onChange={(on) => reshape({ inlined: on ? null : 0 })}>
            Inlined frames
          </Switch>
        )}
        <span className="spacer" />
        <UrlSearch label="Search frames">
          {graphs[0]?.search &&
            (matched > 0 ? `${formatPercent(matched, graphs[0].measure.total, 2)} matched` : 'No match')}
        </UrlSearch>
      </Toolbar>
      <Transforms />
    </>
  );
}
