// Tells an unbound claim of the pools that it names and that do not exist (C26).
import { conditionsWithMissingPools, missingPoolsOf } from '../../protocols/api/missing-pools.js';
import type { Claim } from '../../protocols/api/resources.js';
import type { Replica } from '../replica/replica.js';
import { withStatus } from '../rules/claim/conditions.js';
import { missingPools, poolsNamedBy } from '../rules/claim/pools.js';
import type { ClaimTurn } from './memory.js';
import { MATCHING } from './search.js';
import { poolNamed } from './turn-terms.js';

/** A bound claim keeps what this last said, as the record of why it was built cold. */
export function withMissingPools(replica: Replica, turn: ClaimTurn, claim: Claim): Claim {
  const named = poolsNamedBy(replica.names, claim);
  const message = missingPools(
    named,
    named.flatMap((name) => poolNamed(replica, name) ?? []),
  );
  if (message !== undefined) turn.dependOn(MATCHING);
  if (message === missingPoolsOf(claim)) return claim;
  return withStatus(claim, { conditions: conditionsWithMissingPools(claim.status?.conditions, message, replica.now) });
}
