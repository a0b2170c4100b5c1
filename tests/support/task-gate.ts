import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from './server';

/** It wraps `emit`, because a listener of its own would take the messages that come before the worker's is there. */
const preload = (gate: string, waiting: string) => `
  const { existsSync, writeFileSync } = require('node:fs');
  const emit = process.emit;
  process.emit = function (event, message, ...rest) {
    while (event === 'message' && existsSync(${JSON.stringify(gate)} + message.name)) {
      writeFileSync(${JSON.stringify(waiting)}, '');
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    }
    return emit.call(this, event, message, ...rest);
  };
`;

/**
 * Keeps workers busy at the start of a task, as one that never yields would. A test can then act in the middle of a job,
 * however quick that is. Give the server `env`.
 */
export function taskGate(parent: string) {
  const folder = mkdtempSync(join(parent, 'gate-'));
  const [script, gate, waiting] = ['preload.cjs', 'closed-', 'waiting'].map((name) => join(folder, name));
  writeFileSync(script, preload(gate, waiting));
  return {
    env: { NODE_OPTIONS: `--require ${JSON.stringify(script)}` },
    closeBefore(task: 'read' | 'finishReading' | 'name') {
      writeFileSync(gate + task, '');
      return {
        reached: () => until(() => existsSync(waiting), `a worker to begin the task ${task}`),
        open: () => rmSync(gate + task),
      };
    },
  };
}
