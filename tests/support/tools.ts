import { spawnSync } from 'node:child_process';
import { accessSync, appendFileSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

/** A program's full path, if it is on PATH or in one of `folders`. */
export function findTool(name: string, folders: string[] = []) {
  const candidates = [...(process.env.PATH ?? '').split(delimiter), ...folders].map((folder) => join(folder, name));
  return candidates.find((path) => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/** For `skipIf`: notes what is missing, for the end of the run. Where everything is required, as in CI, it throws. */
export function has(what: string, isThere: boolean) {
  if (isThere) return true;
  if (process.env.TICKSCOPE_REQUIRE_ALL) throw new Error(`A test needs ${what}.`);
  if (process.env.TICKSCOPE_MISSING_LOG) appendFileSync(process.env.TICKSCOPE_MISSING_LOG, `${what}\n`);
  return false;
}

/** The quick run goes without other programs and without the corpus, which are what make tests slow. */
export const isQuickRun = Boolean(process.env.TICKSCOPE_QUICK);

export function hasTools(...names: string[]) {
  if (isQuickRun) return has('other programs, which the quick run does not start', false);
  const missing = names.filter((name) => !findTool(name));
  return missing.map((name) => has(`${name} on PATH`, false)).length === 0;
}

/** For `skipIf`. Containers and hardened kernels refuse perf, which is no fault of the project. */
export function perfCanRecord() {
  if (!hasTools('perf', 'gcc')) return false;
  const probe = spawnSync('perf', ['record', '-e', 'cpu-clock', '-g', '-o', '-', '--', 'true']);
  return has('leave to record with perf', probe.status === 0);
}

/** Tracepoints take more privilege than samples do, and a mounted tracefs. */
export function perfCanTrace() {
  if (!perfCanRecord()) return false;
  const events = 'sched:sched_switch,syscalls:sys_enter_read';
  const probe = spawnSync('perf', ['record', '-e', events, '-o', '-', '--', 'true']);
  return has('leave to record tracepoints', probe.status === 0);
}
