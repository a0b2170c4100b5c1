// A build farm runs thousands of programs that are all called a.out. To compare each with every file of that name
// would take time and memory that grow with the square of their number.
import { groups } from 'd3-array';
import { append } from '@/lib/base/lists';
import type { SuppliedElf } from '../elf-catalog';
import type { Evidence } from '../evidence';

/** So many files are always compared with an object. */
const FEW_FILES = 8;
/** Longer lists are compared in full until a report has had this many comparisons of theirs. */
const MOST_COMPARISONS = 50_000;
const DEEPEST_FOLDERS = 8;

/** For `a/b/c/file`: `a/b/c`, `b/c`, `c`, and the empty text, which all paths share. */
function folderEndings(path: string): string[] {
  const folders = path.split('/').slice(-DEEPEST_FOLDERS - 1, -1);
  return [...folders.map((_, from) => folders.slice(from).join('/')), ''];
}

/** A long list of files, by the folders that they lie in. */
class FolderIndex {
  private readonly byEnding = new Map<string, SuppliedElf[]>();

  constructor(files: SuppliedElf[]) {
    for (const supplied of files) {
      for (const ending of new Set(folderEndings(supplied.file.name))) append(this.byEnding, ending, supplied);
    }
  }

  /** A few of those whose folders end most like this path's. Of equals, the last supplied. */
  nearest(path: string): SuppliedElf[] {
    const shared = folderEndings(path).find((ending) => this.byEnding.has(ending))!;
    return this.byEnding.get(shared)!.slice(-FEW_FILES);
  }
}

/** Files of one kind can stand in for each other, so a shortlist has some of each kind. */
type KindOf = (supplied: SuppliedElf) => unknown;

export class Shortlists {
  private comparisonsLeft = MOST_COMPARISONS;
  private readonly indexes = new Map<SuppliedElf[], FolderIndex[]>();

  constructor(private readonly evidence: Evidence) {}

  /** Which of one of the catalog's lists to compare with the object at `path`: the list itself, or a part of it. */
  of(files: SuppliedElf[], path: string, kindOf: KindOf): SuppliedElf[] {
    if (files.length <= FEW_FILES) return files;
    this.comparisonsLeft -= files.length;
    if (this.comparisonsLeft >= 0) return files;
    if (!this.indexes.has(files)) {
      for (const { file } of files) this.evidence.markCrowded(file);
      const indexes = groups(files, kindOf).map(([, alike]) => new FolderIndex(alike));
      this.indexes.set(files, indexes);
    }
    return this.indexes.get(files)!.flatMap((index) => index.nearest(path));
  }
}
