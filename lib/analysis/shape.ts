import { parseChoice, parseSwitch } from './filter';

export const GROUPINGS = ['process', 'thread', 'container'] as const;
export type Grouping = (typeof GROUPINGS)[number];

/** How stacks are rewritten before they are merged into a call tree. No filter changes it. */
export interface Shape {
  /** Inlined calls are nodes of their own. */
  inlined: boolean;
  /** A function that calls itself is one node. */
  collapse: boolean;
  /** Keys of functions, and paths of objects, whose time goes to their callers. */
  hide: string[];
  hideObjects: string[];
  /** A function's key: only the stacks through it, from its outermost call down. */
  focus: string | null;
  group: Grouping | null;
  /** Groups of one name are one group, as they must be to compare two recordings. */
  groupByName: boolean;
  /** A path from `encodePath`: only the stacks through that node, from it down. */
  subtree: string | null;
}

export function parseShape(query: URLSearchParams): Shape {
  return {
    inlined: parseSwitch(query, 'inlined') ?? true,
    collapse: parseSwitch(query, 'collapse') ?? false,
    hide: query.getAll('hide').filter(Boolean),
    hideObjects: query.getAll('hideObject').filter(Boolean),
    focus: query.get('focus') || null,
    group: parseChoice(query, 'group', GROUPINGS),
    groupByName: false,
    subtree: query.get('subtree') || null,
  };
}

/** The stacks as they ran, with inlined calls counted for the function they are in. */
export const PLAIN_SHAPE: Shape = { ...parseShape(new URLSearchParams()), inlined: false };
