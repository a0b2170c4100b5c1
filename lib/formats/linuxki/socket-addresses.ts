import { SocketAddress } from 'node:net';
import type { Socket } from '@/lib/profile/resources';

const Family = { UNIX: 1, IPV4: 2, IPV6: 10 } as const;
const SocketType = { STREAM: 1, DATAGRAM: 2 } as const;
const ADDRESS_BYTES: Record<number, number> = { [Family.IPV4]: 16, [Family.IPV6]: 28 };

/** A `sockaddr_in` or `sockaddr_in6`. Null where it is cut short or of another family. */
function internetAddress(bytes: Buffer, family: number): string | null {
  if (bytes.length < ADDRESS_BYTES[family] || bytes.readUInt16LE(0) !== family) return null;
  const port = bytes.readUInt16BE(2);
  if (family === Family.IPV4) return `${bytes.subarray(4, 8).join('.')}:${port}`;
  const groups = bytes.toString('hex', 8, 24).match(/.{4}/g)!.join(':');
  const { address } = new SocketAddress({ address: groups, family: 'ipv6' });
  // As lsof writes it, so that both ends of a connection agree.
  return address.startsWith('::ffff:') && address.includes('.')
    ? `${address.slice(7)}:${port}`
    : `[${address}]:${port}`;
}

/**
 * A `sockaddr_un` is as long as its name, and nothing says how long that is. A path ends in NUL. An abstract name starts
 * with one. Either is followed by a small number: the next family, or the socket's type.
 */
function unixAddress(bytes: Buffer): { name: string | null; length: number } {
  const isAbstract = bytes[2] === 0;
  let end = isAbstract ? 3 : 2;
  while (bytes[end] >= 0x20) end++;
  if (end <= (isAbstract ? 3 : 2)) return { name: null, length: 2 };
  if (isAbstract) return { name: `@${bytes.toString('utf8', 3, end)}`, length: end };
  return { name: bytes.toString('utf8', 2, end), length: end + 1 };
}

/** The tail of an exit record: the local address, the remote one, and the socket's type. Null if it is anything else. */
export function socketInTail(tail: Buffer): Socket | null {
  const family = tail.length >= 2 ? tail.readUInt16LE(0) : 0;
  if (family === Family.UNIX) {
    const local = unixAddress(tail);
    const remote = tail[local.length] === Family.UNIX ? unixAddress(tail.subarray(local.length)).name : null;
    return { kind: 'socket', protocol: 'unix', local: local.name, remote };
  }
  const length = ADDRESS_BYTES[family];
  const local = length ? internetAddress(tail, family) : null;
  if (!local) return null;
  const remote = internetAddress(tail.subarray(length), family);
  const type = remote ? tail[2 * length] : undefined;
  const protocol = type === SocketType.STREAM ? 'tcp' : type === SocketType.DATAGRAM ? 'udp' : null;
  return { kind: 'socket', protocol, local, remote };
}
