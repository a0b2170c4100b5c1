import { BlockList, isIP, isIPv6 } from 'node:net';
import { UsageError } from '@/lib/base/errors';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');

/** Addresses and ranges, separated by commas, such as `127.0.0.1, 10.0.0.0/8`. */
export function parseTrustedProxies(setting: string | undefined): BlockList {
  const proxies = new BlockList();
  for (const entry of setting?.split(/[\s,]+/).filter(Boolean) ?? []) {
    const [, address = '', prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(entry) ?? [];
    const bits = isIPv6(address) ? 128 : 32;
    if (!isIP(address) || Number(prefix ?? bits) > bits) {
      throw new UsageError(
        `TICKSCOPE_TRUSTED_PROXIES has "${entry}", which is no address or range such as 10.0.0.0/8.`,
      );
    }
    proxies.addSubnet(address, Number(prefix ?? bits), familyOf(address));
  }
  return proxies;
}

/**
 * Who to count a request against. X-Forwarded-For is read from its end, and only for as long as the hop that wrote it
 * is a trusted proxy: everything before that is the client's to forge.
 */
export function clientAddress(peer: string, forwardedFor: string | undefined, proxies: BlockList): string {
  const hops = forwardedFor?.split(',').map((hop) => hop.trim()) ?? [];
  let address = peer;
  while (isIP(address) && proxies.check(address, familyOf(address)) && isIP(hops.at(-1) ?? '')) address = hops.pop()!;
  address = address.replace(/^::ffff:(?=\d+\.)/i, '');
  return isIPv6(address) ? networkOf(address) : address;
}

/** One IPv6 client has a whole /64 to pick addresses from. */
function networkOf(address: string): string {
  const [head, tail = []] = address.split('::').map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  const network = groups.slice(0, 4).map((group) => parseInt(group, 16).toString(16));
  return `${network.join(':')}::/64`;
}
