// The objects of one kind, by uid, kept up to date by a watch.
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import type { Kind, KubernetesObject } from '../../protocols/kubernetes/object.js';

export interface Hooks<T> {
  /** `isFirst` is true for the objects of the first list. */
  onChange?(before: T | undefined, after: T | undefined, isFirst: boolean): void;
  abridge?(object: T): T;
}

export class Followed<T extends KubernetesObject> {
  readonly objects = new Map<string, T>();
  /** Settles with the first list, or with the first failure to get it. */
  readonly loaded: Promise<void>;
  trouble?: string;

  constructor(api: KubernetesApi, kind: Kind, namespace: string | undefined, { onChange, abridge }: Hooks<T>) {
    let isFirst = true;
    const set = (uid: string, whole: T | undefined): void => {
      const after = whole && (abridge?.(whole) ?? whole);
      const before = this.objects.get(uid);
      if (after) this.objects.set(uid, after);
      else this.objects.delete(uid);
      if (before ?? after) onChange?.(before, after, isFirst);
    };
    this.loaded = new Promise((resolve) => {
      const listed = (items: T[]): void => {
        const present = new Map(items.map((item) => [item.metadata.uid, item]));
        for (const uid of new Set([...this.objects.keys(), ...present.keys()])) set(uid, present.get(uid));
        isFirst = false;
        resolve();
      };
      api.watch<T>(
        kind,
        { namespace },
        {
          listing: () => undefined,
          listed,
          changed: (type, object) => set(object.metadata.uid, type === 'DELETED' ? undefined : object),
          trouble: (error) => {
            this.trouble = error?.message;
            if (error) resolve();
          },
        },
      );
    });
  }

  /** By name, as a list from the API server would be. */
  sorted(): T[] {
    return [...this.objects.values()].sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  }

  named(name: string | undefined): T | undefined {
    return [...this.objects.values()].find(({ metadata }) => metadata.name === name);
  }
}
