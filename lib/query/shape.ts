import { choiceParameter, readParameters, SWITCH, textParameter, textsParameter, type ValuesOf } from './parameters';

export const GROUPINGS = ['command', 'process', 'thread', 'container'] as const;
export type Grouping = (typeof GROUPINGS)[number];

/** How stacks are rewritten before they are merged into a call tree. No filter changes it. */
export interface Shape {
  /** Inlined calls are nodes of their own. */
  inlined: boolean;
  /** So are the functions of stripped files. Otherwise those of one object and reason are one node. */
  unnamedCode: boolean;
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

/** What a flame graph shows, apart from how much of it. */
export const SHAPE_PARAMETERS = {
  inverted: SWITCH,
  inlined: SWITCH,
  collapse: SWITCH,
  hide: textsParameter('name'),
  hideObject: textsParameter('name'),
  focus: textParameter('name'),
  group: choiceParameter(GROUPINGS),
  subtree: textParameter('hashes'),
};

export function shapeOf(query: ValuesOf<typeof SHAPE_PARAMETERS>): Shape {
  const { inlined, collapse, hide, hideObject: hideObjects, focus, group, subtree } = query;
  return {
    inlined: inlined ?? true,
    unnamedCode: true,
    collapse: collapse ?? false,
    hide,
    hideObjects,
    focus,
    group,
    groupByName: false,
    subtree,
  };
}

/** The stacks as they ran, with inlined calls counted for the function they are in. */
export const PLAIN_SHAPE: Shape = shapeOf(readParameters(SHAPE_PARAMETERS, new URLSearchParams({ inlined: '0' })));
