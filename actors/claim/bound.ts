// The reconcile of a claim that has a handle: mirroring it, ending early, and passing valid changes on.
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import { absentIfNotServed, conflict } from '../../protocols/kubernetes/errors.js';
import { withFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import { Look, SetEnd, Update } from '../../protocols/messages/handle.js';
import { Refusal } from '../../protocols/messages/message.js';
import { handleShardKey } from '../../protocols/messages/shard-keys.js';
import type { Result } from '../kernel/controller-options.js';
import { accessTopic } from '../replica/access.js';
import type { Replica } from '../replica/replica.js';
import { withBrakeMark } from '../rules/brake.js';
import { assignProviders, initialise, runStages, validate } from '../rules/claim/admission.js';
import { approveAdditions } from '../rules/claim/approval.js';
import { troubleOf, withBoundConditions } from '../rules/claim/conditions.js';
import { grantOf } from '../rules/claim/grant.js';
import { mirrored, withFirstReadiness, withLifespanOf } from '../rules/claim/mirror.js';
import { requireOffered } from '../rules/claim/offered.js';
import { sizeProblem } from '../rules/claim/size.js';
import { retainedParameters } from '../rules/claim/retained.js';
import { namesClaim } from '../rules/handle/pairing.js';
import { following } from '../rules/handle/spec.js';
import { attempt, Problem, problemOf, resultOf } from '../rules/problems.js';
import { claimCondition } from '../rules/provider/conditions.js';
import type { Context } from '../rules/provider/context.js';
import { pauseOf } from '../rules/provider/paused.js';
import { deleteClaim, detach, endWithoutHandle } from './ending.js';
import type { ClaimTurn } from './memory.js';
import { beginReading } from './rest.js';
import { publishOutputs } from './outputs.js';
import { observeLatency, saveMain, saveMirror, saveStatus } from './save.js';
import { withholdSeat } from './seat.js';
import { warnOfExpiry } from './usage.js';

const HANDOVER_RETRY_MS = 250;

export async function reconcileBound(replica: Replica, turn: ClaimTurn, given: Context): Promise<Result | void> {
  const { context: live, restIfIdle } = beginReading(replica, turn, given);
  const { names, finalizer, kernel, tenantTime } = replica;
  const before = turn.object;
  const handle = await handleOf(replica, turn);
  if (!handle) return endWithoutHandle(replica, turn);
  if (isTerminating(handle))
    return deleteClaim(replica, turn, `ResourceHandle ${handle.metadata.name} has been deleted`);
  turn.memory.missingSince = undefined;
  if (!namesClaim(handle, before))
    return {
      failure: new Problem('NotPaired', `ResourceHandle ${handle.metadata.name} does not name this claim`, true),
    };
  const isIgnored = names.isIgnored(handle);
  const report =
    !isIgnored && turn.memory.report?.handle.metadata.uid === handle.metadata.uid ? turn.memory.report : undefined;
  if (!report && !isIgnored) kernel.group.tell(Look, handleShardKey(handle), addressOf(handle));

  // Mirroring comes first and stands alone: a claim that has turned invalid still shows current state.
  const problems: Problem[] = [];
  const context = await replica.revisions.contextFor(live, handle, turn.call, problems);
  const isDeclared = replica.claims.entry(turn.key)?.digest.isDeclared;
  let claim = withBrakeMark(names, withFinalizer(before, finalizer), undefined);
  if (!isIgnored) claim = withLifespanOf(context, claim, handle, problems);
  if (report) claim = mirrored(context, claim, report);
  if (report)
    claim = attempt(problems, () => withFirstReadiness(context, before, claim, report.handle, isDeclared)) ?? claim;

  const everyProvider = () => replica.allProviders(turn);
  const deferral = tenantTime.deferral(claim);
  if (deferral) return deferral;
  const admitted = tenantTime.spend(claim, () =>
    runStages(
      claim,
      (claim) => ({ claim, hold: sizeProblem(claim) }),
      assignProviders(context, everyProvider),
      approveAdditions(context, before, handle),
      requireOffered(context, handle),
      initialise(context, { isDeclared, handle }),
      validate(context, handle),
    ),
  );
  // Without its revision the provider is not found either, which would hide the cause.
  if (admitted.hold instanceof Problem && problems[0]?.reason !== 'RevisionNotFound') problems.unshift(admitted.hold);
  claim = await saveMain(turn, admitted.claim).catch((error: unknown) => {
    problems.push(problemOf(error, 'Writing the claim'));
    return { ...turn.object, status: admitted.claim.status };
  });

  const isValid = !admitted.hold && equal(claim.spec, admitted.claim.spec);
  const hasEnding = claim.spec.autoDelete ?? claim.spec.autoDetach;
  if (isValid && !isIgnored && hasEnding && !pauseOf(live.provider, handle.spec)) {
    const deferral = tenantTime.deferral(claim);
    if (deferral) return deferral;
    const holds = (field: 'autoDelete' | 'autoDetach'): boolean | undefined => {
      if (!report || !claim.spec[field]?.when) return false;
      const current = withBoundConditions(claim, report.handle, problems, context.now);
      return attempt(problems, () => tenantTime.spend(claim, () => claimCondition(context, current, handle, field)));
    };
    if (holds('autoDelete')) {
      await saveStatus(turn, claim);
      return deleteClaim(replica, turn, 'spec.autoDelete.when is true', 'AutoDeleted');
    }
    if (holds('autoDetach')) return detach(replica, turn, claim);
  }
  if (!isIgnored) {
    const updated = await updateHandle(replica, turn, context, { claim, handle, isValid }).catch((error: unknown) => {
      // During a handover the handle's actor may not have started yet.
      if (error instanceof Refusal && error.reason !== 'failed') turn.wakeIn(HANDOVER_RETRY_MS);
      else problems.push(problemOf(error, 'Updating the handle'));
    });
    if (updated) claim = withLifespanOf(context, claim, updated, []);
  }

  const published =
    report &&
    (withholdSeat(replica, turn, claim, report.handle) ??
      (await publishOutputs(replica, turn, context, claim, report, problems)));
  claim = published?.claim ?? claim;
  const retained = retainedParameters(context, claim);
  if (retained) turn.warn(retained.reason, retained.message);
  // Until the handle has reported, its trouble is unknown, and the conditions would flicker.
  const isSettled = report || isIgnored || problems.length > 0;
  await saveMirror(
    replica,
    turn,
    isSettled
      ? withBoundConditions(claim, report?.handle, problems, context.now, { retained, withheld: published?.withheld })
      : claim,
  );
  announceLifespan(turn, before, handle);
  if (!isIgnored && !pauseOf(live.provider, handle.spec)) warnOfExpiry(replica, turn, context, handle);
  if (claim.status?.lifespan?.firstReady && !before.status?.lifespan?.firstReady)
    observeLatency(replica, turn, 'readySeconds', handle);
  const trouble = troubleOf(report?.handle);
  for (const { reason, message } of trouble ? [...problems, trouble] : problems) turn.warn(reason, message);
  if (report) restIfIdle(handle);
  return resultOf(problems);
}

const addressOf = ({ metadata: { name, uid } }: Handle): { name: string; uid: string } => ({ name, uid });

/** Undefined only if a live read shows that it is gone, or is going with its CRD (C27). */
async function handleOf(replica: Replica, turn: ClaimTurn): Promise<Handle | undefined> {
  const { handles, names, kernel } = replica;
  const { name } = turn.object.status!.resourceHandle!;
  const cached = handles.get(replica.key(name));
  if (cached && !isTerminating(cached) && namesClaim(cached, turn.object)) return cached;
  const live = await handles.read({ name, namespace: names.namespace }, turn.call).catch(absentIfNotServed);
  return live && isTerminating(live) && (await kernel.api.isGoing(names.kinds.handle, turn.call)) ? undefined : live;
}

/** Passes the granted end on to the handle, and the rest if the claim is valid (C28 to C31). Returns the handle if it has changed. */
async function updateHandle(
  replica: Replica,
  turn: ClaimTurn,
  context: Context,
  { claim, handle, isValid }: { claim: Claim; handle: Handle; isValid: boolean },
): Promise<Handle | undefined> {
  const { names, kernel, settings, claims, handles } = replica;
  const { end, isShorter, slidesInMs, cut } = grantOf(context, claim, handle, settings.claimsIntervalMs);
  if (slidesInMs !== undefined) turn.wakeIn(slidesInMs);
  if (cut) turn.warn('LifespanLimited', cut.message, cut.identity);
  if (end === undefined && (!isValid || equal(following(names, handle, claim).spec, handle.spec))) return undefined;

  // The handle's version cannot guard against a stale claim, whose older request would end an environment early.
  if (
    isShorter &&
    (await claims.read(claim.metadata, turn.call))?.metadata.resourceVersion !== claim.metadata.resourceVersion
  ) {
    throw conflict('The claim has changed');
  }
  // The handle refuses new entries for as long as their access rules do.
  turn.dependOn(accessTopic(claim.metadata.namespace!));
  const [shardKey, request] = [handleShardKey(handle), { ...addressOf(handle), claim, end }];
  const reply = await (isValid
    ? kernel.group.ask(Update, shardKey, request)
    : kernel.group.ask(SetEnd, shardKey, { ...request, end: end! }));
  if (reply.outcome === 'failed') throw new Problem(reply.reason, reply.message, reply.canRetry);
  return handles.get(replica.key(handle.metadata.name));
}

/** Poolboy's clients learn of a changed end from these events, so their wording is fixed (O26). */
function announceLifespan(turn: ClaimTurn, before: Claim, { metadata: { name: handle } }: Handle): void {
  const end = turn.object.status?.lifespan?.end;
  if (end === before.status?.lifespan?.end) return;
  const claim = `ResourceClaim ${before.metadata.name} in ${before.metadata.namespace}`;
  const [reason, message] = end
    ? ['Lifespan end changed', `Updated lifespan end to ${end} for ${claim} from ResourceHandle ${handle}`]
    : ['Lifespan end cleared', `Cleared lifespan end for ${claim} after removed from ResourceHandle ${handle}`];
  turn.post({ type: 'Normal', action: 'LifespanChange', reason, message });
}
