/** Prints to standard error. Messages quote file names and lines from the input, which must not steer the terminal. */
export function printNotice(message: string): void {
  console.error(`tickscope: ${message.replace(/[^\P{Cc}\n]/gu, '\uFFFD')}`);
}
