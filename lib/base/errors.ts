/** A fault in what the user supplied. Its message names the file and the cause, and is shown as it is. */
export class InputError extends Error {
  override name = 'InputError';
}

/** Input past a stated limit. Unlike damage, this stops the whole read instead of giving a partial report. */
export class LimitError extends InputError {
  override name = 'LimitError';
}

/** A wrong call: a bad flag, filter value or format name. Exit code 2 on the command line, 400 over HTTP. */
export class UsageError extends Error {
  override name = 'UsageError';
}

/** No fault of the input. It keeps the system's `code`, by which a full disk is told. */
export class TemporaryFileError extends Error {
  override name = 'TemporaryFileError';
  readonly code: string | undefined;

  constructor(folder: string, cause: unknown) {
    super(`A temporary file in ${folder} could not be written (${messageOf(cause)}).`);
    this.code = (cause as { code?: string }).code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system gave no memory for a buffer. An error that came from a worker has only its message. */
export function isAllocationFailure(error: unknown): boolean {
  return /allocation failed/i.test(messageOf(error));
}
