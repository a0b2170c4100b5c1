const SPACE = 32;
const COMMA = 44;
const DOT = 46;
const ZERO = 48;
const COLON = 58;
/** perf pads a period to ten places, and an address to sixteen. */
const PERIOD_COLUMNS = 11;
const ADDRESS_DIGITS = 16;
const FIRST_COLON_COLUMN = 3;
/** The fields before the time never take more. */
const FARTHEST_TIME = 160;
const NANOSECONDS_OF_PLACE = Array.from({ length: 10 }, (_, place) => 10 ** (9 - place));

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9;
}

/** Whether the next word ends in a colon. That tells a period from an address where the columns are not perf's own. */
function isEventNext(bytes: Uint8Array, start: number, end: number): boolean {
  let at = start;
  while (at < end && bytes[at] <= SPACE) at++;
  while (at < end && bytes[at] > SPACE) at++;
  return bytes[at - 1] === COLON;
}

/** Splits a sample's first line around the two fields that differ each time: `WHO 21.289818: 10101010 WHAT`. */
export class TimedLine {
  whoEnd = 0;
  seconds = 0;
  nanoseconds = 0;
  /** -1 where there is none. */
  period = -1;
  whatStart = 0;
  private colonColumn = FIRST_COLON_COLUMN;

  /** Whether the line has a time. */
  scan(bytes: Uint8Array, start: number, end: number): boolean {
    const last = Math.min(end, start + FARTHEST_TIME);
    // Most lines have it in the same column as the line before.
    if (start + this.colonColumn < last && this.readAround(bytes, start, start + this.colonColumn, end)) return true;
    for (let colon = start + FIRST_COLON_COLUMN; colon < last; colon++) {
      if (bytes[colon] === COLON && this.readAround(bytes, start, colon, end)) return true;
    }
    return false;
  }

  private readAround(bytes: Uint8Array, start: number, colon: number, end: number): boolean {
    if (bytes[colon] !== COLON || (colon + 1 < end && bytes[colon + 1] > SPACE)) return false;
    if (!this.readTime(bytes, start, colon)) return false;
    this.readPeriod(bytes, colon + 1, end);
    this.colonColumn = colon - start;
    return true;
  }

  private readTime(bytes: Uint8Array, start: number, colon: number): boolean {
    // Both numbers are read from their last digit, so that finding and reading them is one pass.
    let point = colon - 1;
    let fraction = 0;
    for (let worth = 1; point > start && isDigit(bytes[point]); worth *= 10)
      fraction += (bytes[point--] - ZERO) * worth;
    const places = colon - 1 - point;
    if ((bytes[point] !== DOT && bytes[point] !== COMMA) || places < 3 || places > 9) return false;
    let first = point;
    let seconds = 0;
    for (let worth = 1; first > start && isDigit(bytes[first - 1]); worth *= 10)
      seconds += (bytes[--first] - ZERO) * worth;
    if (first === point || (first > start && bytes[first - 1] > SPACE)) return false;
    while (first > start && bytes[first - 1] <= SPACE) first--;
    this.whoEnd = first;
    this.seconds = seconds;
    this.nanoseconds = fraction * NANOSECONDS_OF_PLACE[places];
    return true;
  }

  private readPeriod(bytes: Uint8Array, start: number, end: number): void {
    let first = start;
    while (first < end && bytes[first] <= SPACE) first++;
    let period = 0;
    let at = first;
    for (; at < end && isDigit(bytes[at]); at++) period = period * 10 + bytes[at] - ZERO;
    const isNumber = at > first && (at === end || bytes[at] <= SPACE);
    const fitsColumns = at - start <= PERIOD_COLUMNS || (first === start + 1 && at - first < ADDRESS_DIGITS);
    const isPeriod = isNumber && (fitsColumns || isEventNext(bytes, at, end));
    this.period = isPeriod ? period : -1;
    this.whatStart = isPeriod ? at : start;
  }
}
