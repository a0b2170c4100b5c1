'use client';

import {
  CircleHelp,
  Copy,
  Crosshair,
  EyeOff,
  GitFork,
  MessageSquare,
  PackageX,
  ScanSearch,
  SquareFunction,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { go, setParams, useParams, useReportSource, useTabHref } from '@/components/api';
import { useAnnotations } from '@/components/report/annotations';
import { copyText } from '@/components/ui';
import { baseName } from '@/lib/base/format';
import { pathSteps } from '@/lib/query/keys';
import { labelOf, pathOf, ROOT, type FlameLayout } from './layout';

export interface FrameAction {
  label: string;
  icon: ReactNode;
  /** The key that does it to the selected frame. */
  shortcut: string;
  run: () => void;
  /** Worth a button of its own beside the selected frame. */
  prominent?: boolean;
}

export interface ActionScope {
  /** The graph obeys the address's focus and hide parameters. */
  transforms: boolean;
  /** The graph is of one report, whose other tabs can be linked to. */
  links: boolean;
  /** Its functions have samples, and so a page. Those of an off-CPU graph may have none. */
  functionPages: boolean;
}

/** A focused subtree's graph starts at that subtree's own node, which both paths therefore name. */
function withinSubtree(subtree: string | null, path: string): string {
  return subtree ? subtree + path.slice(pathSteps(path)[0].length) : path;
}

/** What can be done with a node: the same list feeds the buttons, the right-click menu and the keys. */
export function useFrameActions(layout: FlameLayout, scope: ActionScope): (node: number) => FrameAction[] {
  const params = useParams();
  const tabHref = useTabHref();
  const annotations = useAnnotations();
  const { readOnly } = useReportSource();

  return (node) => {
    const label = labelOf(layout, node);
    const actions: FrameAction[] = [];
    const offer = (shortcut: string, text: string, icon: ReactNode, run: () => void, prominent = false): void => {
      actions.push({ shortcut, label: text, icon, run, prominent });
    };
    const add = (name: string, value: string) => () =>
      setParams({ [name]: [...params.getAll(name), value], zoom: null, subtree: null });

    if (label.kind === 'function' && scope.links) {
      const frame = layout.nodes.frame[node];
      if (label.reason) {
        const text = readOnly ? 'Why it has no name' : 'Get its name';
        offer('w', text, <CircleHelp />, () => go(tabHref('resolution', { reason: label.reason })), true);
      }
      if (scope.functionPages) {
        offer(
          'd',
          'Callers and callees',
          <SquareFunction />,
          () => go(tabHref('function', { function: label.key })),
          true,
        );
      }
      if (frame >= 0) offer('a', 'Inspect address', <ScanSearch />, () => go(tabHref('resolution', { frame })), true);
      if (annotations.canComment) offer('c', 'Comment on this', <MessageSquare />, () => annotations.open(label));
    }
    if (scope.transforms && label.kind === 'function') {
      offer('f', 'Focus on this function', <Crosshair />, () =>
        setParams({ focus: label.key, subtree: null, zoom: null }),
      );
    }
    if (scope.transforms && node !== ROOT && !params.has('inverted')) {
      offer('s', 'Focus on this subtree', <GitFork />, () =>
        setParams({ subtree: withinSubtree(params.get('subtree'), pathOf(layout, node)), zoom: null }),
      );
    }
    if (scope.transforms && label.kind === 'function') {
      offer('h', 'Hide this function', <EyeOff />, add('hide', label.key));
      if (label.object)
        offer('o', `Hide all of ${baseName(label.object)}`, <PackageX />, add('hideObject', label.object));
    }
    offer('y', 'Copy the name', <Copy />, () => void copyText(label.name));
    return actions;
  };
}
