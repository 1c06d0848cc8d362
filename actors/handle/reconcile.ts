// A handle's reconcile (H12).
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { isOutrightRefusal } from '../../protocols/kubernetes/errors.js';
import { withFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating, keyOf } from '../../protocols/kubernetes/object.js';
import { Report } from '../../protocols/messages/claim.js';
import { handleShardKey } from '../../protocols/messages/shard-keys.js';
import type { Result } from '../kernel/controller-options.js';
import type { Replica } from '../replica/replica.js';
import { arePair, pairingOf, recordedClaimUid, withClaimIdentity } from '../rules/handle/pairing.js';
import { hasServedClaim, isAnnotatedFor, recordedReferences } from '../rules/handle/references.js';
import { regenerated, withMembershipLabels } from '../rules/handle/spec.js';
import { statusOf } from '../rules/handle/status.js';
import { attempt, Problem, problemOf, resultOf } from '../rules/problems.js';
import type { HandleTurn } from './memory.js';
import { Provisioning } from './provision.js';
import { beginFullReconcile, isAtRest } from './rest.js';
import { seeded } from './seed.js';

export async function reconcile(replica: Replica, turn: HandleTurn): Promise<Result | void> {
  const { names, claims, pools, finalizer } = replica;
  await turn.write(withMembershipLabels(names, withFinalizer(turn.object, finalizer)));
  const { resourceClaim, resourcePool, lifespan } = turn.object.spec;
  const cached = resourceClaim && claims.get(keyOf(resourceClaim));

  const end = instantOf(lifespan?.end);
  if (end !== undefined && end <= replica.now) return expire(replica, turn, cached);
  turn.wakeAt(end);

  if (!resourceClaim) {
    if (resourcePool && !pools.entry(keyOf(resourcePool)))
      turn.warn('PoolNotFound', `ResourcePool ${resourcePool.name} not found`);
    return provision(replica, turn, undefined);
  }
  const claim = await pairedClaim(replica, turn, cached);
  // A claim that is ending is about to delete this handle, unless it is ignored (O19).
  const isEnding = claim && !names.isIgnored(claim) && (isTerminating(claim) || claim.status?.resourceHandle?.detached);
  if (claim && !isEnding) return provision(replica, turn, claim);
}

/** The gate: a bound handle does nothing until its claim has committed to it (H15, H16). */
async function pairedClaim(replica: Replica, turn: HandleTurn, cached: Claim | undefined): Promise<Claim | undefined> {
  const { names, claims } = replica;
  const handle = turn.object;
  const reference = handle.spec.resourceClaim!;
  const believed = pairingOf(names, handle, cached);
  // A cache miss proves nothing, and neither does a cached claim that may be a predecessor.
  const isCertain = believed === 'paired' || believed === 'awaiting-commit';
  const claim = isCertain ? cached : await claims.read(reference, turn.call);
  const pairing = pairingOf(names, handle, claim);
  if (pairing === 'paired') return claim;
  if (pairing === 'claim-gone') await deleteSelf(replica, turn, `ResourceClaim ${keyOf(reference)} does not exist`);
  if (pairing !== 'loser' && pairing !== 'stray') return undefined;

  const isSuccessor = claim!.metadata.uid !== (recordedClaimUid(names, handle) ?? claim!.metadata.uid);
  const why = `ResourceClaim ${keyOf(reference)} ${isSuccessor ? 'is a new claim under the old name' : 'uses another handle'}`;
  if (pairing === 'loser' && !(await hasProvisioned(replica, turn))) await deleteSelf(replica, turn, why);
  else
    turn.warn(
      'NotPaired',
      `${why}. This handle may hold someone's work, so it stays until its lifespan ends or it is deleted.`,
    );
  return undefined;
}

async function hasProvisioned({ objects, names }: Replica, turn: HandleTurn): Promise<boolean> {
  for (const reference of recordedReferences(turn.object)) {
    const state = reference && (await objects.read(reference, turn.ownCall).catch(unlessRefused));
    if (state && hasServedClaim(names, state) && isAnnotatedFor(names, state, turn.object)) return true;
  }
  return false;
}

function unlessRefused(error: unknown): undefined {
  if (!isOutrightRefusal(error)) throw error;
}

async function expire(replica: Replica, turn: HandleTurn, claim: Claim | undefined): Promise<void> {
  const handle = turn.object;
  const message = `The lifespan of ResourceHandle ${handle.metadata.name} ended at ${handle.spec.lifespan?.end}`;
  await deleteSelf(replica, turn, 'its lifespan ended');
  if (!arePair(claim, handle) || replica.names.isIgnored(claim)) return;
  turn.post({ type: 'Normal', reason: 'Expired', message }, claim);
}

/** The version guards against a handle that was bound or extended a moment ago (PL12). */
async function deleteSelf(replica: Replica, turn: HandleTurn, because: string): Promise<void> {
  const { metadata } = turn.object;
  await replica.handles.delete(metadata, { ...turn.call, resourceVersion: metadata.resourceVersion });
  turn.log.info({}, `Deleting the handle: ${because}`);
}

async function provision(replica: Replica, turn: HandleTurn, claim: Claim | undefined): Promise<Result | void> {
  if (await isAtRest(replica, turn, claim)) return report(replica, turn, claim);
  const { names, settings } = replica;
  const restIfIdle = beginFullReconcile(replica, turn, claim);
  const seed = seeded(replica, turn);
  const problems: Problem[] = [];

  const current: Handle = claim ? withClaimIdentity(names, turn.object, claim) : turn.object;
  const { handle = current, conflict } = attempt(problems, () => regenerated(seed.context, current, claim)) ?? {};
  if (conflict) problems.push(new Problem('ProviderChanged', conflict));
  await turn.write(seed.keepSeed(handle)).catch((error) => {
    if (!isOutrightRefusal(error)) throw error;
    problems.push(problemOf(error, 'The entries of the handle'));
  });

  const provisioning = new Provisioning(replica, turn, claim, seed, problems);
  const outcomes = await provisioning.run();
  const status = statusOf(seed.context, turn.object, outcomes, problems);
  await turn.write(seed.keepSeed(turn.object));
  await turn.writeStatus(status);

  if (outcomes.some(({ reference }) => reference && !replica.objects.isWatched(reference)))
    turn.wakeIn(settings.refreshIntervalMs);
  report(replica, turn, claim);
  for (const { reason, detail } of problems) turn.warn(reason, detail);
  if (!seed.isTimed()) restIfIdle(outcomes, { providers: seed.providers, requester: provisioning.requester });
  return resultOf(problems);
}

function report(replica: Replica, turn: HandleTurn, claim: Claim | undefined): void {
  if (!claim || !turn.isOwned) return;
  const { object: handle, memory } = turn;
  const states = memory.entries.slice(0, handle.spec.resources?.length ?? 0).map(({ state }) => state ?? null);
  replica.kernel.group.tell(Report, handleShardKey(handle), { handle, states });
}
