// Who had what, when and at what cost, as the events about a claim tell it (U4). It holds names, times and reasons, and
// nothing that a template or a tenant's spec could have put a secret in: no parameters, outputs, states or messages.
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Handle } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import type { CloudEvent } from '../../../protocols/events/cloud-events.js';
import { isTerminating, keyOf, toTimestamp } from '../../../protocols/kubernetes/object.js';
import { failureOf } from '../claim/failed.js';
import { stateOfClaim } from '../claim/state.js';
import { recordedClaimUid } from '../handle/pairing.js';
import { isBuiltCold } from '../handle/spec.js';
import type { Context } from '../provider/context.js';
import { providerNameOf } from './period.js';
import { costPerHourOf, rounded } from '../handle/price.js';

export type EndReason =
  'Released' | 'Expired' | 'AutoDeleted' | 'LeaseExpired' | 'Detached' | 'HandleDeleted' | 'ClaimMissing';

export interface ClaimRecord {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  /** The user who made it, where the admission policy vouches for that. */
  readonly claimant?: string;
  readonly provider?: string;
  readonly pool?: string;
  readonly handle?: string;
  readonly source?: 'warm' | 'cold';
  readonly costPerHour?: number;
  readonly createdAt?: string;
  readonly boundAt?: string;
  readonly readyAt?: string;
  readonly expiresAt?: string;
  readonly endedAt?: string;
  readonly claimedSeconds?: number;
  readonly cost?: number;
  /** Why it failed or ended. */
  readonly reason?: string;
}

export type ClaimEvent = CloudEvent<ClaimRecord>;
type Catalogue = Pick<Context, 'names' | 'provider'>;

/** The handle may have gone before its claim. It is what tells the pool on Poolboy's CRDs. */
export function recordOf(catalogue: Catalogue, claim: Claim, handle: Handle | undefined): ClaimRecord {
  const { metadata, spec, status = {} } = claim;
  const { start, firstReady, end } = (status.resourceHandle && status.lifespan) || {};
  const pool = status.resourcePool?.name;
  // Only a status with conditions would have kept the pool.
  const source = pool ? 'warm' : status.resourceHandle && status.conditions && 'cold';
  return {
    namespace: metadata.namespace!,
    name: metadata.name,
    uid: metadata.uid,
    claimant: status.claimant?.name,
    provider: (spec.provider ?? status.resources?.[0]?.provider)?.name,
    pool,
    handle: status.resourceHandle?.name,
    source,
    costPerHour: status.costPerHour,
    ...(handle && factsOf(catalogue, handle)),
    createdAt: metadata.creationTimestamp,
    boundAt: handle?.metadata.annotations?.[catalogue.names.keys.boundAt] ?? start,
    readyAt: firstReady,
    expiresAt: end,
  };
}

function factsOf(catalogue: Catalogue, handle: Handle): Partial<ClaimRecord> {
  return {
    provider: providerNameOf(handle),
    pool: handle.spec.resourcePool?.name,
    handle: handle.metadata.name,
    source: isBuiltCold(handle) ? 'cold' : 'warm',
    costPerHour: costPerHourOf(catalogue, handle),
  };
}

/** For a claim that went unseen, because someone took its finalizer off. */
export function recordOfMissingClaim(catalogue: Catalogue, handle: Handle): ClaimRecord {
  const { names } = catalogue;
  const { namespace, name } = handle.spec.resourceClaim!;
  const uid = recordedClaimUid(names, handle) ?? handle.metadata.uid;
  const boundAt = handle.metadata.annotations?.[names.keys.boundAt];
  return { namespace, name, uid, ...factsOf(catalogue, handle), boundAt, expiresAt: handle.spec.lifespan?.end };
}

/** Why a terminating claim ended, as far as it and its live handle show. */
export function endReasonOf({ metadata, status }: Claim, handle: Handle | undefined): EndReason {
  if (!status?.resourceHandle || (handle && !isTerminating(handle))) return 'Released';
  const end = instantOf(status.lifespan?.end) ?? Infinity;
  return end <= Date.parse(metadata.deletionTimestamp!) ? 'Expired' : 'HandleDeleted';
}

export function endedEvent(names: Names, record: ClaimRecord, reason: EndReason, at: number): ClaimEvent {
  const endedAt = toTimestamp(at);
  const claimedSeconds = Math.max(0, Date.parse(endedAt) - (instantOf(record.boundAt) ?? Infinity)) / 1000;
  const cost = record.costPerHour && rounded((record.costPerHour * claimedSeconds) / 3600);
  return eventOf(names, 'ended', { ...record, endedAt, claimedSeconds, cost, reason }, at);
}

/** @param occasion tells apart the events of a type that a claim can have more than once */
export function eventOf(names: Names, what: string, data: ClaimRecord, at: number, occasion?: string): ClaimEvent {
  return {
    specversion: '1.0',
    id: [data.uid, what, occasion].filter(Boolean).join('.'),
    source: `/apis/${names.domain}/namespaces/${names.namespace}`,
    type: `poolkeeper.claim.${what}`,
    subject: keyOf(data),
    time: toTimestamp(at),
    datacontenttype: 'application/json',
    data,
  };
}

export interface Milestone {
  readonly what: 'bound' | 'ready' | 'failed';
  readonly reason?: string;
  readonly occasion?: string;
}

/** What a change to a claim's status has brought about. */
export function milestonesBetween(names: Names, before: Claim, after: Claim): Milestone[] {
  const isReady = (claim: Claim): boolean => stateOfClaim(names, claim).state === 'ready';
  const [hadFailed, failed] = [before, after].map(failureOf);
  const reached: Milestone[] = [];
  if (after.status?.resourceHandle && !before.status?.resourceHandle) reached.push({ what: 'bound' });
  if (isReady(after) && !isReady(before)) reached.push({ what: 'ready' });
  if (failed && !hadFailed)
    reached.push({ what: 'failed', reason: failed.reason, occasion: failed.lastTransitionTime });
  return reached;
}
