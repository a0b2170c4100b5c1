import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { root } from './prepare.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

function onPath(names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

function succeeds(command, ...args) {
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  return spawnSync(command, args, { cwd: root, env, stdio: ['ignore', 2, 2] }).status === 0;
}

/** The browser for the tests: TICKSCOPE_CHROMIUM, else one on PATH, else one that is installed now. */
export async function findChromium() {
  const setting = process.env.TICKSCOPE_CHROMIUM;
  if (setting && !existsSync(setting)) throw new Error(`TICKSCOPE_CHROMIUM is ${setting}, and there is no such file.`);
  const playwrights = (await import('@playwright/test')).chromium.executablePath();
  const find = () => setting || onPath(NAMES) || (existsSync(playwrights) ? playwrights : undefined);

  if (!find() && process.getuid?.() === 0 && existsSync('/etc/debian_version')) {
    console.error('tickscope: installing Chromium with apt-get…');
    if (succeeds('apt-get', 'update', '-qq')) succeeds('apt-get', 'install', '-y', '-qq', 'chromium');
  }
  if (!find()) succeeds(process.execPath, 'node_modules/@playwright/test/cli.js', 'install', 'chromium');
  if (find()) return find();
  throw new Error(
    'The browser tests need Chromium, and none could be installed. Install it with your package manager ' +
      '(such as `sudo apt-get install chromium`), or set TICKSCOPE_CHROMIUM to the path of a Chromium or Chrome.',
  );
}
