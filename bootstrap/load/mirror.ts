// A copy of a collection for an onlooker. It shares nothing with the operator's caches, whose work it has to judge.
import type { KubernetesApi, Scope, Watch } from '../../protocols/kubernetes/api.js';
import type { Kind, KubernetesObject } from '../../protocols/kubernetes/object.js';

export type MirrorListener<T> = (object: T, isGone: boolean) => void;

export class Mirror<T extends KubernetesObject> {
  /** By uid. */
  readonly objects = new Map<string, T>();
  /** Rejects if the first list fails. */
  readonly loaded: Promise<void>;
  #watch?: Watch;

  constructor(api: KubernetesApi, kind: Kind, scope: Scope, listener: MirrorListener<T>) {
    const see = (object: T, isGone: boolean): void => {
      if (isGone) this.objects.delete(object.metadata.uid);
      else this.objects.set(object.metadata.uid, object);
      listener(object, isGone);
    };
    this.loaded = new Promise((resolve, reject) => {
      this.#watch = api.watch<T>(kind, scope, {
        listing: () => undefined,
        listed: (items) => {
          const present = new Set(items.map(({ metadata }) => metadata.uid));
          for (const [uid, object] of this.objects) if (!present.has(uid)) see(object, true);
          for (const object of items) see(object, false);
          resolve();
        },
        changed: (type, object) => see(object, type === 'DELETED'),
        trouble: (error) => error && reject(error),
      });
    });
  }

  stop(): void {
    this.#watch?.stop();
  }
}
