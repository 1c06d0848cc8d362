// What will disappoint a booking on its day, and can be said weeks ahead (B9).
import type { ClaimSet } from '../../../protocols/api/claim-set.js';
import type { Pool, Provider } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { lifespanMs } from '../provider/lifespan.js';
import { startOf } from './seats.js';

/** A maximum that is a template is known only once a seat is bound. */
export function earlyEnd(
  set: ClaimSet,
  providers: readonly Provider[],
  pools: readonly Pool[],
  maxLifespan: string | undefined,
): string | undefined {
  const isUpToPools = pools.some(({ spec }) => spec.lifespan?.maximum);
  const maxima = [maxLifespan, ...(isUpToPools ? [] : providers.map(({ spec }) => spec.lifespan?.maximum))];
  const [least] = maxima
    .filter((text): text is string => Boolean(lifespanMs(text ?? '')))
    .sort((a, b) => lifespanMs(a)! - lifespanMs(b)!);
  if (least === undefined) return undefined;
  const latest = startOf(set) + lifespanMs(least)!;
  if ((instantOf(set.spec.end) ?? latest) <= latest) return undefined;
  return `The seats will end at ${toTimestamp(latest)}, before the set's end, because their lifespan's maximum is ${least}`;
}
