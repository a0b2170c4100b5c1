import { createHmac } from 'node:crypto';
import { NONE } from '@/lib/profile/profile';
import { UNKNOWN, type NamedFunction, type Report } from '@/lib/profile/report';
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

/** Formats whose writers put processes, threads and hosts on the stack, as if they were functions. */
const FORMATS_OF_NAMES = ['folded', 'speedscope', 'pprof'];
/** Such as py-spy's `process 7:"python3 app.py"`, async-profiler's `[main tid=7]`, or anything with options. */
const TASK_FRAME = /^(?:process|thread|pid|tid)[ :(]|^\[.*\]$|\b[pt]id[=: ]\d|\s--?[a-z]/i;
/** A binary's name before a function's, as DTrace and Windows tools write it. */
const OBJECT_IN_NAME = /^[^\s`!]+(?=[`!]\w)/;
/** Hosts that the capture does not name as its own: in URLs, as addresses, and in labels such as pprof's. */
const OTHER_HOST =
  /(?<=:\/\/)[^\s/"']+|(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?![\w.])|(?<=\b(?:host|hostname|instance|node|pod)=)\S+/gi;

/** Nothing tells a command at the root of a folded stack from a function, so every such root is taken for one. */
function rootFunctions({ profile, names }: Report): Set<NamedFunction> {
  if (!FORMATS_OF_NAMES.includes(profile.format)) return new Set();
  const { parent, frame } = profile.stacks;
  const roots = frame.filter((_, stack) => parent[stack] === NONE);
  return new Set(Array.from(roots, (root) => names.functions[names.frames.func[root]]));
}

/** V8 refuses a pattern with 32,768 plain characters in a row, so they go in groups. */
function literal(word: string): string {
  const pieces = word.match(/.{1,4096}/gs)!.map((piece) => piece.replace(/[.*+?^${}()|[\]\\]/g, '\\$&'));
  return pieces.length === 1 ? pieces[0] : pieces.map((piece) => `(?:${piece})`).join('');
}

/** Matches any of the words. Short ones count only between separators, or they would be found in everything. */
function patternOf(words: Iterable<string | undefined>, alwaysWhole: boolean): RegExp | null {
  const longestFirst = [...new Set(words)].filter((word): word is string => !!word).sort((a, b) => b.length - a.length);
  const mustBeWhole = (word: string): boolean => alwaysWhole || word.length < 4;
  const sources = longestFirst.filter((word) => !mustBeWhole(word)).map(literal);
  const whole = longestFirst.filter(mustBeWhole).map(literal);
  if (whole.length > 0) sources.push(`(?<![a-z0-9])(?:${whole.join('|')})(?![a-z0-9])`);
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
  private readonly hasOnlyNames: boolean;
  private readonly roots: Set<NamedFunction>;

  constructor(
    report: Report,
    private readonly policy: RedactionPolicy,
  ) {
    const { profile, names } = report;
    this.hasOnlyNames = FORMATS_OF_NAMES.includes(profile.format);
    this.roots = rootFunctions(report);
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

  /** A host or socket address. */
  peer(address: string): string {
    return this.hides('host', 'addresses') ? this.alias('peer', address) : this.fact(address);
  }

  functionName(func: NamedFunction): string {
    const { name, space } = func;
    if (name === UNKNOWN) return name;
    if (space !== 'kernel' && this.hides('functions')) return this.alias('function', name);
    if (space === 'kernel' || !this.hasOnlyNames) return this.fact(name);
    const mayBeTask = TASK_FRAME.test(name) || (func.object === NONE && this.roots.has(func));
    if (!mayBeTask)
      return this.fact(this.hides('paths') ? name.replace(OBJECT_IN_NAME, (file) => this.path(file)) : name);
    const mayBeFile = name.startsWith('[') && this.hides('paths');
    if (KERNEL_THREAD.test(name) || !(mayBeFile || this.hides('commands', 'host')))
      return this.commandLine(name) ?? name;
    return this.alias('task', name);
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
    let masked = this.hostNames ? text.replace(this.hostNames, '[host]') : text;
    if (this.hasOnlyNames && this.hides('host')) masked = masked.replace(OTHER_HOST, '[host]');
    return this.hides('addresses') ? masked.replace(ADDRESS, (address) => this.alias('address', address)) : masked;
  }
}
