// What a socket's addresses say of who waits for whom.
import type { Resource, Socket } from '@/lib/profile/resources';

/** Linux gives a client its port from here upwards. */
const FIRST_EPHEMERAL_PORT = 32768;
const LOOPBACK = /^(127\.|\[::1\]|\[::ffff:127\.|localhost:)/;

/** Null for a path, and for an address that a share link hides. A port that has a name is a service's. */
function hasEphemeralPort(address: string | null): boolean | null {
  const port = /:([\w-]+)$/.exec(address ?? '')?.[1];
  return port === undefined ? null : Number(port) >= FIRST_EPHEMERAL_PORT;
}

/** Which end of its connection it is. Null where the addresses do not tell. */
export function sideOf({ protocol, local, remote }: Socket): 'client' | 'server' | null {
  // Only a Unix socket that listens has a path, which those that it accepts inherit.
  if (protocol === 'unix') return !local === !remote ? null : local ? 'server' : 'client';
  const [isLocalEphemeral, isRemoteEphemeral] = [hasEphemeralPort(local), hasEphemeralPort(remote)];
  if (isRemoteEphemeral === false && isLocalEphemeral !== false) return 'client';
  return isLocalEphemeral === false && isRemoteEphemeral !== false ? 'server' : null;
}

export function isLoopback(resource: Resource | undefined): boolean {
  return resource?.kind === 'socket' && LOOPBACK.test(resource.remote ?? '');
}

export function areTwoEnds(one: Resource | undefined, other: Resource | undefined): boolean {
  if (one?.kind !== 'socket' || other?.kind !== 'socket' || one.local === null) return false;
  return one.local === other.remote && one.remote === other.local;
}

/** The address without a client's port, which differs for each connection. */
export function peerOf(socket: Socket): string | null {
  return sideOf(socket) === 'server' ? (socket.remote?.replace(/:\d+$/, '') ?? null) : socket.remote;
}
