// What a socket's addresses say of who waits for whom.
import { group } from 'd3-array';
import type { Resource, Socket } from '@/lib/profile/resources';
import type { IndexedReport } from '@/lib/query/indexed-report';

/** Which end of its connection a socket is. Null where the trace does not tell. */
export type Side = 'client' | 'server' | null;

/** Linux gives a client its port from here upwards. */
const FIRST_EPHEMERAL_PORT = 32768;
const LOOPBACK = /^(127\.|\[::1\]|\[::ffff:127\.|localhost:)/;

/** Null for a path, and for an address that a share link hides. A port that has a name is a service's. */
function hasEphemeralPort(address: string | null): boolean | null {
  const port = /:([\w-]+)$/.exec(address ?? '')?.[1];
  return port === undefined ? null : Number(port) >= FIRST_EPHEMERAL_PORT;
}

/** By resource. */
export function socketSidesOf(report: IndexedReport): Side[] {
  return report.remember(findSides);
}

function findSides({ profile: { resources } }: IndexedReport): Side[] {
  const sockets = resources.filter((resource) => resource.kind === 'socket');
  const [byLocal, byRemote] = [group(sockets, ({ local }) => local), group(sockets, ({ remote }) => remote)];
  // Whatever its port, an address at which several connections meet is a service's.
  const isService = (address: string | null): boolean =>
    address !== null &&
    (byLocal.get(address)?.some(differsIn('remote')) || byRemote.get(address)?.some(differsIn('local'))) === true;
  return resources.map((resource) => {
    if (resource.kind !== 'socket') return null;
    return (
      sideByPorts(resource) ?? (isService(resource.remote) ? 'client' : isService(resource.local) ? 'server' : null)
    );
  });
}

function differsIn(end: 'local' | 'remote'): (socket: Socket, at: number, all: Socket[]) => boolean {
  return (socket, _, [first]) => socket[end] !== first[end];
}

function sideByPorts({ protocol, local, remote }: Socket): Side {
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
export function peerOf(socket: Socket, side: Side): string | null {
  return side === 'server' ? (socket.remote?.replace(/:\d+$/, '') ?? null) : socket.remote;
}
