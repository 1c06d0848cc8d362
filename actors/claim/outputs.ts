// Hands a claim its outputs: the Secret first, and then the status that says Ready (C70 to C74).
import type { Claim, Provider } from '../../protocols/api/resources.js';
import { SECRET, type Secret } from '../../protocols/api/secret.js';
import { conditionOf } from '../../protocols/kubernetes/conditions.js';
import { conflict, isAlreadyExists } from '../../protocols/kubernetes/errors.js';
import { isTerminating, keyOf } from '../../protocols/kubernetes/object.js';
import type { Snapshot } from '../../protocols/messages/claim.js';
import { guarded, patchBetween } from '../kernel/patch.js';
import type { Replica } from '../replica/replica.js';
import { readinessOf, withhold, withStatus, type Published } from '../rules/claim/conditions.js';
import { outputSecret, updatedSecret, whoseSecret } from '../rules/claim/output-secret.js';
import { regenerated } from '../rules/handle/entries.js';
import { attempt, Problem, problemOf } from '../rules/problems.js';
import type { Context } from '../rules/provider/context.js';
import { hasOutputs, readsMissingField, renderOutputs, type Outputs } from '../rules/provider/outputs.js';
import type { ClaimTurn } from './memory.js';

/** A claim that is ready stays so, with its last outputs: trouble with new ones is only added to `problems`. */
export async function publishOutputs(
  replica: Replica,
  turn: ClaimTurn,
  context: Context,
  claim: Claim,
  report: Snapshot,
  problems: Problem[],
): Promise<Published> {
  const isReady = readinessOf(claim, report.handle).status === 'True';
  const wasReady = conditionOf(turn.object.status?.conditions, 'Ready')?.status === 'True';
  // A claim that lists its entries could put any provider's Secret where another's outputs would read it.
  const named = claim.spec.provider && claim.status?.provider?.name;
  const provider = named ? context.provider(named) : undefined;
  const published = claim.status?.outputSecretName;
  if (!provider || (!published && !hasOutputs(provider))) return { claim };
  if (!isReady && !published) return { claim };
  try {
    const outputs = hasOutputs(provider) ? render(replica, context, provider, claim, report) : undefined;
    const name = outputs && (await keepSecret(replica, turn, claim, outputs));
    if (published && published !== name) await removeSecret(replica, turn, claim, published);
    await removeStrays(replica, turn, claim, [name, published]);
    const secretNames = Object.keys(outputs?.secretOutputs ?? {});
    return {
      claim: withStatus(claim, {
        outputs: outputs?.outputs,
        outputSecretName: name,
        secretOutputNames: secretNames.length > 0 ? secretNames : undefined,
      }),
    };
  } catch (error) {
    const problem = withRemedy(problemOf(error, "The Secret for the claim's outputs"));
    const isAwaited = readsMissingField(error);
    const staysReady = isReady && wasReady;
    if (staysReady || !isAwaited) problems.push(problem);
    if (staysReady || !isReady) return { claim };
    return withhold(claim, isAwaited ? { reason: 'WaitingForOutputs', message: problem.message } : problem);
  }
}

function withRemedy(problem: Problem): Problem {
  if (problem.reason !== 'Forbidden') return problem;
  return new Problem(
    'Forbidden',
    `${problem.message}. The chart's rbac.outputSecrets gives the grant`,
    true,
    problem.cause,
  );
}

function render(replica: Replica, context: Context, provider: Provider, claim: Claim, report: Snapshot): Outputs {
  return replica.tenantTime.spend(claim, () => {
    // A link that was added later has its entry last, and the templates were written for the provider's order.
    const isLinked = Boolean(provider.spec.linkedResourceProviders?.length);
    const order = isLinked ? attempt([], () => regenerated(context, report.handle, claim).order) : undefined;
    return renderOutputs(context, provider, { ...report, claim, order });
  });
}

/** Gives the Secret's name. For a new claim it takes one request. */
async function keepSecret(replica: Replica, turn: ClaimTurn, claim: Claim, outputs: Outputs): Promise<string> {
  const { names, outputSecrets, claims, settings } = replica;
  const { store } = outputSecrets;
  const wanted = outputSecret(names, claim, outputs);
  const { name } = wanted.metadata;
  const create = (): Promise<string> => (turn.assertOwned(), store.create(wanted, turn.ownCall).then(() => name));
  if (!outputSecrets.isWatched) turn.wakeIn(settings.claimsIntervalMs);

  let stored: Secret | undefined;
  if (claim.status?.outputSecretName === name) stored = await outputSecrets.peek(keyOf(wanted.metadata));
  else {
    try {
      return await create();
    } catch (error) {
      if (!isAlreadyExists(error)) throw error;
    }
  }
  stored ??= await store.read(wanted.metadata, turn.ownCall);
  if (!stored) return create();

  const whose = whoseSecret(names, claim, stored);
  if (whose === 'foreign') {
    const message = `Secret ${name} exists and is not this claim's. Delete it, or set spec.outputSecretName to another name`;
    throw new Problem('OutputSecretConflict', message, true);
  }
  if (whose === 'leftover') {
    // Ours may be the earlier of the two claims, out of a cache that is behind.
    if ((await claims.read(claim.metadata, turn.call))?.metadata.uid !== claim.metadata.uid)
      throw conflict('The claim has gone');
    // Taken over in place, it could still be deleted by the garbage collector, after the claim has turned ready.
    await store.delete(stored.metadata, { ...turn.call, resourceVersion: stored.metadata.resourceVersion });
    return create();
  }
  const patch = patchBetween(stored, updatedSecret(stored, wanted));
  if (!patch) return name;
  return (await store.patch(stored, guarded(patch, stored.metadata.resourceVersion), turn.ownCall)) ? name : create();
}

async function removeSecret(replica: Replica, turn: ClaimTurn, claim: Claim, name: string): Promise<void> {
  const { names, kernel, outputSecrets } = replica;
  const stored = await kernel.api.get<Secret>({ ...SECRET, name, namespace: claim.metadata.namespace }, turn.call);
  if (stored && !isTerminating(stored) && whoseSecret(names, claim, stored) === 'own')
    await outputSecrets.store.delete(stored.metadata, turn.call);
}

/** A Secret is in no status if its name was changed before the write that would have recorded it. */
async function removeStrays(
  replica: Replica,
  turn: ClaimTurn,
  claim: Claim,
  known: readonly (string | undefined)[],
): Promise<void> {
  const { names, claims, outputSecrets } = replica;
  const strays = outputSecrets
    .labelledFor(turn.key)
    .filter(
      (one) => !known.includes(one.metadata.name) && !isTerminating(one) && whoseSecret(names, claim, one) === 'own',
    );
  if (strays.length === 0) return;
  // To a replica that is behind, the Secret of a newer name looks just the same.
  if ((await claims.read(claim.metadata, turn.call))?.metadata.resourceVersion !== claim.metadata.resourceVersion)
    throw conflict('The claim has changed');
  for (const { metadata } of strays)
    await outputSecrets.store.delete(metadata, { ...turn.call, resourceVersion: metadata.resourceVersion });
}
