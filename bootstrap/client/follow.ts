// The versions of one object, by uid, until it has gone.
import type { Scope } from '../../protocols/kubernetes/api.js';
import { referenceTo, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Timer } from '../../protocols/runtime/clock.js';
import { waiting } from './progress.js';
import type { WaitOptions } from './options.js';
import { clientLabel, type Session } from './session.js';

/** How long the watch may take to show an object that this client has made, before the object is read live. */
const LAG_MS = 100;

export const ownScope = ({ names, id }: Session, namespace?: string): Scope => ({
  namespace,
  labelSelector: `${clientLabel(names)}=${id}`,
});

/** Starts with the version given, and skips versions that a slow reader has missed. */
export async function* follow<T extends KubernetesObject>(
  session: Session,
  known: T,
  { signal, onProgress }: WaitOptions = {},
): AsyncGenerator<T> {
  const { api, feeds, closed } = session;
  const { name, namespace, uid } = known.metadata;
  const isOwn = ({ metadata }: T): boolean => metadata.labels?.[clientLabel(session.names)] === session.id;
  signal?.throwIfAborted();
  yield known;

  let [latest, hasNews, isInDoubt] = [known, true, false];
  let mayLag = isOwn(known);
  let lag: Timer | undefined;
  let wake = (): void => undefined;
  const stir = (): void => {
    hasNews = true;
    wake();
  };
  const scope = isOwn(known) ? ownScope(session, namespace) : { namespace, fieldSelector: `metadata.name=${name}` };
  const feed = feeds.open<T>(known, scope, (changed = name) => {
    if (changed === name) stir();
  });
  for (const each of [signal, closed]) each?.addEventListener('abort', stir);
  try {
    while (isOwn(latest) || !isOwn(known)) {
      if (!hasNews) await new Promise<void>((resolve) => (wake = resolve));
      hasNews = false;
      for (const each of [signal, closed]) each?.throwIfAborted();
      const { objects, trouble } = feed;
      if (trouble && [401, 403].includes(trouble.code)) throw trouble;
      if (trouble) onProgress?.(waiting('ApiUnavailable', trouble.message));
      // The answer to a create outruns its event. A live read at once would hold up the events that follow.
      if (mayLag && objects && !trouble && !objects.has(name)) {
        lag ??= session.runtime.clock.after(LAG_MS, () => {
          mayLag = false;
          stir();
        });
        continue;
      }
      if (objects?.has(name)) mayLag = false;
      const wasInDoubt = isInDoubt;
      isInDoubt = trouble !== undefined;
      if (!objects || trouble) continue;
      // The watch may be behind the answer that this began with, so only a live read proves absence.
      const seen = objects.get(name);
      const next = seen?.metadata.uid === uid ? seen : await api.get<T>(referenceTo(known), { signal });
      if (next?.metadata.uid !== uid) return;
      const isOlder = (next.metadata.generation ?? 0) < (latest.metadata.generation ?? 0);
      if (isOlder || (next.metadata.resourceVersion === latest.metadata.resourceVersion && !wasInDoubt)) continue;
      yield (latest = next);
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    for (const each of [signal, closed]) each?.removeEventListener('abort', stir);
    lag?.cancel();
    feed.close();
  }
  // Someone has taken the label off, so it is followed by its name.
  yield* follow(session, latest, { signal, onProgress });
}
