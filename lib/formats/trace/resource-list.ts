import type { Resource } from '@/lib/profile/resources';

/** Numbers distinct resources. */
export class ResourceList {
  readonly items: Resource[] = [];
  private readonly indexes = new Map<string, number>();

  indexOf(resource: Resource): number {
    const key = Object.values(resource).join('\0');
    let index = this.indexes.get(key);
    if (index === undefined) this.indexes.set(key, (index = this.items.push(resource) - 1));
    return index;
  }
}
