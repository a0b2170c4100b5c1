import { stripVTControlCharacters } from 'node:util';
import { LimitError } from '@/lib/base/errors';
import { linesOf as linesOfSource } from '@/lib/base/lines';
import type { HostFacts, Recording } from '@/lib/profile/profile';
import type { Companion } from '../importer';
import { MOST_CPUS } from './layout';

/** The lines of the member with this name; none if it is missing. */
export type LinesOf = (name: string) => string[];

const DEFAULT_FREQUENCY_HZ = 100;
/** Any member can hold the shell's complaint in place of data. */
const ERROR_MESSAGE = /(command not found|No such file or directory|Permission denied)\s*$/;

/** Without what a terminal or a ticket adds. */
function plainLine(line: string): string {
  return stripVTControlCharacters(line).replaceAll('\0', '').replaceAll('\u00a0', ' ');
}

export function linesIn(companions: Companion[]): LinesOf {
  return (name) => {
    const companion = companions.find((candidate) => candidate.name === name && candidate.isText);
    try {
      return companion
        ? [...linesOfSource(companion.source, companion.path)]
            .map(plainLine)
            .filter((line) => !ERROR_MESSAGE.test(line))
        : [];
    } catch (error) {
      // A monstrous command line in `ps` is no reason to lose the trace.
      if (error instanceof LimitError) return [];
      throw error;
    }
  };
}

export function firstMatch(lines: string[], pattern: RegExp): string | undefined {
  for (const line of lines) {
    const value = pattern.exec(line)?.[1]?.trim();
    if (value) return value;
  }
  return undefined;
}

/** "0-3,8" → 0, 1, 2, 3, 8. */
function cpuList(text: string): number[] {
  return [...text.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) => {
    const length = Math.min(Number(last), MOST_CPUS) - Number(first) + 1;
    return Array.from({ length }, (_, index) => Number(first) + index);
  });
}

function numaNodes(linesOf: LinesOf): HostFacts['numaNodes'] {
  const read = (name: string, pattern: RegExp): NonNullable<HostFacts['numaNodes']> =>
    linesOf(name)
      .map((line) => pattern.exec(line))
      .flatMap((match) => (match ? [{ node: Number(match[1]), cpus: cpuList(match[2]) }] : []));
  const listings = [
    read('lscpu', /^\s*NUMA node(\d+) CPU\(s\):\s*(\d.*)/),
    read('mpsched', /^\s*(\d+)\s+(\d[\d\s]*)$/),
  ];
  return listings.find((nodes) => nodes.length > 0);
}

function distribution(lines: string[]): HostFacts['distribution'] {
  const field = (key: string): string | undefined => firstMatch(lines, new RegExp(`^${key}=["']?([^"']*)`));
  const id = field('ID');
  if (id) return { id, version: field('VERSION_ID') ?? '', name: field('PRETTY_NAME') ?? field('NAME') ?? id };
  // Before os-release there was one line of prose.
  const name = firstMatch(lines, /^((?:Red Hat|CentOS|Oracle|SUSE).*)/);
  if (!name) return undefined;
  const ids: Record<string, string> = { Red: 'rhel', CentOS: 'centos', Oracle: 'ol', SUSE: 'sles' };
  return { id: ids[name.split(' ')[0]] ?? 'linux', version: /\d[\d.]*/.exec(name)?.[0] ?? '', name };
}

export function withoutUndefined<T extends object>(facts: T): T {
  return Object.fromEntries(Object.entries(facts).filter(([, value]) => value !== undefined)) as T;
}

export function readHostFacts(linesOf: LinesOf): HostFacts {
  const [, hostname, kernelRelease, ...rest] = firstMatch(linesOf('uname-a'), /^(Linux \S+ \S+.*)/)?.split(/\s+/) ?? [];
  const machineAt = rest.findIndex((word) => /^(x86_64|i[3-6]86|aarch64|armv\w+|ppc64(le)?|s390x|riscv64)$/.test(word));
  const lscpu = linesOf('lscpu');
  const cpuinfo = linesOf('cpuinfo');
  const listedCpus = Number(firstMatch(lscpu, /^CPU\(s\):\s*(\d+)/));
  return withoutUndefined({
    hostname: hostname ?? firstMatch(linesOf('hostname'), /^(\S+)\s*$/),
    kernelRelease,
    kernelVersion: machineAt > 0 ? rest.slice(0, machineAt).join(' ') : undefined,
    architecture: rest[machineAt] ?? firstMatch(lscpu, /^Architecture:(.*)/),
    distribution: distribution(linesOf('release')),
    cpuModel: firstMatch(lscpu, /^\s*Model name:(.*)/) ?? firstMatch(cpuinfo, /^model name\s*:(.*)/),
    cpuCount: cpuinfo.filter((line) => /^processor\s*:/.test(line)).length || listedCpus || undefined,
    numaNodes: numaNodes(linesOf),
    clockSource: firstMatch(linesOf('clocksource'), /^([\w-]+)\s*$/),
    kernelCommandLine: firstMatch(linesOf('cmdline'), /(.+)/),
  });
}

/** What runki's own log says of the run. */
export function readRunFacts(linesOf: LinesOf): Pick<Recording, 'command' | 'comment' | 'frequencyHz' | 'sampledNs'> {
  const log = linesOf('ki.err');
  const command = firstMatch(log, /trace invocation:(.*)/);
  const frequency = firstMatch([command ?? ''], /\s-[a-zA-Z]*F\s*(\d+)/);
  const seconds = firstMatch([command ?? ''], /\s-[a-zA-Z]*d\s*(\d+)/);
  // The comment file keeps only the first word of a comment with spaces; the log has all of it.
  const filed = firstMatch(linesOf('comment'), /^(?:===)?(.*)/);
  const logged = firstMatch([command ?? ''], /\s-c\s+(\S.*?)(?:\s-[a-zA-Z](?:\s.*)?)?$/s);
  return withoutUndefined({
    command,
    comment: logged?.startsWith(filed ?? '') ? logged : filed,
    frequencyHz: Number(frequency) || DEFAULT_FREQUENCY_HZ,
    sampledNs: Number(seconds) * 1e9 || undefined,
  });
}
