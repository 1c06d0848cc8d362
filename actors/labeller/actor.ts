// Puts right the shard labels that no write has carried: those of an existing installation, of what has stopped
// waiting, and those that someone has edited. A label that hides an object from someone who needs it goes at once,
// whoever sees it. A missing one only costs traffic, so the owner adds those at a gentle pace.
import type { Claim, Handle, State } from '../../protocols/api/resources.js';
import { keyOf, referenceTo } from '../../protocols/kubernetes/object.js';
import type { Cached } from '../kernel/cached.js';
import { labelFor, shardNamed } from '../kernel/shard-label.js';
import type { Store } from '../kernel/store.js';
import { ALONE } from '../replica/brake.js';
import type { CachedHandle, ClaimDigest, HandleDigest } from '../replica/digests.js';
import type { Replica } from '../replica/replica.js';
import { labelOfClaim, labelOfHandle, labelOfObject } from '../replica/shard-labels.js';
import { annotatedHandle } from '../rules/handle/references.js';
import { pauseOf } from '../rules/provider/paused.js';
import { Relabelling, type Subject } from './relabelling.js';

/** What a pool no longer follows changes without an event of its own, and a refusal is forgotten after a while. */
export const REVIEW_INTERVAL_MS = 600_000;

export function addLabeller(replica: Replica): void {
  const { kernel, names, claims, handles, handlesByClaim, objects, share } = replica;
  if (!share.isDivided) return;
  const relabelling = new Relabelling(kernel.runtime);
  const isOurs = (shardKey: string): boolean => kernel.group.owns(shardKey) && share.holds(shardKey);
  /** Of another replica's object, only a number that is not its shard's can be known to be wrong. */
  const unlessAstray = (label: string | undefined, right: string | undefined): string | undefined =>
    shardNamed(label) === undefined || label === right ? label : undefined;

  const ofClaims: Subject<Claim, ClaimDigest> = {
    store: claims,
    wanted: (claim) => {
      const { shardKey, wantsHandle } = claim.digest;
      if (!isOurs(shardKey)) return unlessAstray(claim.label, labelFor(shardKey));
      const wanted = labelOfClaim(replica, claim);
      // Adding a label would get in the way of its bind.
      return wantsHandle && wanted !== ALONE && wanted !== claim.label ? undefined : wanted;
    },
    isLeftAlone: (claim) => names.isIgnored(claim),
  };
  const ofHandles: Subject<Handle, HandleDigest> = {
    store: handles,
    wanted: (handle) => {
      const { shardKey, claim } = handle.digest;
      return isOurs(shardKey)
        ? labelOfHandle(replica, handle)
        : unlessAstray(handle.label, claim && labelFor(shardKey));
    },
    isLeftAlone: (handle) => names.isIgnored(handle),
  };
  const handleOf = (state: State): CachedHandle | undefined =>
    handles.entry(keyOf(annotatedHandle(names, state) ?? { name: '' }));
  const ofObjects = (store: Store<State>): Subject<State, undefined> => ({
    store,
    wanted: (cached: Cached<State>) => {
      const handle = handleOf(cached.object);
      return handle && isOurs(handle.digest.shardKey) ? labelOfObject(replica, cached) : cached.label;
    },
    isLeftAlone: (state) => {
      const handle = handleOf(state)!.object;
      return names.isIgnored(handle) || pauseOf(replica.provider, handle.spec) !== undefined;
    },
  });

  claims.subscribe(({ key, before, after }) => {
    if (after) relabelling.check(ofClaims, key);
    if (!before || !after) for (const handle of handlesByClaim.find(key)) relabelling.check(ofHandles, handle.key);
  });
  handles.subscribe(({ key, before, after }) => {
    if (after) relabelling.check(ofHandles, key);
    const [was, is] = [before?.digest.claim, after?.digest.claim];
    if (was !== is) for (const claim of [was, is]) if (claim) relabelling.check(ofClaims, claim);
  });
  objects.changes.subscribe(({ key, after, handles: [handle] }) => {
    if (after && handle && isOurs(handle.digest.shardKey))
      relabelling.check(ofObjects(objects.storeFor(referenceTo(after.object))), key);
  });

  const review = (): void => {
    const stores = objects.stores().map(ofObjects);
    void relabelling.review([ofClaims, ofHandles, ...stores] as unknown as Subject[], REVIEW_INTERVAL_MS, review);
  };
  share.grown.subscribe(review);
  kernel.ownership.subscribe(review);
  kernel.add({ stop: () => relabelling.stop() });
}
