import { append } from '@/lib/base/lists';
import { folderOf, tagOf, withoutTag } from '@/lib/formats/tags';

/** Where a file lies in an upload. */
interface Location {
  folders: string[];
  tag: string | null;
}

/** One of these marks a folder as some run's, even if that run's trace is missing. */
const RUN_MARKERS = ['uname-a', 'ki.err'];

/** A folder with a run in it or below it. */
class RunFolder<File> {
  readonly subfolders = new Map<string, RunFolder<File>>();
  /** Of the runs in it or below it. */
  readonly tags = new Set<string | null>();
  /** Of the runs in it. */
  readonly ownTags = new Set<string | null>();
  /** By their tags: the files that share no deeper folder with a run that could be theirs. */
  readonly files = new Map<string | null, PlacedFile<File>[]>();
}

interface PlacedFile<File> {
  file: File;
  order: number;
  location: Location;
  /** For a tagged file, a run in this very folder beats one in a folder below. */
  needsSameFolder: boolean;
}

/** Whether a file's tag allows it to be of one of these runs. */
function allows(tag: string | null, runTags: Set<string | null>): boolean {
  return tag === null ? runTags.size > 0 : runTags.has(tag) || runTags.has(null);
}

/**
 * Works out which capture each of an upload's other files is about, so that one host's symbols never name another's
 * addresses: the captures with the same tag (or none) that share the most folders with it.
 */
export class FileOwners<File extends { path: string }> {
  private readonly chosenTags = new Set<string>();
  private readonly root = new RunFolder<File>();

  constructor(tracePaths: string[], files: File[]) {
    const nameOf = (path: string): string => path.slice(folderOf(path).length);
    for (const path of tracePaths) this.chosenTags.add(tagOf(nameOf(path)) ?? '');
    this.chosenTags.delete('');
    for (const path of tracePaths) this.addRun(path);
    for (const { path } of files) if (RUN_MARKERS.includes(this.plainName(nameOf(path)))) this.addRun(path);
    files.forEach((file, order) => this.addFile(file, order));
  }

  plainName(name: string): string {
    return withoutTag(name, tagOf(name, this.chosenTags));
  }

  /** A capture's files. Its own, which lie in or under its folder, come before those that lie elsewhere. */
  filesOf(capturePath: string): { file: File; isOwn: boolean }[] {
    const { folders, tag } = this.locationOf(capturePath);
    return this.foldersAlong(folders)
      .flatMap(({ files }, depth) =>
        (tag === null ? [...files.values()] : [files.get(null) ?? [], files.get(tag) ?? []])
          .flat()
          .filter(({ needsSameFolder }) => !needsSameFolder || depth === folders.length),
      )
      .map(({ file, order, location }) => ({
        file,
        order,
        isOwn: folders.every((folder, depth) => location.folders[depth] === folder),
      }))
      .sort((a, b) => Number(b.isOwn) - Number(a.isOwn) || a.order - b.order);
  }

  private addRun(path: string): void {
    const { folders, tag } = this.locationOf(path);
    let folder = this.root;
    folder.tags.add(tag);
    for (const name of folders) {
      if (!folder.subfolders.has(name)) folder.subfolders.set(name, new RunFolder());
      folder = folder.subfolders.get(name)!;
      folder.tags.add(tag);
    }
    folder.ownTags.add(tag);
  }

  private addFile(file: File, order: number): void {
    const location = this.locationOf(file.path);
    const { tag } = location;
    const folder = this.foldersAlong(location.folders).findLast(({ tags }) => allows(tag, tags));
    if (!folder) return;
    append(folder.files, tag, { file, order, location, needsSameFolder: tag !== null && allows(tag, folder.ownTags) });
  }

  /** From the root, as far as there are runs. */
  private foldersAlong(names: string[]): RunFolder<File>[] {
    const folders = [this.root];
    for (const name of names) {
      const next = folders.at(-1)!.subfolders.get(name);
      if (!next) break;
      folders.push(next);
    }
    return folders;
  }

  private locationOf(path: string): Location {
    const folders = path.split('/');
    const name = folders.pop()!;
    // Skeletons take their tag from their folder.
    const folderTag = folders.at(-1)?.startsWith('objdump.') ? tagOf(folders.pop()!, this.chosenTags) : null;
    return { folders, tag: folderTag ?? tagOf(name, this.chosenTags) };
  }
}
