/** What a tar is called that only carries these files and folders together. */
export function bundleName([first, ...others]: string[]): string {
  return others.length > 0 ? `${first} and ${others.length} more.tar` : `${first}.tar`;
}

/** Whether it is such a name, of more than one. */
export function isBundleName(name: string): boolean {
  return / and \d+ more\.tar$/.test(name);
}
