import { GrowingTable } from '@/lib/base/columns';
import { lastAtOrBelow } from '@/lib/base/sorted';
import { CallFlag } from '@/lib/profile/event-kinds';
import { NONE, type Profile } from '@/lib/profile/profile';
import { Purpose } from './call-purposes';

/** A loop that polls may look at the clock or the like before it reads. */
const CALLS_AFTER_A_POLL = 4;

/** The read or write that soon follows a call such as `poll`, which tells what that was waiting for. */
export class PollTransfers {
  /** Rows of the table of system calls, with `poll` ascending. */
  private readonly pairs: Record<'poll' | 'transfer', Int32Array>;

  /** `purposes` are by call number. */
  constructor({ tables, threads }: Profile, purposes: Uint8Array) {
    const { length, columns } = tables.syscalls!;
    const { thread, number, flags, result } = columns;
    let kindsOfPoll = 0;
    const bitOfPoll = Int32Array.from(purposes, (purpose) => (purpose === Purpose.POLL ? 1 << kindsOfPoll++ : 0));
    // By thread, going backwards: its next transfer, how many more calls that can speak for, and the polls before it.
    const [transfers, reach, pollsBetween] = [0, 0, 0].map(() => new Int32Array(threads.length));
    const found = new GrowingTable({ poll: new Int32Array(), transfer: new Int32Array() });
    for (let call = length - 1; call >= 0; call--) {
      const caller = thread[call];
      if (flags[call] & (CallFlag.READS | CallFlag.WRITES)) {
        transfers[caller] = call;
        reach[caller] = CALLS_AFTER_A_POLL;
        pollsBetween[caller] = 0;
      } else if (reach[caller] > 0) {
        const bit = bitOfPoll[number[call]];
        if (bit & ~pollsBetween[caller] && result[call] > 0) {
          const pair = found.addRow();
          found.columns.poll[pair] = call;
          found.columns.transfer[pair] = transfers[caller];
        }
        reach[caller]--;
        pollsBetween[caller] |= bit;
      }
    }
    this.pairs = found.finish();
    for (const column of Object.values(this.pairs)) column.reverse();
  }

  /** NONE where the poll found nothing ready, or its thread first polled again. */
  after(poll: number): number {
    const pair = lastAtOrBelow(this.pairs.poll, poll);
    return pair >= 0 && this.pairs.poll[pair] === poll ? this.pairs.transfer[pair] : NONE;
  }
}
