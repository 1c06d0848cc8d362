// The caps that a set's seats come under: its pools' `maxTotal`, and its namespace's `maxClaims` (B6).
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Handle, Pool, Provider } from '../../../protocols/api/resources.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import { poolSubject, subjectsOf, type ClaimLimit } from '../access/terms.js';
import { buildsFor, poolsNamedBy } from '../claim/pools.js';
import { isCapped } from '../pool/limits.js';
import { Problem } from '../problems.js';

export interface Cap {
  /** Two sets compete if they have one of these in common. */
  readonly ids: readonly string[];
  readonly size: number;
  /** As `ResourcePool lab has maxTotal 50`. */
  readonly text: string;
  /** Finds the handles that may count against it. */
  readonly selector: string;
  readonly counts: (handle: Handle) => boolean;
  /** Claims that wait in the pools' queues. */
  readonly queued: number;
}

/** The pools that the seats name, or else those that build for their providers. */
export function poolsServing(names: Names, seat: Claim, providers: readonly Provider[], all: readonly Pool[]): Pool[] {
  const named = poolsNamedBy(names, seat);
  if (named.length > 0) return all.filter(({ metadata }) => named.includes(metadata.name));
  const wanted = providers.map(({ metadata }) => metadata.name);
  return all.filter((pool) => buildsFor(pool, wanted));
}

/** A seat that can be built outside its pools is under none of their caps. */
export function poolCapOf(names: Names, seat: Claim, providers: readonly Provider[], pools: readonly Pool[]): Cap[] {
  const isConfined =
    poolsNamedBy(names, seat).length > 0 || [seat, ...providers].some(({ spec }) => spec.disableCreation);
  if (!isConfined || pools.length === 0 || !pools.every(isCapped)) return [];
  const all = pools.map(({ metadata }) => metadata.name).sort();
  const sum = (read: (pool: Pool) => number | undefined): number =>
    pools.reduce((total, pool) => total + (read(pool) ?? 0), 0);
  const size = sum(({ spec }) => spec.maxTotal);
  const subject = all.length > 1 ? `ResourcePools ${all.join(', ')} together have` : `ResourcePool ${all[0]} has`;
  return [
    {
      ids: all.map(poolSubject),
      size,
      text: `${subject} maxTotal ${size}`,
      selector: `${names.keys.poolName} in (${all.join()})`,
      counts: (handle) => handle.spec.resourceClaim !== undefined,
      queued: sum(({ status }) => status?.waitingClaims),
    },
  ];
}

export function limitCapOf(names: Names, { subject, maxClaims }: ClaimLimit, namespace: string): Cap {
  return {
    ids: [`${subject} in ${namespace}`],
    size: maxClaims,
    text: `${subject} has maxClaims ${maxClaims} for the namespace ${namespace}`,
    selector: `${names.keys.claimNamespace}=${namespace}`,
    counts: (handle) => !isTerminating(handle) && subjectsOf(handle).includes(subject),
    queued: 0,
  };
}

export function whyNeverFits(count: number, caps: readonly Cap[]): Problem | undefined {
  const small = caps.find(({ size }) => size < count);
  return small && new Problem('NeverFits', `${count} seats can never be had at once: ${small.text}`);
}
