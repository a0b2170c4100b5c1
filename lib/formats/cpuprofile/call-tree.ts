import { limit, limitExceeded } from '@/lib/base/limits';
import { NONE, Space, State, type FrameLabel } from '@/lib/profile/profile';
import type { StackBuilder } from '@/lib/profile/stack-builder';
import { fieldsOf, isAmount, listOf, type Fields } from '../common/json';

/** Where a sample that names a node was taken. */
export interface Place {
  state: number;
  stack: number;
  /** V8's own count of its samples. */
  hits: number;
}

interface CallFrame {
  name: string;
  script: string;
  /** Where the function starts, from 1; 0 where V8 does not say. */
  line: number;
  column: number;
}

function callFrameOf(node: Fields): CallFrame {
  const { functionName, url, lineNumber, columnNumber } = fieldsOf(node.callFrame);
  return {
    name: typeof functionName === 'string' ? functionName : '',
    script: typeof url === 'string' ? url.replace(/^file:\/\//, '') : '',
    line: isAmount(lineNumber) ? lineNumber + 1 : 0,
    column: isAmount(columnNumber) ? columnNumber + 1 : 0,
  };
}

/** A script's functions can share a name or have none, so those are told apart by where they start. */
function labeller(frames: CallFrame[]): (frame: CallFrame) => FrameLabel {
  const starts = new Map<string, Set<string>>();
  for (const { name, script, line, column } of frames) {
    const key = `${script}\n${name}`;
    starts.set(key, (starts.get(key) ?? new Set<string>()).add(`${line}:${column}`));
  }
  return ({ name, script, line, column }) => {
    // V8's word for native code that runs outside any script.
    if (script === '' && /^\((program|unresolved function)\)$/.test(name))
      return { name: null, object: null, reason: 'unresolved-upstream' };
    const needsPlace = line > 0 && (name === '' || starts.get(`${script}\n${name}`)!.size > 1);
    return { name: (name || '(anonymous)') + (needsPlace ? ` :${line}:${column}` : ''), object: script || null };
  };
}

/** The stack of each node that the root leads to, by the node's id. */
export function readCallTree(nodes: Fields[], builder: StackBuilder, file: string): Map<unknown, Place> {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  // V8 lists a node's children; profiles that were taken out of a trace name its parent.
  const childrenOf = new Map(nodes.map((node) => [node.id, [...listOf(node.children)]]));
  for (const { id, parent } of nodes) if (parent !== undefined) childrenOf.get(parent)?.push(id);
  const called = new Set([...childrenOf.values()].flat());
  const labelOf = labeller(nodes.map(callFrameOf));
  const deepest = limit('stackDepth');

  const places = new Map<unknown, Place>();
  const waiting = nodes.filter(({ id }) => !called.has(id)).map(({ id }) => ({ id, parent: NONE, depth: 0 }));
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const { id, parent, depth } = next;
    const node = byId.get(id);
    if (!node || places.has(id)) continue;
    if (depth > deepest) throw limitExceeded('stackDepth', file);
    const frame = callFrameOf(node);
    const isRoot = depth === 0 && frame.name === '(root)';
    const stack = isRoot ? NONE : builder.stack(parent, builder.labelledFrame(Space.USER, labelOf(frame)));
    const state = frame.name === '(idle)' && frame.script === '' ? State.IDLE : State.USER;
    places.set(id, { state, stack, hits: isAmount(node.hitCount) ? node.hitCount : 0 });
    for (const child of childrenOf.get(id)!) waiting.push({ id: child, parent: stack, depth: depth + 1 });
  }
  return places;
}
