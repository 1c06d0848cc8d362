// What a pool's actor has to tell its claims' actors. They share a replica, so a ruling never crosses the bus, and
// one that is lost in a crash or a handover is simply worked out again.
import { conditionOf, type Verdict } from '../../../protocols/kubernetes/conditions.js';
import { keyOf } from '../../../protocols/kubernetes/object.js';
import { amountOf, covers, readAmounts, type Amounts } from '../../../protocols/quota/amounts.js';
import { formatQuantity } from '../../../protocols/quota/quantity.js';
import type { QuotaClaim, ResourceQuota } from '../../../protocols/quota/resources.js';
import { inQueueOrder, placeOf, type Allocation, type Candidate } from './allocate.js';
import { claimProblem } from './claim.js';
import { unsaid, verdict } from './conditions.js';
import { byNamespace, sumsByNamespace } from './ledger.js';
import { isRefusal, retraction } from './refusals.js';

export interface Ruling {
  readonly key: string;
  /** The one version of the claim that this may be written to. */
  readonly version: string;
  /** The conditions that it does not have yet. */
  readonly verdicts: readonly Verdict[];
}

/** By the claim's uid. */
export type Rulings = ReadonlyMap<string, Ruling>;

export interface Outcome {
  readonly hard: Amounts;
  readonly allocation: Allocation;
  readonly claims: ReadonlyMap<string, QuotaClaim>;
  /** The pool's quota in each selected namespace that has one. */
  readonly quotas: ReadonlyMap<string, ResourceQuota>;
  /** Namespaces whose quota is about to be written again. Their claims hear that they fit once it has been. */
  readonly unsettled: ReadonlySet<string>;
  /** The `Exhausted` condition of the claims that their quota cannot take. */
  readonly refused: ReadonlyMap<string, Verdict>;
}

const WAITING = verdict('Bound', false, 'Failed', 'claim causes exhaustions');
const REFUSED = verdict('Bound', false, 'Failed', 'claim is refused by the ResourceQuota');
const NOT_OVERSIZED = verdict('Oversized', false, 'WithinBudget', '');
const IN_USE = verdict('Bound', true, 'InUse', 'claim is used');
const UNUSED = verdict('Bound', false, 'Unused', 'claim is unused');

/** A ruling for each claim whose `Exhausted`, `Bound` or `Oversized` is not what it should be (Q23 to Q26, Q31). */
export function rulingsOf(outcome: Outcome): Rulings {
  const { hard, allocation, claims, quotas, unsettled, refused } = outcome;
  const written = new Set<string>();
  for (const [namespace, sum] of sumsByNamespace(allocation.ledger)) {
    if (quotas.has(namespace) && covers(readAmounts(quotas.get(namespace)!.spec?.hard), sum)) written.add(namespace);
  }
  const usage = usageOf(outcome);
  const rulings = new Map<string, Ruling>();
  for (const [uid, claim] of claims) {
    const { metadata, status } = claim;
    const isAllocated = allocation.ledger.has(uid);
    if (isAllocated && unsettled.has(metadata.namespace)) continue;
    const exhausted = refused.get(uid) ?? allocation.verdicts.get(uid) ?? (isAllocated ? undefined : retraction(claim));
    const bound = isAllocated ? usage.get(uid) : exhausted && (isRefusal(exhausted) ? REFUSED : WAITING);
    const oversized = exhausted && oversizeOf(claim, exhausted, hard);
    const wanted = [exhausted, bound, oversized].flatMap((it) =>
      it ? { ...it, observedGeneration: metadata.generation } : [],
    );
    const verdicts = unsaid(status?.conditions, wanted);
    // Granted means in force: nobody hears it before the quota holds the amounts.
    if (grants({ verdicts }) && !written.has(metadata.namespace)) continue;
    if (verdicts.length > 0) rulings.set(uid, { key: keyOf(metadata), version: metadata.resourceVersion, verdicts });
  }
  return rulings;
}

/** Whether waiting is of no use. It is a condition of its own, since scripts match Capsule's messages whole (Q23). */
function oversizeOf(claim: QuotaClaim, exhausted: Verdict, hard: Amounts): Verdict | undefined {
  const asked = exhausted.status === 'True' && !claimProblem(claim) ? [...readAmounts(claim.spec.claim)] : [];
  const parts = asked
    .filter(([resource, { nanos }]) => nanos > amountOf(hard, resource).nanos)
    .map(
      ([resource, amount]) =>
        `requested: ${resource}=${formatQuantity(amount)}, budget: ${resource}=${formatQuantity(amountOf(hard, resource))}`,
    );
  if (parts.length === 0) return conditionOf(claim.status?.conditions, 'Oversized') && NOT_OVERSIZED;
  return verdict(
    'Oversized',
    true,
    'NeverFits',
    `claim can never fit the pool's whole budget: ${parts.sort().join('; ')}`,
  );
}

/** `Oversized` is stored only while it holds. */
export const isKept = ({ type, status }: Verdict): boolean => type !== 'Oversized' || status === 'True';

export function grants({ verdicts }: Pick<Ruling, 'verdicts'>): boolean {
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

type Holder = Pick<Candidate, 'uid' | 'amounts'>;

/** The uids of the claims that cover a namespace's usage (Q31). `claims` is in queue order, which breaks ties. */
export function claimsInUse(used: Amounts, claims: readonly Holder[]): Set<string> {
  const uncovered = new Map([...used].map(([resource, { nanos }]) => [resource, nanos]));
  const share = (amounts: Amounts, resource: string): bigint => {
    const [left, { nanos }] = [uncovered.get(resource) ?? 0n, amountOf(amounts, resource)];
    return left < nanos ? left : nanos;
  };
  const scoreOf = (amounts: Amounts): bigint => [...amounts.keys()].reduce((sum, r) => sum + share(amounts, r), 0n);

  const picked = new Set<string>();
  const unpicked = new Set(claims.map((claim) => ({ ...claim, score: scoreOf(claim.amounts) })));
  for (;;) {
    let best: (Holder & { score: bigint }) | undefined;
    for (const claim of unpicked) {
      // Scores only fall, so one that could not win last time need not be worked out again.
      if (claim.score <= (best?.score ?? 0n)) continue;
      claim.score = scoreOf(claim.amounts);
      if (claim.score > (best?.score ?? 0n)) best = claim;
    }
    if (!best) return picked;
    unpicked.delete(best);
    picked.add(best.uid);
    for (const [resource, left] of uncovered) uncovered.set(resource, left - share(best.amounts, resource));
  }
}
