import { spawn, spawnSync } from 'node:child_process';
import { get, type RequestListener } from 'node:http';
import { join } from 'node:path';
import { has, hasTools } from './tools';

/** debuginfod listens on every interface, so it gets a network of its own. All in there ends with `unshare`. */
const ISOLATED = ['--map-root-user', '--net', '--pid', '--kill-child'];

/** Runs in that network, and leads a socket file to the daemon's port. */
const BRIDGE = `net.createServer((outer) => stream.pipeline(outer, net.connect(8002, '127.0.0.1'), outer, () => {})).listen('socket')`;

export function canRunDebuginfod() {
  if (!hasTools('debuginfod', 'unshare', 'ip')) return false;
  const isAllowed = spawnSync('unshare', [...ISOLATED, 'ip', 'link', 'set', 'lo', 'up']).status === 0;
  return has('leave to make a network namespace', isAllowed);
}

/** The real debuginfod, serving the files in `folder`. `relay` passes a request on to it. */
export function startDebuginfod(folder: string) {
  const script = 'ip link set lo up && { debuginfod -p 8002 -d :memory: -F "$PWD" & "$0" -e "$1"; }';
  const daemon = spawn('unshare', [...ISOLATED, 'sh', '-c', script, process.execPath, BRIDGE], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder } as any,
    stdio: 'ignore',
  });
  const relay: RequestListener = ({ url: path }, response) => {
    get({ socketPath: join(folder, 'socket'), path, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!)),
    ).on('error', () => response.destroy());
  };
  return { relay, stop: () => daemon.kill('SIGKILL') };
}
