import { InputError, LimitError, messageOf, UsageError } from '@/lib/base/errors';

export type OnProgress = (fraction: number) => void;

/** What a worker can be asked to do. Inputs and results cross a process boundary by structured cloning. */
export type TaskSet = Record<string, (input: never, onProgress: OnProgress) => unknown>;

export interface Request {
  name: string;
  input: unknown;
}

interface SentError {
  name: string;
  message: string;
  code?: string;
  stack?: string;
}

export type Reply = { progress: number } | ({ residentBytes: number } & ({ result: unknown } | { error: SentError }));

/** What the watchdog writes to standard error before it ends a worker that is past its memory cap. */
export const PAST_MEMORY_CAP = 'past the memory cap';

export function sendableError(error: unknown): SentError {
  const { name = 'Error', code, stack } = error instanceof Error ? (error as NodeJS.ErrnoException) : ({} as SentError);
  return { name, message: messageOf(error), code, stack };
}

export function receivedError({ message, ...rest }: SentError): Error {
  const Kind = [InputError, LimitError, UsageError].find((kind) => new kind().name === rest.name) ?? Error;
  return Object.assign(new Kind(message), rest);
}
