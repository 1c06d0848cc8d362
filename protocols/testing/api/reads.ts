// Lists in pages of one snapshot (R62), and watches (R63, R65, R67).
import type { Clock } from '../../runtime/clock.js';
import type { Scope } from '../../kubernetes/api.js';
import { ApiError } from '../../kubernetes/errors.js';
import type { Exchange, HttpRequest } from '../../kubernetes/transport.js';
import { fromStored, type Served } from './kinds.js';
import { refusal, responseOf } from './refusals.js';
import { filterOf } from './selectors.js';
import { textOf, type Commit, type Entry, type Follower, type Store } from './store.js';

type Query = NonNullable<HttpRequest['query']>;

export interface Outlet {
  write(line: string): void;
  end(): void;
}

interface Snapshot {
  readonly entries: Entry[];
  readonly version: number;
  readonly compactions: number;
  readonly expiresAt: number;
}

const SNAPSHOT_LIFE_MS = 300_000;
const BOOKMARK_EVERY_MS = 60_000;

export const errorLine = (error: ApiError): string => `{"type":"ERROR","object":${responseOf(error).body}}\n`;
export const expired = (): ApiError => refusal(410, 'too old resource version');

export class Reads {
  readonly #snapshots = new Map<string, Snapshot>();
  #serial = 0;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  select(served: Served, scope: Scope): Entry[] {
    const entries = this.store.collection(served.collection).list(served.namespaced ? scope.namespace : undefined);
    return scope.labelSelector || scope.fieldSelector ? entries.filter(matcher(served, scope)) : entries;
  }

  list(served: Served, namespace: string | undefined, query: Query): string {
    const { version, compactions } = this.store;
    const now = this.clock.monotonic();
    for (const [id, { expiresAt }] of this.#snapshots) if (expiresAt <= now) this.#snapshots.delete(id);
    const [id = String(++this.#serial), offset = '0'] = query.continue ? query.continue.split(':') : [];
    const snapshot = query.continue
      ? this.#snapshots.get(id)
      : {
          entries: this.select(served, { ...query, namespace }),
          version,
          compactions,
          expiresAt: now + SNAPSHOT_LIFE_MS,
        };
    if (snapshot?.compactions !== compactions) throw refusal(410, 'The provided continue parameter is too old');
    const end = Number(offset) + (Number(query.limit) || Infinity);
    const hasMore = end < snapshot.entries.length;
    if (hasMore) this.#snapshots.set(id, snapshot);
    const metadata = { resourceVersion: String(snapshot.version), continue: hasMore ? `${id}:${end}` : undefined };
    const head = JSON.stringify({ apiVersion: served.apiVersion, kind: `${served.kind}List`, metadata });
    const items = snapshot.entries.slice(Number(offset), end).map((entry) => textOf(served, entry));
    return `${head.slice(0, -1)},"items":[${items.join(',')}]}`;
  }

  watch(served: Served, namespace: string | undefined, query: Query, outlet: Outlet): Exchange {
    const { store, clock } = this;
    const scope = { ...query, namespace };
    const matches = matcher(served, scope);
    const collection = store.collection(served.collection);
    const from = Number(query.resourceVersion ?? 0);
    if (from > store.version) {
      throw new ApiError(`Timeout: Too large resource version: ${from}, current: ${store.version}`, 504, 'Timeout');
    }
    if (from > 0 && from < collection.oldestVersion) {
      outlet.write(errorLine(expired()));
      outlet.end();
      return { cancel: () => undefined };
    }

    const emit = (type: string, text: string): void => outlet.write(`{"type":"${type}","object":${text}}\n`);
    const committed = ({ type, entry, previous, version }: Commit): void => {
      const was = previous !== undefined && matches(previous);
      if (type !== 'DELETED' && matches(entry)) emit(was ? 'MODIFIED' : 'ADDED', textOf(served, entry));
      else if (was && type === 'DELETED') emit('DELETED', textOf(served, entry));
      else if (was) {
        const last = fromStored(served, previous.object);
        emit('DELETED', JSON.stringify({ ...last, metadata: { ...last.metadata, resourceVersion: String(version) } }));
      }
    };
    if (from === 0) for (const entry of this.select(served, scope)) emit('ADDED', textOf(served, entry));
    else for (const commit of collection.history) if (commit.version > from) committed(commit);

    const bookmark = (): void => {
      const { apiVersion, kind } = served;
      const object = { apiVersion, kind, metadata: { resourceVersion: String(store.version) } };
      if (query.allowWatchBookmarks === 'true') emit('BOOKMARK', JSON.stringify(object));
      bookmarks = clock.after(BOOKMARK_EVERY_MS, bookmark);
    };
    const cancel = (): void => {
      collection.followers.delete(follower);
      bookmarks.cancel();
      timeout.cancel();
    };
    const dismissed = (): void => {
      cancel();
      outlet.end();
    };
    const follower: Follower = { committed, dismissed };
    const timeout = clock.after((Number(query.timeoutSeconds) || 1800) * 1000, dismissed);
    let bookmarks = clock.after(BOOKMARK_EVERY_MS, bookmark);
    collection.followers.add(follower);
    return { cancel };
  }
}

function matcher(served: Served, scope: Scope): (entry: Entry) => boolean {
  const filter = filterOf(scope, served.selectableFields);
  const namespace = served.namespaced ? scope.namespace : undefined;
  return ({ object }) =>
    (namespace === undefined || object.metadata.namespace === namespace) && filter(fromStored(served, object));
}
