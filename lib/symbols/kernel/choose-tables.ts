import { baseName, formatAddress } from '@/lib/base/format';
import { frameAddress, FrameFlag, NONE, Space, type Profile } from '@/lib/profile/profile';
import type { Candidate, MatchKind } from '@/lib/profile/report';
import { refusal } from '../elf-catalog';
import type { Evidence, Supplied } from '../evidence';
import { KernelTable } from './kernel-table';

/** A kernel symbol whose address in the traced boot is known. */
export interface Anchor {
  symbol: string;
  address: bigint;
}

export interface KernelTables {
  /** The one nearest to the trace comes first. */
  tables: KernelTable[];
  candidates: Candidate[];
  hidden: boolean;
  anchors: Anchor[];
}

type Listing = Supplied<'kallsyms'>;

const LANDMARKS = ['_stext', '_text', '_etext'];
const FRAMES_TO_TRY = 200;
const SYMBOLS_TO_COMPARE = 200;

/** The same format as kallsyms, but with the addresses that the kernel was linked for. */
function isSystemMap({ file, content }: Listing): boolean {
  const name = baseName(file.name);
  if (content.moduleNames.length > 1 || /kallsyms/i.test(name)) return false;
  return file.origin !== 'capture' || /system\.?map/i.test(name);
}

/** Takes the kallsyms files and System.maps that are of the traced boot, and says why not of the rest. */
export function chooseTables(profile: Profile, evidence: Evidence): KernelTables {
  const { addresses, anchors } = cluesIn(profile);
  const chosen: KernelTables = { tables: [], candidates: [], hidden: false, anchors };
  const refuse = ({ file }: Listing, why: string): void => void chosen.candidates.push(refusal(why, file));
  const accept = (table: KernelTable, match: MatchKind, detail: string): void => {
    chosen.tables.push(table);
    chosen.candidates.push({ file: table.file.name, status: 'used', match, detail });
  };

  const readable = evidence.all('kallsyms').filter((listing) => {
    if (listing.content.hidden) refuse(listing, 'its addresses are all zero, because it was read without root');
    chosen.hidden ||= listing.content.hidden;
    return !listing.content.hidden;
  });
  for (const listing of inOrderOfTrust(
    readable.filter((held) => !isSystemMap(held)),
    addresses,
  )) {
    const { file, content } = listing;
    const first = chosen.tables.at(0);
    const table = new KernelTable(file, content, false);
    const verdict = first ? compareBoots(first, table) : checkAnchors(table, anchors);
    if (typeof verdict === 'string') refuse(listing, verdict);
    else if (!first && file.origin === 'capture') accept(table, 'capture', 'kallsyms');
    else if (verdict && !first?.unverified) accept(table, 'same-boot', 'kallsyms');
    else accept(new KernelTable(file, content, true), 'path', 'kallsyms');
  }

  const running = chosen.tables.at(0);
  for (const symbol of running && readable.length + evidence.all('elf').length > 1 ? LANDMARKS.slice(0, 2) : []) {
    const address = running!.addressOf(symbol);
    if (address !== undefined) anchors.push({ symbol, address });
  }
  for (const listing of readable.filter(isSystemMap)) {
    const { file, content } = listing;
    const slide = slideFrom(profile, anchors, (symbol) => content.addressOf(symbol));
    const release = /System\.map-(.+)$/.exec(file.name)?.[1];
    const { kernelRelease } = profile.host;
    const table = new KernelTable(file, content, true, slide);
    const agreement = running && agreementOf(running, table);
    if (release && kernelRelease && release !== kernelRelease) {
      refuse(listing, `it is for kernel ${release}, and the host ran ${kernelRelease}`);
    } else if (slide === undefined) refuse(listing, NO_ANCHOR);
    else if (agreement === false || typeof checkAnchors(table, anchors) === 'string') refuse(listing, OTHER_KERNEL);
    else if (agreement && !running.unverified)
      accept(new KernelTable(file, content, false, slide), 'same-boot', 'System.map');
    else accept(table, 'path', 'System.map');
  }
  return chosen;
}

export const NO_ANCHOR =
  'nothing in the trace says where the kernel was loaded. Attach /proc/kallsyms from the traced boot, read as root';
export const OTHER_KERNEL = 'it is from another build of the kernel: its symbols are not where the trace has them';

/** What KASLR added to the addresses that `linkedAddress` gives. */
export function slideFrom(
  profile: Profile,
  anchors: Anchor[],
  linkedAddress: (symbol: string) => bigint | undefined,
): bigint | undefined {
  const landmarks = anchors.filter(({ symbol }) => LANDMARKS.includes(symbol));
  for (const { symbol, address } of [...landmarks, ...anchors.slice(0, 4)]) {
    const linked = linkedAddress(symbol);
    if (linked !== undefined && (address - linked) % 4096n === 0n) return address - linked;
  }
  return /(^|\s)nokaslr(\s|$)/.test(profile.host.kernelCommandLine ?? '') ? 0n : undefined;
}

