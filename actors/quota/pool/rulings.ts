// What a pool's actor has to tell its claims' actors. They share a replica, so a ruling never crosses the bus, and
// one that is lost in a crash or a handover is simply worked out again.
import type { Verdict } from '../../../protocols/kubernetes/conditions.js';
import { keyOf } from '../../../protocols/kubernetes/object.js';
import { readAmounts, type Amounts } from '../../../protocols/quota/amounts.js';
import type { QuotaClaim, ResourceQuota } from '../../../protocols/quota/resources.js';
import { Feed } from '../../kernel/watch.js';
import { unsaid, verdict } from '../conditions.js';
import { inQueueOrder, type Allocation } from './allocate.js';
import { placeOf } from './demand.js';
import { byNamespace } from './ledger.js';
import { claimsInUse } from './usage.js';

export interface Ruling {
  readonly key: string;
  /** The one version of the claim that this may be written to. */
  readonly version: string;
  /** The conditions that it does not have yet. */
  readonly verdicts: readonly Verdict[];
}

/** By the claim's uid. */
export type Rulings = ReadonlyMap<string, Ruling>;

/** Each pool's latest rulings. Only its actor writes them, and it tells of those that are new. */
export class RulingStore extends Feed<Ruling> {
  readonly #byPool = new Map<string, Rulings>();

  of(pool: string): Rulings {
    return this.#byPool.get(pool) ?? new Map();
  }

  replace(pool: string, rulings: Rulings, fresh: readonly Ruling[]): void {
    if (rulings.size > 0) this.#byPool.set(pool, rulings);
    else this.#byPool.delete(pool);
    for (const ruling of fresh) this.publish(ruling);
  }
}

export interface Outcome {
  readonly hard: Amounts;
  readonly allocation: Allocation;
  readonly claims: ReadonlyMap<string, QuotaClaim>;
  /** The pool's quota in each selected namespace that has one. */
  readonly quotas: ReadonlyMap<string, ResourceQuota>;
  /** Namespaces whose quota is about to be written again. Their claims hear that they fit once it has been. */
  readonly unsettled: ReadonlySet<string>;
}

const WAITING = verdict('Bound', false, 'Failed', 'claim causes exhaustions');
const IN_USE = verdict('Bound', true, 'InUse', 'claim is used');
const UNUSED = verdict('Bound', false, 'Unused', 'claim is unused');

/** A ruling for each claim whose `Exhausted` or `Bound` is not what it should be (Q23 to Q26, Q31). */
export function rulingsOf(outcome: Outcome): Rulings {
  const { allocation, claims, unsettled } = outcome;
  const usage = usageOf(outcome);
  const rulings = new Map<string, Ruling>();
  for (const [uid, { metadata, status }] of claims) {
    const isAllocated = allocation.ledger.has(uid);
    if (isAllocated && unsettled.has(metadata.namespace)) continue;
    const exhausted = allocation.verdicts.get(uid);
    const bound = isAllocated ? usage.get(uid) : exhausted && WAITING;
    const wanted = [exhausted, bound].flatMap((it) => (it ? { ...it, observedGeneration: metadata.generation } : []));
    const verdicts = unsaid(status?.conditions, wanted);
    if (verdicts.length > 0) rulings.set(uid, { key: keyOf(metadata), version: metadata.resourceVersion, verdicts });
  }
  return rulings;
}

export function grants({ verdicts }: Ruling): boolean {
  return verdicts.some(({ type, status }) => type === 'Exhausted' && status === 'False');
}

function usageOf({ hard, allocation, claims, quotas }: Outcome): Map<string, Verdict> {
  const usage = new Map<string, Verdict>();
  for (const [namespace, entries] of byNamespace(allocation.ledger)) {
    const quota = quotas.get(namespace);
    if (!quota) continue;
    const holders = entries.flatMap(({ stored, amounts }) => {
      const claim = claims.get(stored.uid);
      return claim ? { ...placeOf(claim), amounts } : [];
    });
    const used = new Map([...readAmounts(quota.status?.used)].filter(([resource]) => hard.has(resource)));
    const picked = claimsInUse(used, holders.sort(inQueueOrder));
    for (const { uid } of holders) usage.set(uid, picked.has(uid) ? IN_USE : UNUSED);
  }
  return usage;
}
