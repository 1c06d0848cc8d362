// A grant must be in force, so the API server is asked by a dry run whether it takes a namespace's quota before the
// ledger changes. These rules say what to ask it, and which claims its answers refuse (Q60).
import { conditionOf, type Verdict } from '../../../protocols/kubernetes/conditions.js';
import { covers, fractionProblem, readAmounts, sumAmounts, type Amounts } from '../../../protocols/quota/amounts.js';
import type { QuotaClaim, ResourceQuota } from '../../../protocols/quota/resources.js';
import { claimProblem } from './claim.js';
import { verdict } from './conditions.js';
import type { Entry } from './ledger.js';

/** Each refusal costs dry runs in every reconcile, so one namespace cannot have any number of them. */
export const MAX_REFUSALS = 20;
const REASON = 'QuotaRefused';
const PREFIX = 'the ResourceQuota cannot take this claim: ';
const REWORD_AFTER_MS = 60_000;

/** The server's objection to a quota for those amounts, if it has one. */
export type DryRun = (claimed: Amounts) => Promise<string | undefined>;

/** By uid, the amounts of those stored entries that the quota holds, oldest first as far as it reaches. */
export function inForce(stored: readonly Entry[], quota: ResourceQuota | undefined): Map<string, Amounts> {
  const hard = readAmounts(quota?.spec?.hard);
  const held = new Map<string, Amounts>();
  let sum: Amounts = new Map();
  for (const entry of quota ? stored : []) {
    const next = sumAmounts([sum, entry.amounts]);
    if (!covers(hard, next) || fractionProblem(entry.stored.claims)) continue;
    sum = next;
    held.set(entry.stored.uid, entry.amounts);
  }
  return held;
}

/**
 * The objection to each of the `wanted` entries that the quota cannot take on top of `held`, by uid. All are tried
 * together, and a refused batch by halves, so an entry is blamed only for what it adds to those before it.
 */
export async function findRefused(
  held: ReadonlyMap<string, Amounts>,
  wanted: readonly Entry[],
  dryRun: DryRun,
): Promise<Map<string, string>> {
  const refused = new Map<string, string>();
  let accepted = held;
  const attempt = async (batch: readonly Entry[]): Promise<void> => {
    if (batch.length === 0 || refused.size >= MAX_REFUSALS) return;
    const next = new Map([...accepted, ...batch.map(({ stored, amounts }) => [stored.uid, amounts] as const)]);
    // Two halves of a pod would be taken together, and then neither could leave.
    const fraction = batch.map(({ stored }) => fractionProblem(stored.claims)).find(Boolean);
    const objection = fraction ?? (await dryRun(sumAmounts(next.values())));
    if (objection === undefined) accepted = next;
    else if (batch.length === 1) refused.set(batch[0]!.stored.uid, objection);
    else for (const half of [batch.slice(0, batch.length >> 1), batch.slice(batch.length >> 1)]) await attempt(half);
  };
  await attempt(wanted);
  return refused;
}

/** The server may word one objection differently each time, and each new wording would wake the pool to ask again. */
export function refusalOf({ metadata, status }: QuotaClaim, objection: string, now: number): Verdict {
  const said = conditionOf(status?.conditions, 'Exhausted');
  const isSaid = said?.reason === REASON && said.observedGeneration === metadata.generation;
  const isRecent = isSaid && now - Date.parse(said.lastTransitionTime) < REWORD_AFTER_MS;
  return verdict('Exhausted', true, REASON, isRecent ? said.message : PREFIX + objection);
}

export const isRefusal = ({ reason }: Verdict): boolean => reason === REASON;

/** For a claim with no entry. One with bad input is never decided again, and must not go on saying that it fits. */
export function retraction(claim: QuotaClaim): Verdict | undefined {
  const problem = conditionOf(claim.status?.conditions, 'Exhausted')?.status === 'False' && claimProblem(claim);
  return problem ? verdict('Exhausted', true, REASON, PREFIX + problem) : undefined;
}