/** Some kernel addresses of the profile, and the symbols whose addresses it gives. */
function cluesIn({ frames, labels, kernel }: Profile): { addresses: bigint[]; anchors: Anchor[] } {
  const addresses: bigint[] = [];
  const anchors = new Map(kernel.anchor?.address ? [[kernel.anchor.symbol, kernel.anchor]] : []);
  for (let frame = 0; frame < frames.length && addresses.length < FRAMES_TO_TRY; frame++) {
    if (frames.space[frame] !== Space.KERNEL || frames.flags[frame] & FrameFlag.NO_ADDRESS) continue;
    const address = frameAddress(frames, frame);
    addresses.push(address);
    if (frames.label[frame] === NONE) continue;
    const { name, object, offset, inlined, addressKind } = labels[frames.label[frame]];
    if (name && object === 'vmlinux' && offset !== undefined && !inlined && !addressKind) {
      anchors.set(name, { symbol: name, address: address - BigInt(offset) });
    }
  }
  return { addresses, anchors: [...anchors.values()] };
}

/** runki's own first, then any other that came with the trace, then the one that names most. */
function inOrderOfTrust(listings: Listing[], addresses: bigint[]): Listing[] {
  if (listings.length < 2) return listings;
  const score = ({ file, content }: Listing): number => {
    if (file.origin === 'capture') return FRAMES_TO_TRY + (/\.\d{4}_\d{4}$/.test(file.name) ? 2 : 1);
    const table = new KernelTable(file, content, true);
    return addresses.filter((address) => table.find(address)).length;
  };
  const scores = new Map(listings.map((listing) => [listing, score(listing)]));
  return listings.toSorted((a, b) => scores.get(b)! - scores.get(a)!);
}

/** True where the table is proved, false where nothing can be said, and otherwise why it is refused. */
function checkAnchors(table: KernelTable, anchors: Anchor[]): boolean | string {
  const agreeing = anchors.filter(({ symbol, address }) => table.namesAt(address).includes(symbol));
  if (agreeing.length * 2 > anchors.length) return true;
  for (const { symbol, address } of anchors.filter((anchor) => !agreeing.includes(anchor)).slice(0, 4)) {
    const listed = table.addressOf(symbol);
    if (listed !== undefined) return listed === address || otherBoot(symbol, listed, address);
  }
  return false;
}

function otherBoot(symbol: string, listed: bigint, traced: bigint): string {
  return `it is from another boot: its ${symbol} is at ${formatAddress(listed)}, and the trace’s is at ${formatAddress(traced)}`;
}

function compareBoots(first: KernelTable, later: KernelTable): boolean | string {
  let compared = false;
  for (const symbol of LANDMARKS) {
    const [traced, listed] = [first.addressOf(symbol), later.addressOf(symbol)];
    if (traced === undefined || listed === undefined) continue;
    if (traced !== listed) return otherBoot(symbol, listed, traced);
    compared = true;
  }
  const agreement = agreementOf(first, later);
  if (agreement === false) return 'it is from another boot: its symbols are not where the trace’s kallsyms has them';
  // Without KASLR the kernel is at the same address in every boot, but its modules are not.
  if (agreementOf(first, later, true) === false) return 'it is from another boot: its modules are at other addresses';
  return compared || agreement === true;
}

/** Whether two tables give the same names to the same addresses. Undefined where they have too little in common. */
function agreementOf(first: KernelTable, second: KernelTable, inModules = false): boolean | undefined {
  const { symbols } = second;
  const listed = new Set(first.symbols.moduleNames.filter((name) => (name !== '') === inModules && name !== 'bpf'));
  const counts = { same: 0, different: 0 };
  const step = inModules ? 16 : Math.ceil(symbols.length / SYMBOLS_TO_COMPARE);
  for (let position = 0; position < symbols.length; position += step) {
    if (!listed.has(symbols.moduleAt(position))) continue;
    const address = symbols.addressAt(position) + second.slide;
    const names = second.namesAt(address);
    if (names.length === 0) continue;
    if (first.namesAt(address).some((name) => names.includes(name))) counts.same++;
    else if (inModules || first.find(address)) counts.different++;
  }
  return verdictOf(counts);
}

const ENOUGH_TO_PROVE = 20;

export function verdictOf({ same, different }: { same: number; different: number }): boolean | undefined {
  if (different > same) return false;
  return same >= ENOUGH_TO_PROVE && different * 50 <= same ? true : different * 4 > same ? false : undefined;
}
