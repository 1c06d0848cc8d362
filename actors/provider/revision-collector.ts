// Deletes the revisions that are neither a provider's current one nor of use to any handle (P60).
import type { Handle } from '../../protocols/api/resources.js';
import type { Timer } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Replica } from '../replica/replica.js';
import { revisionsUsedBy } from '../rules/rollout/pins.js';
import { isNewOnly, revisionName, snapshotOf } from '../rules/rollout/revisions.js';

/** A revision goes when two looks in a row find no use for it. In between, a handle's write that names it can land. */
const INTERVAL_MS = 10_000;
/** How long a live list is believed about the handles of other shares, which the cache lacks. */
const RELIST_MS = 600_000;
const SHARD_KEY = 'revisions';

export function addRevisionCollector(replica: Replica): void {
  const { kernel, names, providers, handles, revisions } = replica;
  const { clock, log } = kernel.runtime;
  let timer: Timer | undefined;
  let suspects = new Set<string>();
  let elsewhere = { needed: new Set<string>(), until: -Infinity };

  function start(): void {
    if (!kernel.isStopping) timer ??= clock.after(INTERVAL_MS, () => void look());
  }
  providers.subscribe(({ after }) => isNewOnly(after?.object) && start());
  handles.subscribe(({ after }) => after?.digest.revisions && start());
  kernel.add({ stop: () => timer?.cancel() });

  async function look(): Promise<void> {
    try {
      if (kernel.isReady && kernel.group.owns(SHARD_KEY)) await collect();
      else suspects.clear();
    } catch (error) {
      log.warn({ error: messageOf(error) }, 'Could not collect unused revisions');
    }
    timer = undefined;
    start();
  }

  async function collect(): Promise<void> {
    const context = replica.context();
    const used = new Set([...handles.entries()].flatMap(({ digest }) => digest.revisions ?? []));
    if (clock.monotonic() < elsewhere.until) for (const name of elsewhere.needed) used.add(name);
    for (const { object } of providers.entries())
      if (isNewOnly(object)) used.add(revisionName(snapshotOf(context, object)));
    const unused = [...revisions.store.entries()]
      .map(({ object }) => object.metadata)
      .filter(({ name }) => !used.has(name));
    const due = unused.filter(({ uid }) => suspects.has(uid));
    suspects = new Set(unused.map(({ uid }) => uid));
    if (due.length === 0) return;

    // The cache of handles may be behind, and what it lacks proves nothing.
    const call = { priority: 'background' } as const;
    const needed = new Set<string>();
    const eachPage = (live: Handle[]): void =>
      live.flatMap((handle) => revisionsUsedBy(names, handle)).forEach((name) => needed.add(name));
    await kernel.api.list<Handle>(names.kinds.handle, { namespace: names.namespace }, { ...call, eachPage });
    if (replica.share.isDivided) elsewhere = { needed, until: clock.monotonic() + RELIST_MS };
    for (const metadata of due) if (!needed.has(metadata.name)) await revisions.store.delete(metadata, call);
  }
}
