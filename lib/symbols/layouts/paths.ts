// A call has a path as the program spelt it, and the maps have it with every link followed.
import { posix } from 'node:path';

/** What a library's links and its file have in common: `libc` for libc.so.6 and libc-2.28.so, and `ld` for any loader. */
export function stemOf(path: string): string {
  const name = posix.basename(path);
  return /^ld(64)?[-.].*so/.test(name) ? 'ld' : name.replace(/(-\d[\d.]*)?\.so(\.\d+)*$/, '');
}

/** `link`: a library's usual link to it, in its own folder. `namesake`: only a link that nothing shows could join them. */
export type Likeness = 'same' | 'link' | 'namesake' | 'other';

export function likeness(opened: string, mapped: string): Likeness {
  if (stemOf(opened) !== stemOf(mapped)) return 'other';
  // Where /lib and /bin are links into /usr, as on every current distribution, the maps show only /usr.
  const path = mapped.startsWith('/usr/') ? opened.replace(/^\/(lib(32|64)?|s?bin)\//, '/usr$&') : opened;
  const plain = posix.normalize(path);
  if (plain === mapped) return 'same';
  const isLink = mapped.startsWith(`${plain}.`) || (/-\d[\d.]*\.so$/.test(mapped) && /\.so\.\d+$/.test(plain));
  return isLink && posix.dirname(plain) === posix.dirname(mapped) ? 'link' : 'namesake';
}
