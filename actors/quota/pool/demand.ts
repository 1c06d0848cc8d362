// Sorts a pool's claims into those that the allocation pass decides and those whose entries it must leave alone.
import { readAmounts, type Amounts } from '../../../protocols/quota/amounts.js';
import type { QuotaClaim, QuotaPool } from '../../../protocols/quota/resources.js';
import { claimProblem, isInUse, isObserved } from '../claim/facts.js';
import type { Candidate, Demand } from './allocate.js';
import type { Ledger } from './ledger.js';

export interface Situation {
  readonly pool: QuotaPool;
  readonly hard: Amounts;
  readonly ledger: Ledger;
  readonly namespaces: ReadonlySet<string>;
  /** The claims that are assigned to the pool, by uid. */
  readonly claims: ReadonlyMap<string, QuotaClaim>;
  /** Uids whose entries cannot be changed now, because the claim could not be read or its quota not lowered. */
  readonly stuck: ReadonlySet<string>;
}

/**
 * An entry outlasts its claim's word that it holds it: in a deselected namespace it stays until the claim's actor has
 * disassociated the claim, and a resize waits until that actor has seen the spec, which may also move the claim.
 */
export function demandOf({ pool, hard, ledger, namespaces, claims, stuck }: Situation): Demand {
  const candidates: Candidate[] = [];
  for (const [uid, claim] of claims) {
    if (stuck.has(uid) || !namespaces.has(claim.metadata.namespace) || claimProblem(claim)) continue;
    if (ledger.has(uid) && !isObserved(claim)) continue;
    // While capacity is stuck, a resize may fall short only for the moment, and must not cost the allocation.
    const keepsEntry = isInUse(claim) || stuck.size > 0;
    candidates.push({ ...placeOf(claim), amounts: readAmounts(claim.spec.claim), keepsEntry });
  }
  const held = new Set([...stuck, ...claims.keys()]);
  return { hard, isOrdered: pool.spec.config?.orderedQueue === true, ledger, candidates, held };
}

/** What gives a claim its place in the queue. */
export function placeOf({ metadata }: QuotaClaim): Omit<Candidate, 'amounts' | 'keepsEntry'> {
  const { uid, name, namespace, creationTimestamp } = metadata;
  return { uid, name, namespace, createdAt: Date.parse(creationTimestamp) };
}
