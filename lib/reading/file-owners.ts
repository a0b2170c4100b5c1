import { folderOf, tagOf, withoutTag } from '@/lib/formats/tags';

/** Where a file lies in an upload. */
interface Location {
  folders: string[];
  tag: string | null;
}

/** One of these marks a folder as some run's, even if that run's trace is missing. */
const RUN_MARKERS = ['uname-a', 'ki.err'];

/**
 * Works out which capture each of an upload's other files is about, so that one host's symbols never name another's
 * addresses: the captures with the same tag (or none) that share the most folders with it.
 */
export class FileOwners {
  private readonly chosenTags = new Set<string>();
  private readonly runs = new Map<string, Location>();
  private readonly nearest = new Map<string, number>();

  constructor(tracePaths: string[], otherPaths: string[]) {
    for (const path of tracePaths) this.chosenTags.add(tagOf(path.slice(folderOf(path).length)) ?? '');
    this.chosenTags.delete('');
    const markers = otherPaths.filter((path) =>
      RUN_MARKERS.includes(this.plainName(path.slice(folderOf(path).length))),
    );
    for (const path of [...tracePaths, ...markers]) {
      const location = this.locationOf(path);
      this.runs.set(JSON.stringify(location), location);
    }
  }

  plainName(name: string): string {
    return withoutTag(name, tagOf(name, this.chosenTags));
  }

  /** `own` where the file lies in or under the capture's folder, `near` where it lies elsewhere and is no other's. */
  relation(path: string, capturePath: string): 'own' | 'near' | null {
    const location = this.locationOf(path);
    const capture = this.locationOf(capturePath);
    if (!this.nearest.has(path)) {
      this.nearest.set(
        path,
        [...this.runs.values()].reduce((best, run) => Math.max(best, closeness(location, run)), 0),
      );
    }
    if (closeness(location, capture) < this.nearest.get(path)!) return null;
    return capture.folders.every((folder, depth) => location.folders[depth] === folder) ? 'own' : 'near';
  }

  private locationOf(path: string): Location {
    const folders = path.split('/');
    const name = folders.pop()!;
    // Skeletons take their tag from their folder.
    const folderTag = folders.at(-1)?.startsWith('objdump.') ? tagOf(folders.pop()!, this.chosenTags) : null;
    return { folders, tag: folderTag ?? tagOf(name, this.chosenTags) };
  }
}

/** Negative where the tags rule it out. For a tagged file, a run in its very folder beats one in a folder below. */
function closeness(file: Location, run: Location): number {
  if (file.tag !== null && run.tag !== null && file.tag !== run.tag) return -1;
  let shared = 0;
  while (shared < file.folders.length && file.folders[shared] === run.folders[shared]) shared++;
  return shared * 2 + (file.tag !== null && shared === run.folders.length ? 1 : 0);
}
