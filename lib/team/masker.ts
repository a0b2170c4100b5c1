import { createHmac } from 'node:crypto';
import type { SpaceName } from '@/lib/profile/profile';
import { UNKNOWN, type Report } from '@/lib/profile/report';
import type { Redaction, RedactionPolicy } from './redactions';

const PATH_CHARACTER = String.raw`[^\s:;,'"()<>]`;
/** Not after a word, where a slash is an operator or part of a Go or Java package. */
const ROOTED_PATH = String.raw`(?<![\w)>\]/.])(?:(?:file://|~|\.{1,2})?/|[A-Za-z]:\\)${PATH_CHARACTER}+`;
const SOURCE_FILE = String.raw`(?<!${PATH_CHARACTER})${PATH_CHARACTER}+\.(?:py|[cm]?[jt]sx?|rb|php|lua|java|go|rs|cu|cc?|[ch]pp|h)(?=:\d|\)|$)`;
/** Paths as JIT maps and script profilers put them in function names. */
const PATH_IN_NAME = new RegExp(`${ROOTED_PATH}|${SOURCE_FILE}`, 'g');
const ADDRESS = /\b0x[0-9a-f]{4,}\b|\b(?=[a-f]*\d)[0-9a-f]{12,16}\b/gi;
const HOME_FOLDER = /(\/(?:home|Users)\/)[^/\s]+/g;
/** Names that Linux gives its own threads: the same on every host, and findings depend on them. */
const KERNEL_THREAD =
  /^(?:swapper|idle|kthreadd|kauditd|khugepaged|kswapd\d*|kcompactd\d*|rcu_(?:sched|preempt)|ksoftirqd|migration|kworker)(?:\/[\du:H]+)?$/;
const PSEUDO_FILE = /^\[(?:vdso|vsyscall|vvar|heap|stack|anon|unknown|kernel\.kallsyms)\]$|^vmlinux$|^$/;
const MODULE_NAME = /^[\w-]+$/;

/** Matches any of the words. Short ones count only between separators, or they would be found in everything. */
function patternOf(words: Iterable<string | undefined>, alwaysWhole: boolean): RegExp | null {
  const sources = [...new Set(words)]
    .filter((word): word is string => !!word)
    .sort((a, b) => b.length - a.length)
    .map((word) => {
      const escaped = word.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
      return alwaysWhole || word.length < 4 ? `(?<![a-z0-9])${escaped}(?![a-z0-9])` : escaped;
    });
  return sources.length > 0 ? new RegExp(sources.join('|'), 'gi') : null;
}

/**
 * Rewrites one report's strings under one policy, with a method for each kind of string. Kinds nest: a path may hold
 * the host name, and a function name may hold a path, so each method also removes what the others hide.
 */
export class Masker {
  private readonly hostNames: RegExp | null;
  private readonly userNames: RegExp | null;
  /** Paths that no pattern would find whole. */
  private readonly pathsWithSpaces: RegExp | null;

  constructor(
    { profile, names }: Report,
    private readonly policy: RedactionPolicy,
  ) {
    const { hostname } = profile.host;
    const shortName = hostname && !/^[\d.]+$/.test(hostname) ? hostname.split('.')[0] : undefined;
    const users = profile.processes.map((process) => process.user).filter((user) => !/^\d+$/.test(user ?? ''));
    const paths = [...names.objects.map((object) => object.path ?? ''), ...names.sourceFiles];
    const spaced = paths.filter((path) => /\s/.test(path));
    this.hostNames = this.hides('host') ? patternOf([hostname, shortName], false) : null;
    this.userNames = this.hides('commands') ? patternOf(users, true) : null;
    this.pathsWithSpaces = this.hides('paths') ? patternOf(spaced, false) : null;
  }

  hides(...redactions: Redaction[]): boolean {
    return redactions.some((redaction) => this.policy.hidden.includes(redaction));
  }

  /** The value, unless any of the redactions is in force. */
  unless<T>(redactions: Redaction[], value: T): T | undefined {
    return this.hides(...redactions) ? undefined : value;
  }

  alias(kind: string, name: string): string {
    const digest = createHmac('sha256', this.policy.aliasKey).update(`${kind}\0${name}`).digest();
    return `${kind}-${digest.readUIntBE(0, 5).toString(36).padStart(8, '0')}`;
  }

  /** A short fact such as a CPU model or a kernel release. */
  fact(text: string): string {
    let masked = this.pathsWithSpaces ? text.replace(this.pathsWithSpaces, (path) => this.path(path)) : text;
    if (this.hides('paths', 'commands')) masked = masked.replace(PATH_IN_NAME, (path) => this.path(path));
    return this.withoutHostAndAddresses(masked);
  }

  path(path: string): string {
    if (PSEUDO_FILE.test(path)) return path;
    if (this.hides('paths')) return this.alias('file', path);
    let masked = this.hides('commands') ? path.replace(HOME_FOLDER, '$1[user]') : path;
    if (this.userNames) masked = masked.replace(this.userNames, '[user]');
    return this.withoutHostAndAddresses(masked);
  }

  /** A kernel module is known by its name, which is no path. */
  moduleName(name: string): string {
    return MODULE_NAME.test(name) ? this.withoutHostAndAddresses(name) : this.path(name);
  }

  functionName(name: string, space: SpaceName): string {
    if (name === UNKNOWN) return name;
    return space !== 'kernel' && this.hides('functions') ? this.alias('function', name) : this.fact(name);
  }

  /** The name of a process or thread. Programs rewrite these to hold their arguments and users. */
  taskName(name: string): string {
    if (name === '' || KERNEL_THREAD.test(name)) return name;
    return this.hides('commands') ? this.alias('task', name) : this.fact(name);
  }

  commandLine(line: string | undefined): string | undefined {
    if (line === undefined || this.hides('commands')) return undefined;
    const masked = this.fact(line);
    return this.hides('paths') ? masked.replace(/\S+/g, (word) => (word.includes('/') ? '[path]' : word)) : masked;
  }

  private withoutHostAndAddresses(text: string): string {
    const masked = this.hostNames ? text.replace(this.hostNames, '[host]') : text;
    return this.hides('addresses') ? masked.replace(ADDRESS, (address) => this.alias('address', address)) : masked;
  }
}
