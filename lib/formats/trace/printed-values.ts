// The arguments and results of system calls, as kiinfo and perf script print them.
import { ARGUMENT_COUNT } from '@/lib/profile/calls';

/** For an argument that was left out or printed as words. No register holds a fraction, so views show it as unknown. */
const UNREADABLE = -1.5;

/** In the order of their numbers. */
const FUTEX_OPERATIONS = [
  ...['WAIT', 'WAKE', 'FD', 'REQUEUE', 'CMP_REQUEUE', 'WAKE_OP', 'LOCK_PI', 'UNLOCK_PI', 'TRYLOCK_PI'],
  ...['WAIT_BITSET', 'WAKE_BITSET', 'WAIT_REQUEUE_PI', 'CMP_REQUEUE_PI', 'LOCK_PI2'],
];
const FUTEX_PRIVATE = 128;
/** The commands of `fcntl` that make a descriptor. */
const WORDS = new Map([
  ['F_DUPFD', 0],
  ['F_DUPFD_CLOEXEC', 1030],
  ['AT_FDCWD', -100],
]);

/** As a signed 64-bit value. */
export function hexValue(digits: string): number {
  return digits.length < 14 ? parseInt(digits, 16) : Number(BigInt.asIntN(64, BigInt(`0x${digits}`)));
}

/** A number as C writes it, or one of the words that matter to locks and descriptors. */
export function printedValue(text: string): number {
  if (/^0x[0-9a-f]{1,16}$/.test(text)) return hexValue(text.slice(2));
  if (/^0[0-7]{1,22}$/.test(text)) return parseInt(text, 8);
  if (/^-?\d{1,20}$/.test(text)) return Number(BigInt.asIntN(64, BigInt(text)));
  const operation = FUTEX_OPERATIONS.indexOf(/^FUTEX_(\w+?)(?:_PRIVATE)?(?:\||$)/.exec(text)?.[1] ?? '');
  if (operation >= 0) return operation + (text.includes('_PRIVATE') ? FUTEX_PRIVATE : 0);
  return WORDS.get(text) ?? UNREADABLE;
}

/** One value for each of a call's registers. */
export function printedArguments(texts: string[]): number[] {
  return Array.from({ length: ARGUMENT_COUNT }, (_, at) => printedValue(texts[at] ?? ''));
}
