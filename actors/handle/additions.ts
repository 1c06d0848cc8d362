// The gate for entries that a bound handle gains: those that its claim appends, and those of a link that has come into
// force. Their providers' access rules and lifespan limits hold as they would have at binding (C50).
import type { Claim, Handle, Provider } from '../../protocols/api/resources.js';
import type { Replica } from '../replica/replica.js';
import { guardsAmong, subjectsOf } from '../rules/access/terms.js';
import { withAddedLimits } from '../rules/handle/own-limits.js';
import { withSpec } from '../rules/handle/spec.js';
import { problemOf, type Problem } from '../rules/problems.js';
import { requireProvider, type Context } from '../rules/provider/context.js';
import { droppedEntries, isDropped, withDroppedEntries } from '../rules/provider/dropped.js';
import { hasOwnEntry } from '../rules/provider/entries.js';
import type { HandleTurn } from './memory.js';

export interface Addition {
  readonly claim: Claim;
  /** The turn's handle as it is to be written. */
  readonly next: Handle;
  /** The providers that generating its entries went through. */
  readonly reached?: Iterable<Provider | undefined>;
}

/** `next` within the limits of its new entries. If they are refused, it comes without them, and `problems` says why. */
export async function admitAdditions(
  { access }: Replica,
  turn: HandleTurn,
  context: Context,
  { claim, next, reached = [] }: Addition,
  problems: Problem[],
): Promise<Handle> {
  const had = turn.object.spec.resources?.length ?? 0;
  const entries = next.spec.resources ?? [];
  const dropped = droppedEntries(context.names, next);
  // An entry that the claim had turned off comes back to its old place.
  const returning = droppedEntries(context.names, turn.object).removed.filter(
    (index) => !isDropped(context.names, next, index),
  );
  const gained = entries.filter((_, index) => index >= had || returning.includes(index));
  if (gained.length === 0) return next;
  try {
    const added = gained.map(({ provider }) => requireProvider(context, provider.name));
    // A provider that only bundles others leaves no entry to tell by.
    const bundles = [...reached].filter(
      (one) => one && !hasOwnEntry(one) && one.metadata.name !== next.spec.provider?.name,
    );
    const { limits, maxLifespan } = await access.termsFor(
      turn,
      claim.metadata.namespace!,
      guardsAmong([...added, ...bundles]),
      claim.spec.provider ? [] : entries.map(({ provider }) => provider.name),
    );
    const limited = withAddedLimits(context, next, claim, { foreign: claim.spec.provider ? [] : added, maxLifespan });
    const counted = subjectsOf(turn.object);
    await access.limits.reserve(
      turn,
      claim,
      limits.filter(({ subject }) => !counted.includes(subject)),
    );
    return limited;
  } catch (error) {
    problems.push(problemOf(error, 'Adding entries'));
    const removed = [...dropped.removed, ...returning].sort((a, b) => a - b);
    return withDroppedEntries(context.names, withSpec(next, { resources: entries.slice(0, had) }), {
      ...dropped,
      removed,
    });
  }
}
