// The shard label that each object should have. Only what concerns nobody but its owner has its shard's number: a
// claim, its bound handle and their objects. Whatever the supervisor, a pool or the brake has to see goes without.
import type { Names } from '../../protocols/api/names.js';
import type { Claim, Handle, Pool, Scaling, State } from '../../protocols/api/resources.js';
import { keyOf, type Kind } from '../../protocols/kubernetes/object.js';
import type { Cached } from '../kernel/cached.js';
import { labelFor } from '../kernel/shard-label.js';
import type { Store } from '../kernel/store.js';
import { annotatedHandle } from '../rules/handle/references.js';
import { isUsable } from '../rules/handle/status.js';
import { ALONE, isClaimAlone, isHandleAlone, type Halves } from './brake.js';
import type { CachedHandle, ClaimDigest, HandleDigest } from './digests.js';
import type { Share } from './share.js';

interface Parts extends Halves {
  readonly pools: Store<Pool>;
  readonly scalings: Store<Scaling>;
  readonly share: Share;
  key(name: string): string;
}

export function labelOfClaim(replica: Parts, claim: Cached<Claim, ClaimDigest>): string | undefined {
  const { shardKey, wantsHandle, hasAsked, ticket } = claim.digest;
  if (wantsHandle && (hasAsked || ticket)) return undefined;
  return replica.share.holds(shardKey) && isClaimAlone(replica, claim) ? ALONE : labelFor(shardKey);
}

export function labelOfHandle(replica: Parts, handle: Cached<Handle, HandleDigest>): string | undefined {
  const { shardKey, claim } = handle.digest;
  if (claim === undefined) return undefined;
  // The claim that is being bound may be too new for this replica's watch.
  const wasBound = replica.handles.entry(handle.key)?.digest.claim !== undefined;
  if (wasBound && replica.share.holds(shardKey) && isHandleAlone(replica, handle)) return ALONE;
  return isFollowedByPool(replica, handle) ? undefined : labelFor(shardKey);
}

/** A managed object may itself be a claim or a handle. Its label is then that of its own shard, and not its handle's. */
export function hasOwnShard({ kinds }: Names, { apiVersion, kind }: Kind): boolean {
  return [kinds.claim, kinds.handle].some((ours) => ours.apiVersion === apiVersion && ours.kind === kind);
}

/** One whose handle is not known here keeps what it has. */
export function labelOfObject(
  { names, handles }: Pick<Parts, 'names' | 'handles'>,
  { object, label }: Cached<State>,
): string | undefined {
  const named = annotatedHandle(names, object);
  const digest = named && handles.entry(keyOf(named))?.digest;
  if (!digest || hasOwnShard(names, object)) return label;
  return digest.claim === undefined ? undefined : labelFor(digest.shardKey);
}

/** A pool counts what an unfinished scaling has made, looks for a sound handle after failures, and times its builds. */
function isFollowedByPool(replica: Parts, handle: CachedHandle): boolean {
  const { pool: name, scalingUid } = handle.digest;
  const pool = name === undefined ? undefined : replica.pools.get(replica.key(name));
  if (!pool) return false;
  if (pool.status?.healthFailures || (pool.spec.autoscale && !isUsable(handle.object))) return true;
  const isUnfinished = ({ uid, object }: Cached<Scaling>): boolean =>
    uid === scalingUid && object.status?.state !== 'done';
  return scalingUid !== undefined && [...replica.scalings.entries()].some(isUnfinished);
}
