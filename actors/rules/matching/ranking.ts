// Which unbound handles can serve a claim (H6), and which is best (H8).
import type { Names } from '../../../protocols/api/names.js';
import type { Entry, Handle, Provider } from '../../../protocols/api/resources.js';
import { instantOf } from '../../../protocols/api/time.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import type { MatchRequest } from '../../../protocols/messages/supervisor.js';
import { isUsable } from '../handle/status.js';
import { bindFaultOf } from '../handle/unbindable.js';
import { ProviderError } from '../provider/errors.js';
import { isGuarded } from '../provider/guards.js';
import { fitDistance } from '../provider/matching.js';
import { healthOf } from '../provider/views.js';

export const MIN_REMAINING_MS = 120_000;

export type ProviderLookup = (name: string) => Provider | undefined;

/** Lower is better, and earlier numbers matter more. */
export type Rank = readonly number[];

/** Unbound, not terminating, not ignored, and with an entry (H6 a, e). */
export function isFree(names: Names, handle: Handle): boolean {
  const { resourceClaim, resources } = handle.spec;
  return !resourceClaim && !isTerminating(handle) && !names.isIgnored(handle) && Boolean(resources?.length);
}

export function endsTooSoon(end: number | undefined, now: number): boolean {
  return end !== undefined && end - now < MIN_REMAINING_MS;
}

/** What of a request decides which handles can serve it. */
export type Wanted = Pick<MatchRequest, 'entries' | 'pool' | 'pools' | 'guarded' | 'closedPools' | 'passOver'>;

/** How far down the claim's list of pools that one is: 0 if it names none, and -1 if it does not take that pool's handles. */
export function preferenceFor(wanted: Pick<Wanted, 'pool' | 'pools'>, pool: string | undefined): number {
  if (wanted.pools) return wanted.pools.indexOf(pool ?? '');
  return !wanted.pool || wanted.pool === pool ? 0 : -1;
}

/** Why handles that this pool made for this provider are not for the claim, whatever their entries (H6 g, h). */
export function whyClosed(
  lookUp: ProviderLookup,
  { pool, provider }: { readonly pool?: string; readonly provider?: string },
  { guarded, closedPools }: Wanted,
): string | undefined {
  if (pool && closedPools?.includes(pool)) return `the access rules of ResourcePool ${pool} keep the claim out`;
  const maker = provider && !guarded?.includes(provider) ? lookUp(provider) : undefined;
  return maker && isGuarded(maker) ? `kept for claims that are admitted to ResourceProvider ${provider}` : undefined;
}

export const originOf = ({ spec }: Handle): { pool?: string; provider?: string } => ({
  pool: spec.resourcePool?.name,
  provider: spec.provider?.name,
});

export function isEligible(
  names: Names,
  provider: ProviderLookup,
  handle: Handle,
  request: Wanted,
  now: number,
): boolean {
  return (
    isFree(names, handle) &&
    healthOf(handle) !== false &&
    preferenceFor(request, handle.spec.resourcePool?.name) >= 0 &&
    !whyClosed(provider, originOf(handle), request) &&
    !endsTooSoon(instantOf(handle.spec.lifespan?.end), now) &&
    fitOf(provider, handle.spec.resources ?? [], request.entries) !== undefined
  );
}

/** The part of the ranking that depends on the claim (H8); undefined if the entries do not fit (H6 e, f). */
export function fitOf(
  lookUp: ProviderLookup,
  entries: readonly Entry[],
  wanted: MatchRequest['entries'],
): Rank | undefined {
  let renamed = 0;
  let distance = 0;
  for (const [index, entry] of entries.entries()) {
    const want = wanted[index];
    const provider = want?.provider.name === entry.provider.name ? lookUp(entry.provider.name) : undefined;
    if (!want || !provider) return undefined;
    const step = distanceOf(provider, entry, want);
    if (step === undefined) return undefined;
    distance += step;
    if (entry.name !== want.name) renamed++;
  }
  return [wanted.length - entries.length, renamed, distance];
}

/**
 * The part of the ranking that depends on the handle alone (H8). `seen` counts handles in the order they were first seen.
 * One that its pool is about to replace comes after current ones, unless it is ready and they are not.
 */
export function meritOf(handle: Handle, seen: number, isSuperseded = false): Rank {
  return [
    bindFaultOf(handle) === undefined ? 0 : 1,
    healthOf(handle) === true ? 0 : 1,
    isUsable(handle) ? 0 : 1,
    isSuperseded ? 1 : 0,
    -(handle.spec.preferenceScore ?? 0),
    instantOf(handle.metadata.creationTimestamp) ?? 0,
    seen,
  ];
}

/** A handle that says it cannot be bound comes last, however well it fits. It may be wrong, so it is not left out. */
export function rankOf(fit: Rank, merit: Rank): Rank {
  return [merit[0]!, ...fit, ...merit];
}

export function compareRanks(a: Rank, b: Rank): number {
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return a[index]! - b[index]!;
  return 0;
}

/** A broken `matchIgnore` is reported on the provider. Here it only means that differing templates do not fit. */
function distanceOf(provider: Provider, entry: Entry, want: MatchRequest['entries'][number]): number | undefined {
  try {
    return fitDistance(provider, entry.template, want.template, want.generated);
  } catch (error) {
    if (error instanceof ProviderError) return undefined;
    throw error;
  }
}
