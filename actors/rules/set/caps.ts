// The caps that a set's seats come under: its pools' `maxTotal`, and its namespace's `maxClaims` (B6).
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Handle, Pool, Provider } from '../../../protocols/api/resources.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import type { Ledger } from '../access/ledger.js';
import { isPoolSubject, poolSubject, subjectsOf, type ClaimLimit } from '../access/terms.js';
import { buildsFor, poolsNamedBy } from '../claim/pools.js';
import { Problem } from '../problems.js';

/** One `maxTotal`, or one namespace's `maxClaims`. */
export interface Ceiling {
  readonly id: string;
  readonly size: number;
  /** As `ResourcePool lab has maxTotal 50`. */
  readonly text: string;
  /** Finds the handles that may count against it. */
  readonly selector: string;
  /** Only the namespace's ledger says under which pool's rules a handle was built cold. */
  readonly needsLedger?: boolean;
  readonly counts: (handle: Handle, ledger: Ledger) => boolean;
  /** Claims that wait in the pool's queue. */
  readonly queued: number;
}

export interface Cap {
  /** Two sets compete if they have one of these in common. */
  readonly ids: readonly string[];
  readonly size: number;
  readonly text: string;
  /** A seat comes from any one of these, and counts against each ceiling of that one. */
  readonly sources: readonly (readonly Ceiling[])[];
}

export interface Tenant {
  readonly namespace: string;
  readonly maxClaimsIn: (pool: Pool) => number | undefined;
}

/** The pools that the seats name, or else those that build for their providers. */
export function poolsServing(names: Names, seat: Claim, providers: readonly Provider[], all: readonly Pool[]): Pool[] {
  const named = poolsNamedBy(names, seat);
  if (named.length > 0) return all.filter(({ metadata }) => named.includes(metadata.name));
  const wanted = providers.map(({ metadata }) => metadata.name);
  return all.filter((pool) => buildsFor(pool, wanted));
}

/** A seat that can be built outside its pools, or in one without a ceiling, is under none of their caps. */
export function poolCapOf(
  names: Names,
  seat: Claim,
  providers: readonly Provider[],
  pools: readonly Pool[],
  tenant?: Tenant,
): Cap[] {
  const isConfined =
    poolsNamedBy(names, seat).length > 0 || [seat, ...providers].some(({ spec }) => spec.disableCreation);
  const sources = pools
    .toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))
    .map((pool) => ceilingsOf(names, pool, tenant));
  return isConfined && sources.length > 0 && sources.every(({ length }) => length > 0) ? [capOf(sources)] : [];
}

export const limitCapOf = (names: Names, limit: ClaimLimit, namespace: string): Cap =>
  capOf([[limitCeiling(names, limit, namespace)]]);

function capOf(sources: readonly (readonly Ceiling[])[]): Cap {
  const lowest = sources.map((ceilings) => ceilings.reduce((low, one) => (one.size < low.size ? one : low)));
  return {
    ids: sources.flat().map(({ id }) => id),
    size: lowest.reduce((sum, { size }) => sum + size, 0),
    text: lowest.map(({ text }) => text).join(', and '),
    sources,
  };
}

function ceilingsOf(names: Names, pool: Pool, tenant: Tenant | undefined): Ceiling[] {
  const { metadata, spec, status } = pool;
  const [subject, maxClaims] = [poolSubject(metadata.name), tenant?.maxClaimsIn(pool)];
  const limits =
    tenant && maxClaims !== undefined ? [limitCeiling(names, { subject, maxClaims }, tenant.namespace)] : [];
  if (spec.maxTotal === undefined) return limits;
  const total: Ceiling = {
    id: subject,
    size: spec.maxTotal,
    text: `${subject} has maxTotal ${spec.maxTotal}`,
    selector: `${names.keys.poolName}=${metadata.name}`,
    counts: (handle) => handle.spec.resourceClaim !== undefined,
    queued: status?.waitingClaims ?? 0,
  };
  return [total, ...limits];
}

function limitCeiling(names: Names, { subject, maxClaims }: ClaimLimit, namespace: string): Ceiling {
  const isBuiltUnder = ({ spec }: Handle, ledger: Ledger): boolean =>
    !spec.resourcePool && (ledger.get(spec.resourceClaim?.name ?? '')?.subjects.includes(subject) ?? false);
  return {
    id: `${subject} in ${namespace}`,
    size: maxClaims,
    text: `${subject} has maxClaims ${maxClaims} for the namespace ${namespace}`,
    selector: `${names.keys.claimNamespace}=${namespace}`,
    needsLedger: isPoolSubject(subject),
    counts: (handle, ledger) =>
      !isTerminating(handle) && (subjectsOf(handle).includes(subject) || isBuiltUnder(handle, ledger)),
    queued: 0,
  };
}

export function whyNeverFits(count: number, caps: readonly Cap[]): Problem | undefined {
  const small = caps.find(({ size }) => size < count);
  return small && new Problem('NeverFits', `${count} seats can never be had at once: ${small.text}`);
}
