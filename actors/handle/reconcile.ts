// A handle's reconcile (H12).
import type { Claim, Handle, HandleStatus } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { absentIfNotServed, isOutrightRefusal } from '../../protocols/kubernetes/errors.js';
import { withFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating, keyOf } from '../../protocols/kubernetes/object.js';
import { Report } from '../../protocols/messages/claim.js';
import { handleShardKey } from '../../protocols/messages/shard-keys.js';
import type { Result } from '../kernel/controller-options.js';
import type { Replica } from '../replica/replica.js';
import { withBrakeMark } from '../rules/brake.js';
import { isOutline, sizeProblem } from '../rules/claim/size.js';
import { isNewMember, isRestoredHandle, withBackupRecord } from '../rules/handle/backup.js';
import { withDeletions } from '../rules/handle/deletion.js';
import { regenerated } from '../rules/handle/entries.js';
import { leftoversOf } from '../rules/handle/leftovers.js';
import { arePair, isHeldBy, withClaimIdentity } from '../rules/handle/pairing.js';
import { hasBackupRecord } from '../rules/handle/references.js';
import { rebound, withMembershipLabels } from '../rules/handle/spec.js';
import { isOnlyProvisioning, statusOf } from '../rules/handle/status.js';
import { attempt, problemOf, resultOf } from '../rules/problems.js';
import { isDropped } from '../rules/provider/dropped.js';
import { pauseOf } from '../rules/provider/paused.js';
import { admitAdditions } from './additions.js';
import { endUnpaired, expire } from './ending.js';
import { standingBindFaults } from './bind-fault.js';
import { pinned } from '../rules/rollout/pins.js';
import type { HandleTurn } from './memory.js';
import { Provisioning } from './provision.js';
import { beginFullReconcile, isAtRest } from './rest.js';
import { seeded } from './seed.js';

const FIRST_STATUS_DELAY_MS = 1000;

export async function reconcile(replica: Replica, turn: HandleTurn): Promise<Result | void> {
  const { names, claims, pools, finalizer } = replica;
  await turn.write(withMembershipLabels(names, withFinalizer(turn.object, finalizer)));
  const handle = turn.object;
  const { resourceClaim, resourcePool, lifespan } = handle.spec;
  const end = pauseOf(replica.context(turn).provider, handle.spec) ? undefined : instantOf(lifespan?.end);
  const isDue = end !== undefined && end <= replica.now;
  if (!isDue) turn.wakeAt(end);

  if (!resourceClaim) {
    const [holder] = replica.claimsByHandle.find(handle.metadata.name);
    const claim = holder && (await claims.read(holder.object.metadata, turn.call));
    if (claim?.status?.resourceHandle?.name === handle.metadata.name) {
      await turn.write(rebound(names, handle, claim));
      return { requeueAfterMs: 0 };
    }
    if (isDue) return expire(replica, turn, undefined);
    if (resourcePool && !pools.entry(keyOf(resourcePool)))
      turn.warn('PoolNotFound', `ResourcePool ${resourcePool.name} not found`);
    return provision(replica, turn, undefined);
  }

  // A cache miss proves nothing, a cached claim may be a predecessor, and its cached request may be an old one.
  // A restored handle stops counting as such once it has its claim, so that must not be the one from before the restore.
  const cached = isRestoredHandle(names, handle) ? undefined : claims.get(keyOf(resourceClaim));
  const isCertain = !isDue && cached && !isOutline(cached) && isHeldBy(names, handle, cached);
  const claim = isCertain ? cached : await claims.read(resourceClaim, turn.call).catch(absentIfNotServed);
  if (!isHeldBy(names, handle, claim)) return endUnpaired(replica, turn, claim, isDue);
  turn.memory.missingSince = undefined;
  if (isDue) return expire(replica, turn, claim);
  // The gate: a bound handle does nothing until its claim has committed to it (H16).
  if (!arePair(claim, handle)) return;
  // A claim that is ending is about to delete this handle, unless it is ignored (O19).
  const isEnding = !names.isIgnored(claim) && (isTerminating(claim) || claim.status?.resourceHandle?.detached);
  if (!isEnding) return provision(replica, turn, claim);
}

