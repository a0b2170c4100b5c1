import type { Device } from '@/lib/profile/resources';

const MINOR_BITS = 20;

/** `ls -lR /dev` lists each block device twice: as a node, and as a link under /dev/block. */
function namesByNumber(listing: string[]): Map<string, string> {
  const names = new Map<string, string>();
  for (const line of listing) {
    const node = /^b\S+\s.{0,200}?\s(\d+),\s*(\d+)\s.*\s(\S+)\s*$/.exec(line);
    if (node && !names.has(`${node[1]}:${node[2]}`)) names.set(`${node[1]}:${node[2]}`, node[3]);
    const link = /\s(\d+:\d+) -> \.\.\/((?:sd|vd|xvd|nvme|dm-|md|mmcblk|dasd|loop|rbd|nbd|pmem)\S*)\s*$/.exec(line);
    if (link) names.set(link[1], link[2]);
  }
  return names;
}

/** A device and one that it is stacked on, or only its name. */
interface Stacking {
  number: string;
  mapperName?: string;
  member?: string;
}

/** `dmsetup ls --tree` gives `NAME <KERNEL NAME> (MAJOR:MINOR)`, indented under the device that is stacked on it. */
function readMapperTree(lines: string[]): Stacking[] {
  const above: { indent: number; number: string }[] = [];
  return lines.flatMap((line) => {
    const [branches] = /^[\s|`\-+│├└─]*/.exec(line)!;
    const [, name, major, minor] =
      /^([^\s<]*)\s*(?:<\S+>\s*)?\((\d+)[:,]\s*(\d+)\)/.exec(line.slice(branches.length)) ?? [];
    if (!major) return [];
    const number = `${major}:${minor}`;
    while (above.length > 0 && above.at(-1)!.indent >= branches.length) above.pop();
    const parent = above.at(-1);
    above.push({ indent: branches.length, number });
    return [{ number, mapperName: name || undefined }, ...(parent ? [{ number: parent.number, member: number }] : [])];
  });
}

/** `multipath -l` gives `NAME (WWID) dm-N VENDOR`, and under it each path as `H:B:T:L NAME MAJOR:MINOR`. */
function readMultipaths(lines: string[], numberOfName: Map<string, string>): Stacking[] {
  let number: string | undefined;
  return lines.flatMap((line): Stacking[] => {
    const head = /^(\S+) (?:\(\S+\) )?(dm-\d+) /.exec(line);
    if (head) number = numberOfName.get(head[2]);
    const member = /\b\d+:\d+:\d+:\d+\s+\S+\s+(\d+:\d+)/.exec(line)?.[1];
    return number && (head || member) ? [{ number, mapperName: head?.[1], member }] : [];
  });
}

/** The traced devices in the order given, and after them any that are stacked on those. */
export function describeDevices(traced: number[], linesOf: (name: string) => string[]): Device[] {
  if (traced.length === 0) return [];
  const names = namesByNumber(linesOf('ll_R_dev_all'));
  const numberOfName = new Map([...names].map(([number, name]) => [name, number]));
  const stackings = [...readMapperTree(linesOf('dmsetup_ls')), ...readMultipaths(linesOf('multipath-l'), numberOfName)];
  // Requests are logged for a whole disk, and never for its partition.
  const diskOf = (number: string): string => {
    const [, lettered, numbered] = /^(?:((?:sd|vd|xvd|dasd)[a-z]+)\d+|(.*\d)p\d+)$/.exec(names.get(number) ?? '') ?? [];
    return numberOfName.get(lettered ?? numbered) ?? number;
  };

  const numbers = traced.map((device) => `${device >>> MINOR_BITS}:${device & (2 ** MINOR_BITS - 1)}`);
  const members = new Map<string, Set<number>>();
  for (let index = 0; index < numbers.length; index++) {
    for (const { number, member } of stackings) {
      if (!member || diskOf(member) !== numbers[index] || number === numbers[index]) continue;
      if (!numbers.includes(number)) numbers.push(number);
      members.set(number, (members.get(number) ?? new Set<number>()).add(index));
    }
  }
  return numbers.map((number) => {
    const mapperName = stackings.find((each) => each.number === number && each.mapperName)?.mapperName;
    return {
      number,
      name: names.get(number) ?? null,
      ...(mapperName && { mapperName }),
      members: [...(members.get(number) ?? [])],
    };
  });
}
