// Watches that several waits share. One stays open for a moment after its last use, so that a client's next claim
// needs no new connection, and a program that never closes its client still ends.
import type { KubernetesApi, Scope, Watch } from '../../protocols/kubernetes/api.js';
import type { ApiError } from '../../protocols/kubernetes/errors.js';
import type { Kind, KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Clock, Timer } from '../../protocols/runtime/clock.js';

const LINGER_MS = 2000;

export interface Feed<T> {
  /** By name. Undefined until the first list. */
  readonly objects: ReadonlyMap<string, T> | undefined;
  readonly trouble: ApiError | undefined;
  close(): void;
}

/** Is told the name of an object that has changed or gone, or no name after a list or when the trouble changes. */
type Listener = (name?: string) => void;

interface Shared {
  readonly listeners: Set<Listener>;
  readonly watch: Watch;
  objects?: Map<string, KubernetesObject>;
  trouble?: ApiError;
  linger?: Timer;
}

export class Feeds {
  readonly #open = new Map<string, Shared>();
  #isClosed = false;

  constructor(
    private readonly api: KubernetesApi,
    private readonly clock: Clock,
  ) {}

  open<T extends KubernetesObject>(kind: Kind, scope: Scope, listener: Listener): Feed<T> {
    const key = JSON.stringify([kind.kind, scope]);
    const shared = this.#open.get(key) ?? this.#start(kind, scope);
    this.#open.set(key, shared);
    shared.linger?.cancel();
    shared.listeners.add(listener);
    const stop = (): void => {
      shared.watch.stop();
      this.#open.delete(key);
    };
    return {
      get objects() {
        return shared.objects as Map<string, T> | undefined;
      },
      get trouble() {
        return shared.trouble;
      },
      close: () => {
        if (!shared.listeners.delete(listener) || shared.listeners.size > 0) return;
        if (this.#isClosed || shared.trouble) stop();
        else shared.linger = this.clock.after(LINGER_MS, stop);
      },
    };
  }

  close(): void {
    this.#isClosed = true;
    for (const { linger, watch } of this.#open.values()) {
      linger?.cancel();
      watch.stop();
    }
  }

  #start(kind: Kind, scope: Scope): Shared {
    const tell = (name?: string): void => shared.listeners.forEach((listener) => listener(name));
    const shared: Shared = {
      listeners: new Set(),
      watch: this.api.watch(kind, scope, {
        listing: () => undefined,
        listed(items) {
          shared.objects = new Map(items.map((item) => [item.metadata.name, item]));
          tell();
        },
        changed(type, object) {
          const { name } = object.metadata;
          if (type === 'DELETED') shared.objects?.delete(name);
          else shared.objects?.set(name, object);
          tell(name);
        },
        trouble(error) {
          shared.trouble = error;
          tell();
        },
      }),
    };
    return shared;
  }
}
