import type { GpuPosition, LaneMasks, Triple } from '@/lib/profile/debugger';
import { parseFrameBody, type PrintedFrame } from './frames';

/** What one line says of a thread. */
export interface ThreadFacts {
  number?: string;
  tid?: number;
  name?: string;
  /** rocgdb's id of a wave, which is unique in a run. */
  waveId?: string;
  gpu?: GpuPosition;
}

const STOPPED_THREAD = String.raw`Thread (\d+(?:\.\d+)?)(?: "(.{0,255}?)")?`;
/** Groups: thread number, thread name, lanes. The frame follows. */
export const BREAKPOINT_HIT = new RegExp(
  String.raw`^(?:${STOPPED_THREAD} hit )?(?:Breakpoint|Temporary breakpoint|Catchpoint) \d+(?:\.\d+)?(?: \([^)]*\))?,\s*` +
    String.raw`(?:with lanes? \[?([\d, -]*\d)\]?,\s*)?`,
);
/** Groups: thread number, thread name, signal, description. */
export const SIGNAL_RECEIVED = new RegExp(
  String.raw`^(?:${STOPPED_THREAD} received|Program received|Program terminated with) signal (\w+),\s*(?!\s)(.*?)\.?$`,
);
/** Groups: thread number, thread name. */
export const STOPPED = new RegExp(String.raw`^(?:${STOPPED_THREAD}|Program) stopped\.$`);
export const THREAD_ROW = /^\*?\s*(\d+(?:\.\d+)?)\s+(?=Thread (?:0x|\d)|LWP \d|process \d|AMDGPU Wave )/;

const COORDINATES = String.raw`([\d?]+,\s?[\d?]+,\s?[\d?]+)`;
const AMD_ID = String.raw`([\d?]+):([\d?]+):([\d?]+):(\d+)`;
/** With clusters, the cluster's coordinates come before the work-group's. */
const GROUP = String.raw`(?:\([\d?, ]+\)/(?=\())?\(${COORDINATES}\)`;
const WAVE = new RegExp(String.raw`^AMDGPU (?:Wave|Thread) ${AMD_ID}(?: ${GROUP}/([\d?]+))?`);
const LANE = new RegExp(String.raw`^AMDGPU Lane ${AMD_ID}/(\d+)(?: ${GROUP}\[${COORDINATES}\])?`);
const HOST = /^(?:Thread 0x[\da-f]+(?: \(LWP (\d+)\))?|(?:LWP|process) (\d+)|Thread (?:\d+\.)?(\d+))/;

function known(text: string | undefined): number | undefined {
  return text === undefined || text.includes('?') ? undefined : Number(text);
}

function triple(text: string | undefined): Triple | undefined {
  return text === undefined || text.includes('?') ? undefined : (text.split(',').map(Number) as Triple);
}

/** Without undefined values, so that merging it into what is already known erases nothing. */
export function defined<Facts extends object>(facts: Facts): Facts {
  const known = {} as Facts;
  for (const key in facts) if (facts[key] !== undefined) known[key] = facts[key];
  return known;
}

function parseId(text: string): { facts: ThreadFacts; length: number } | null {
  const [wave, lane] = [WAVE.exec(text), LANE.exec(text)];
  const amd = wave ?? lane;
  if (amd) {
    const [device, queue, dispatch] = amd.slice(1, 4).map(known);
    const inGroup = lane
      ? { lane: known(lane[5]), block: triple(lane[6]), thread: triple(lane[7]) }
      : { block: triple(amd[5]), wave: known(amd[6]) };
    return { facts: { waveId: amd[4], gpu: defined({ device, queue, dispatch, ...inGroup }) }, length: amd[0].length };
  }
  const host = HOST.exec(text);
  return host && { facts: { tid: known(host[1] ?? host[2] ?? host[3]) }, length: host[0].length };
}

/** Parses what gdb calls a target id, with the quoted name that may follow it. */
export function parseTarget(text: string): { facts: ThreadFacts; rest: string } | null {
  const id = parseId(text);
  if (!id) return null;
  const [named, name] = /^\s*(?:"(.*?)"(?=\s|$))?\s*/.exec(text.slice(id.length))!;
  return { facts: defined({ ...id.facts, name }), rest: text.slice(id.length + named.length) };
}

/** Parses a row of `info threads`. */
export function parseListedThread(text: string): { facts: ThreadFacts; frame: PrintedFrame | null } | null {
  const row = THREAD_ROW.exec(text);
  const target = row && parseTarget(text.slice(row[0].length));
  return target && { facts: { ...target.facts, number: row[1] }, frame: parseFrameBody(target.rest) };
}

/** Parses cuda-gdb's `kernel 0, grid 1, block (0,0,0), thread (96,0,0), device 0, sm 0, warp 3, lane 0`. */
export function parseCudaFocus(text: string): GpuPosition {
  const value = (name: string): string | undefined =>
    new RegExp(String.raw`\b${name} \(?(\d+(?:,\s?\d+)*)`).exec(text)?.[1];
  return defined({
    dispatch: known(value('grid')),
    block: triple(value('block')),
    thread: triple(value('thread')),
    device: known(value('device')),
    multiprocessor: known(value('sm')),
    wave: known(value('warp')),
    lane: known(value('lane')),
  });
}

const WIDEST_WAVE = 64;

/** From a list such as `0-15 32`. Only a lane past the 32nd shows how wide the wave is. */
export function lanesFromRanges(ranges: string): LaneMasks {
  let mask = 0n;
  for (const [, first, last = first] of ranges.matchAll(/(\d+)(?:-(\d+))?/g)) {
    for (let lane = Number(first); lane <= Math.min(Number(last), WIDEST_WAVE - 1); lane++) mask |= 1n << BigInt(lane);
  }
  return { width: mask >> 32n ? WIDEST_WAVE : null, active: mask.toString(16) };
}
