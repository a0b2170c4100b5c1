import type { LogMessage, MessageKind } from '@/lib/profile/debugger';
import type { LogLine } from './lines';

/** The first group that takes part in a match is the message's subject. The first rule that matches a line wins. */
const RULES: [MessageKind, RegExp][] = [
  ['dkms-failed', /amdgpu dkms failed for running kernel/i],
  ['debug-ioctl-failed', /KFD_IOC_DBG_TRAP_GET_VERSION failed/],
  ['attach-failed', /Could not attach to process (\d+) \(rc=-?\d+\)/],
  ['breakpoint-pending', /No compiled code for (line \d+(?: in file "[^"]+")?)|Function "([^"]+)" not defined\./],
  [
    'driver-version',
    /AMD GPU driver's version (?:(\S+) )?.{0,40}?not supported|debug support version(?: (\d[\d.]*\d))?/,
  ],
  ['gpu-unsupported', /(firmware version \S+) (?:is )?not supported|(architecture(?: \[?gfx\w+\]?)?) not supported/],
  ['runtime-version', /r_debug::r_version (\S+) not supported/],
  ['agent-busy', /At least one agent is busy/],
  ['gpu-debugging-restricted', /unable to enable GPU debugging due to a restriction error/i],
  ['imprecise-memory-fault', /precise memory violation signal reporting is not enabled/],
  ['code-object-version', /ELF file ABI version \((\d+)\) is not supported/],
  ['ptrace-denied', /ptrace: Operation not permitted/],
  ['cuda-backend-missing', /Could not find CUDA Debugger back-end/i],
  [
    'library-symbols-missing',
    /Could not load shared library symbols for (?:\d+ libraries, e\.g\. )?(\S.{0,400}?)\.(?= |$)/,
  ],
  [
    'debuginfo-missing',
    /Missing separate debuginfos?, use: (?:dnf |yum )?(?:debuginfo-install|zypper install)((?: [\w+.~:^]+(?:-[\w+.~:^]+){2,})+)/,
  ],
  ['debuginfo-missing', /Missing separate debuginfo.{0,400}?Try: .{0,200}?\.build-id\/([\da-f]{2}\/[\da-f]+)/],
  ['debuginfo-missing', /Missing separate debuginfo/],
  ['debuginfo-mismatch', /the debug information found in "([^"]+)" does not match "[^"]+" \(CRC mismatch\)/],
  ['binary-mismatch', /\.dynamic section for "([^"]+)" is not at the expected address/],
  [
    'binary-mismatch',
    /core file may not match specified executable file|(?:"([^"]+)" )?has a different build-id, file skipped/,
  ],
  ['no-debug-symbols', /no debugging symbols found(?: in ([^)]+)\))?|No symbol table is loaded/i],
  ['pid-namespace', /Target and debugger are in different PID namespaces/],
  ['cuda-backend-crashed', /A SIGPIPE has been received, this is likely due to a crash from the CUDA backend/],
  ['checkpoint-no-room', /(?:function "([^"]+)" )?has no room \(0 slots\)|This kernel can thus never be restored/],
];

const ANY_RULE = new RegExp(RULES.map(([, pattern]) => pattern.source).join('|'), 'i');

/** A message may be wrapped over this many lines. */
const WINDOW = 4;
const LONGEST_TEXT = 2000;
const MOST_OF_A_KIND = 100;

export function hasKnownMessage(text: string): boolean {
  return ANY_RULE.test(text);
}

/** Adds the known messages among the lines to those found above them, each kind and subject once. */
export function addMessages(lines: LogLine[], messages: LogMessage[]): void {
  const texts = lines.map(({ text }) => (text.startsWith('#') ? '' : text.slice(0, LONGEST_TEXT).replace(/\s+/g, ' ')));
  for (let at = 0; at < lines.length; at++) {
    if (texts[at] === '') continue;
    const window = texts.slice(at, at + WINDOW);
    const joined = window.join(' ');
    if (!ANY_RULE.test(joined)) continue;
    for (const [kind, pattern] of RULES) {
      const match = pattern.exec(joined);
      if (!match || match.index >= window[0].length) continue;
      const subject = match.slice(1).find(Boolean)?.trim() ?? null;
      const seen = messages.filter((message) => message.kind === kind);
      let spanned = 1;
      while (window.slice(0, spanned).join(' ').length < match.index + match[0].length) spanned++;
      if (seen.length < MOST_OF_A_KIND && !seen.some((message) => message.subject === subject)) {
        messages.push({ kind, line: lines[at].number, text: window.slice(0, spanned).join(' '), subject });
      }
      at += spanned - 1;
      break;
    }
  }
}
