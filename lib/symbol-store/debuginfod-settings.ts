import { unescape } from 'node:querystring';
import { UsageError } from '@/lib/base/errors';
import { wholeNumberSetting } from '@/lib/base/limits';

export interface DebuginfodServer {
  /** Without the user and password, so that no message can quote them. */
  url: string;
  headers: Record<string, string>;
}

/** Each limit may be Infinity. */
export interface DebuginfodSettings {
  servers: DebuginfodServer[];
  /** How long a server may stay silent. */
  timeoutSeconds: number;
  /** How long one download may take. */
  mostSeconds: number;
  mostBytes: number;
}

function serverAt(text: string, index: number): DebuginfodServer {
  // An @ after the host means that a password's own /, ? or # has cut it in two, and its first part passes for a port.
  if (!/^https?:\/\/[^/?#\\]+(\/[^@?#]*)?$/i.test(text) || !URL.canParse(text)) {
    throw new UsageError(
      `debuginfod server ${index + 1} must be a URL such as https://user:password@host, with any /, ? or # in the password percent-encoded.`,
    );
  }
  const { origin, pathname, username, password } = new URL(text);
  const credentials = Buffer.from(unescape(`${username}:${password}`)).toString('base64');
  return {
    url: origin + pathname.replace(/(?<!\/)\/+(buildid\/?)?$/, ''),
    headers: username || password ? { authorization: `Basic ${credentials}` } : {},
  };
}

/** As in elfutils, 0 or less means no limit. */
function limitIn(variable: string, preset: number): number {
  return /^\s*-\d+\s*$/.test(process.env[variable] ?? '') ? Infinity : wholeNumberSetting(variable, preset) || Infinity;
}

/** Null while it is off. DEBUGINFOD_URLS is not read here: distributions set that to a public server at login. */
export function debuginfodSettings(): DebuginfodSettings | null {
  // elfutils' lists may also hold folders and signature policies.
  const urls = (process.env.TICKSCOPE_DEBUGINFOD_URLS ?? '')
    .split(/\s+/)
    .filter((url) => url && !/^(file|ima):/.test(url));
  if (urls.length === 0) return null;
  return {
    servers: [...new Set(urls)].map(serverAt),
    timeoutSeconds: limitIn('DEBUGINFOD_TIMEOUT', 30),
    mostSeconds: limitIn('DEBUGINFOD_MAXTIME', 600),
    mostBytes: limitIn('DEBUGINFOD_MAXSIZE', 2 * 2 ** 30),
  };
}
