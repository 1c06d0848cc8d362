import { amountOf, type Amounts } from '../../../protocols/quota/amounts.js';

interface Holder {
  readonly uid: string;
  readonly amounts: Amounts;
}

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
