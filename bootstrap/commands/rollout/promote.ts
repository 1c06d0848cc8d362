// Moves handles between revisions. The command only edits their annotation, and the operator does the rest, so it can
// be interrupted and run again at any point.
import { guarded, patchBetween } from '../../../actors/kernel/patch.js';
import { pinsOf, previousPinsOf, promoted } from '../../../actors/rules/rollout/pins.js';
import { stepsOf, whyUnsettled } from '../../../actors/rules/rollout/progress.js';
import type { Handle } from '../../../protocols/api/resources.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { isConflict, isNotFound } from '../../../protocols/kubernetes/errors.js';
import { isTerminating, keyOf, referenceTo } from '../../../protocols/kubernetes/object.js';
import { sleep, systemClock } from '../../../protocols/runtime/clock.js';
import type { Rollout } from './read.js';

export interface Pace {
  readonly batch?: number;
  readonly interval?: number;
  readonly timeout?: number;
  readonly ignoreUnready?: boolean;
}

const POLL_MS = 1000;

/** Writes the change, and works it out again if the operator has written the handle meanwhile. */
export async function edit(api: KubernetesApi, handle: Handle, change: (handle: Handle) => Handle): Promise<void> {
  for (let stored: Handle | undefined = handle; stored; stored = await api.get<Handle>(referenceTo(handle))) {
    const patch = patchBetween(stored, change(stored));
    try {
      if (patch) await api.patch(referenceTo(stored), guarded(patch, stored.metadata.resourceVersion));
      return;
    } catch (error) {
      if (!isConflict(error) && !isNotFound(error)) throw error;
    }
  }
}

/** Gives what is wrong with the promoted handles that made it stop; nothing if it has finished. */
export async function promote(
  api: KubernetesApi,
  { names, current: { provider, hash }, handles }: Rollout,
  chosen: readonly Handle[],
  { batch, interval = 5000, timeout = 30_000, ignoreUnready }: Pace,
  progress: (done: number) => void,
): Promise<string[]> {
  // A handle that was in trouble before says nothing of the revision, but one that an earlier run promoted does.
  const watched = new Set(
    [
      ...chosen.filter((handle) => !whyUnsettled(names, handle)),
      ...handles.filter(
        (handle) => pinsOf(names, handle).get(provider) === hash && previousPinsOf(names, handle).has(provider),
      ),
    ].map(({ metadata }) => metadata.uid),
  );
  const troubles = async (): Promise<string[]> =>
    (await api.list<Handle>(names.kinds.handle, { namespace: names.namespace })).flatMap((handle) => {
      const counts = watched.has(handle.metadata.uid) && pinsOf(names, handle).get(provider) === hash;
      const why = counts && !isTerminating(handle) && whyUnsettled(names, handle);
      return why ? `${keyOf(handle.spec.resourceClaim ?? handle.metadata)} (${handle.metadata.name}): ${why}` : [];
    });
  const settle = async (): Promise<string[]> => {
    const deadline = systemClock.monotonic() + timeout;
    for (;;) {
      const found = ignoreUnready ? [] : await troubles();
      if (found.length === 0 || systemClock.monotonic() >= deadline) return found;
      await sleep(systemClock, POLL_MS);
    }
  };

  let [found, done] = [await settle(), 0];
  for (const step of stepsOf(chosen, batch)) {
    if (found.length > 0) break;
    for (const handle of step) await edit(api, handle, (stored) => promoted(names, stored, provider, hash));
    progress((done += step.length));
    // An object takes a moment to show that an update has broken it.
    await sleep(systemClock, interval);
    found = await settle();
  }
  return found;
}