async function provision(replica: Replica, turn: HandleTurn, claim: Claim | undefined): Promise<Result | void> {
  if (await isAtRest(replica, turn, claim)) return report(replica, turn, claim);
  const { names, settings } = replica;
  const restIfIdle = beginFullReconcile(replica, turn, claim);
  const problems = await standingBindFaults(replica, turn);
  const live = seeded(replica, turn);
  const onRevisions = pinned(replica.context(turn), turn.object);
  const seed = { ...live, context: await replica.revisions.contextFor(live.context, onRevisions, turn.call, problems) };

  const current: Handle = claim
    ? withBrakeMark(names, withClaimIdentity(names, onRevisions, claim), undefined)
    : turn.object;
  const { handle = current, order } = attempt(problems, () => regenerated(seed.context, current, claim)) ?? {};
  const addition = claim && { claim, next: handle, reached: seed.providers.values() };
  const admitted = addition ? await admitAdditions(replica, turn, seed.context, addition, problems) : handle;
  await turn.write(seed.keepSeed(withDeletions(seed.context, admitted))).catch((error) => {
    if (!isOutrightRefusal(error)) throw error;
    problems.push(problemOf(error, 'The entries of the handle'));
  });

  const provisioning = new Provisioning(replica, turn, claim, seed, problems);
  const outcomes = await provisioning.run();
  const previous = turn.object.status ?? turn.memory.unwritten?.status;
  const status = statusOf(seed.context, { ...turn.object, status: previous }, outcomes, problems, order);
  // The record waits until it is complete, so that it costs one write at most.
  const references = outcomes.map(({ reference }) => reference);
  const isDone = outcomes.every(({ state }, index) => state || isDropped(names, turn.object, index));
  const isComplete = isDone && claim && hasBackupRecord(names, turn.object);
  await turn.write(seed.keepSeed(isComplete ? withBackupRecord(names, turn.object, references) : turn.object));
  if (!keepsStatusBack(replica, turn, status)) await turn.writeStatus(status);

  if (outcomes.some(({ reference }) => reference && !replica.objects.isWatched(reference)))
    turn.wakeIn(settings.refreshIntervalMs);
  report(replica, turn, claim);
  for (const { reason, detail } of problems) turn.warn(reason, detail);
  const kept = leftoversOf({ status });
  if (kept) turn.warn(kept.reason, kept.message);
  // A handle at rest remembers its claim.
  if (!seed.isTimed() && !(claim && sizeProblem(claim)))
    restIfIdle(outcomes, { providers: seed.providers, requester: provisioning.requester });
  return resultOf(problems);
}

/** A controller usually answers a new object at once, so a member's first status waits a moment to include that (H26). */
function keepsStatusBack({ names, kernel }: Replica, turn: HandleTurn, status: HandleStatus): boolean {
  const time = kernel.runtime.clock.monotonic();
  const { until = time + FIRST_STATUS_DELAY_MS } = turn.memory.unwritten ?? {};
  const waits = time < until && isNewMember(names, turn.object) && isOnlyProvisioning(status);
  turn.memory.unwritten = waits ? { status, until } : undefined;
  if (waits) turn.wakeIn(until - time);
  return waits;
}

function report(replica: Replica, turn: HandleTurn, claim: Claim | undefined): void {
  if (!claim || !turn.isOwned) return;
  const { object: handle, memory } = turn;
  const states = memory.entries.slice(0, handle.spec.resources?.length ?? 0).map(({ state }) => state ?? null);
  replica.kernel.group.tell(Report, handleShardKey(handle), { handle, states });
}
