import { destination, pino, stdSerializers, stdTimeFunctions, type Logger } from 'pino';
import { UsageError } from '@/lib/base/errors';
import { withoutSecrets } from '@/lib/team/secrets';

const LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];

/** JSON lines on standard error. Tokens and passwords in URLs are masked in whatever field they turn up. */
export function createLog(): Logger {
  // On a terminal, a line for each request would bury the link that the user came for.
  const level = process.env.TICKSCOPE_LOG_LEVEL || (process.stderr.isTTY ? 'warn' : 'info');
  if (!LEVELS.includes(level)) {
    throw new UsageError(`TICKSCOPE_LOG_LEVEL is "${level}", but must be one of ${LEVELS.join(', ')}.`);
  }
  // A log on a full disk must not take the server down, nor pile up in memory.
  const stream = destination({ fd: 2, sync: true, maxLength: 2 ** 20 }).on('error', () => {});
  return pino(
    {
      level,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: stdSerializers.err },
      hooks: { streamWrite: (line) => withoutSecrets(line).replace(/(:\/\/[^\s:/@"]*:)[^\s/@"]+@/g, '$1…@') },
    },
    stream,
  );
}
