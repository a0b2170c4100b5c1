import type { HostFacts } from '@/lib/profile/profile';
import { readHostFacts } from '../linuxki/host-facts';

/** The lines that kiinfo prints above and below every report. */
export class Banner {
  host: HostFacts = {};
  command?: string;
  records?: number;
  lostRecords?: number;
  durationNs: number | null = null;

  /** Whether the line is one of them. */
  read(line: string): boolean {
    const text = line.trim();
    const seconds = /^Total time captured \(secs\): *(\d+)(?:[.,](\d+))?/.exec(text);
    const totals = /Total Events processed: *(\d+) +Missed Events:? *(\d+)/.exec(text);
    if (seconds) this.durationNs = Number(`${seconds[1]}.${seconds[2] ?? 0}`) * 1e9;
    else if (totals) [this.records, this.lostRecords] = [Number(totals[1]), Number(totals[2])];
    else if (text.startsWith('Command line: ')) this.command = text.slice('Command line: '.length);
    else if (/^Linux \S+ \d/.test(text)) this.host = readHostFacts((name) => (name === 'uname-a' ? [text] : []));
    else return /^($|kiinfo \(|KI Binary Version|NOTE: |\w{3} \w{3} +\d+ [\d:]{8} \d{4}$)/.test(text);
    return true;
  }
}
