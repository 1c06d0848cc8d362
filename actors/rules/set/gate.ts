// What a set's status lets one of its seats do (B3, B5). Only the operator writes that status.
import type { ClaimSet } from '../../../protocols/api/claim-set.js';
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Provider } from '../../../protocols/api/resources.js';
import { instantOf, wholeSeconds } from '../../../protocols/api/time.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { poolSubject } from '../access/terms.js';
import { withStatus } from '../claim/conditions.js';
import { poolsNamedBy } from '../claim/pools.js';
import type { Wait } from '../problems.js';
import type { TimedWait } from '../queue/timeout.js';
import { indexesIn } from './indexes.js';
import { maxLeadMs } from './lead-time.js';
import { isActive, seatIndexOf } from './ownership.js';

export const WAITING_FOR_SET = 'WaitingForSet';

export interface Gate {
  /** The set's start, once its lead time has begun. Until then the claim's own start counts. */
  readonly start?: number;
  /** Why the seat may not bind yet. */
  readonly wait?: TimedWait;
  /** It has a place under its pools' caps already, and goes ahead of the claims that wait for them. */
  readonly place?: { readonly since: number };
}

/** Such a set queues on its seats' behalf, so their `waitTimeout` ends the wait. */
const awaitsRoom = ({ status }: ClaimSet): boolean =>
  conditionOf(status?.conditions, 'Ready')?.reason === 'WaitingForRoom';

/** `set` is the one of that `name`, which the claim gives as its owner. */
export function gateOf(names: Names, claim: Claim, name: string, set: ClaimSet | undefined, now: number): Gate {
  const because = (cause: string, isUntimed = true): TimedWait => ({
    reason: WAITING_FOR_SET,
    message: `ResourceClaimSet ${name} ${cause}`,
    isUntimed,
  });
  const index = set && seatIndexOf(names, set, claim);
  if (!set || index === undefined || index >= set.spec.count) return { wait: because('has no such seat') };
  if (!isActive(names, set)) return { wait: because('is being deleted, or is labelled ignore') };
  const { admitted = 0, admission, caps, keepsPlaces } = set.status ?? {};
  const start = instantOf(set.status?.start);
  const isTaking = admission?.phase === 'Taking' && indexesIn(admission.seats).has(index);
  if (start === undefined || (index >= admitted && !isTaking))
    return { start, wait: because('has not begun to take this seat. Its Ready condition says why', !awaitsRoom(set)) };
  // A tenant can edit a seat to name a pool that had no room for it.
  const isUnderCaps = poolsNamedBy(names, claim).every((pool) => caps?.includes(poolSubject(pool)));
  const isSameProvider = claim.spec.provider?.name === set.spec.template.spec.provider?.name;
  const hasPlace = isUnderCaps && isSameProvider && (isTaking ? admission.hadRoom : keepsPlaces && now < start);
  return { start, place: hasPlace ? { since: Date.parse(set.metadata.creationTimestamp) } : undefined };
}

/** Why a bound seat is not handed over yet: its set deletes it if the rest of its turn's seats cannot be had. */
export function whyWithheld(names: Names, claim: Claim, set: ClaimSet): Wait | undefined {
  const { admission } = set.status ?? {};
  const index = seatIndexOf(names, set, claim);
  if (!admission || admission.phase === 'Asking' || index === undefined) return undefined;
  const message = `ResourceClaimSet ${set.metadata.name} hands out this seat once it has all of them`;
  return indexesIn(admission.seats).has(index) ? { reason: WAITING_FOR_SET, message } : undefined;
}

/** All of a set that `gateOf` reads. */
export function gateFactsOf(names: Names, set: ClaimSet | undefined): unknown {
  const { start, admitted, admission } = set?.status ?? {};
  const taking = admission?.phase === 'Taking' && admission.seats;
  return (
    set && [set.metadata.uid, isActive(names, set), set.spec.count, start ?? '', admitted ?? 0, taking, awaitsRoom(set)]
  );
}

/**
 * The unbound claim with the time at which its lifespan is to begin, if that is later than its binding. The claim's own
 * providers bound it, whatever the set's template says.
 */
export function withDeferredStart(
  claim: Claim,
  booked: number | undefined,
  providers: () => Provider[],
  now: number,
): Claim {
  const start = booked === undefined ? now : Math.min(booked, wholeSeconds(now + maxLeadMs(providers())));
  if (start > now) return withStatus(claim, { lifespan: { start: toTimestamp(start) } });
  return claim.status?.lifespan ? withStatus(claim, { lifespan: undefined }) : claim;
}
