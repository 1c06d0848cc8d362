// The reconcile of a claim that has no handle yet. It ends in the commit: the one status write that names the handle.
import { missingPoolsOf } from '../../protocols/api/missing-pools.js';
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { withFinalizer } from '../../protocols/kubernetes/metadata.js';
import { Refusal } from '../../protocols/messages/message.js';
import type { MatchReply } from '../../protocols/messages/supervisor.js';
import { backoffMs } from '../../protocols/runtime/backoff.js';
import type { Result } from '../kernel/controller-options.js';
import type { Replica } from '../replica/replica.js';
import { awaitsRestore, heldBecause, RESTORE_GRACE_MS, withBrakeMark } from '../rules/brake.js';
import {
  assignProviders,
  initialise,
  initialiseAsBound,
  runStages,
  validate,
  type Outcome,
} from '../rules/claim/admission.js';
import { approve, recordAhead } from '../rules/claim/approval.js';
import { checkBooking, withoutChoice } from '../rules/claim/booking.js';
import { cappedPoolOf, waitOf, withoutPoolDeadline } from '../rules/claim/capped.js';
import { withBoundConditions, withStatus, withUnboundConditions } from '../rules/claim/conditions.js';
import { firstWriteOf } from '../rules/claim/first-write.js';
import { committed, mirrored, resumedAt, withLifespanOf } from '../rules/claim/mirror.js';
import { requireOffered } from '../rules/claim/offered.js';
import { entriesWantedBy, matchRequestOf, withWantedEntries } from '../rules/claim/request.js';
import { requestedEnd } from '../rules/handle/lifespan.js';
import { isDoubtfulFor } from '../rules/handle/pairing.js';
import { attempt, Problem, problemOf, type Wait } from '../rules/problems.js';
import type { Context } from '../rules/provider/context.js';
import { governingProviders } from '../rules/provider/entries.js';
import { pauseOf } from '../rules/provider/paused.js';
import { queueStatusOf } from '../rules/queue/positions.js';
import { earlierTimeout, timedOut, waitDeadlineOf, waitTimeoutProblem } from '../rules/queue/timeout.js';
import { withDeferredStart } from '../rules/set/gate.js';
import { Clearance, holdOf, requireAccess, reserveToResume, type Hold } from './clearance.js';
import { deleteClaim } from './ending.js';
import type { ClaimTurn } from './memory.js';
import { withMissingPools } from './missing-pools.js';
import { publishOutputs } from './outputs.js';
import { observeLatency, saveMain, saveStatus } from './save.js';
import { earlierHandle, match, MATCHING, obtainHandle, withdraw, type Found, type Queued } from './search.js';
import { gateOfClaim, withholdSeat } from './seat.js';

/** A handover takes less than this, and is not worth a status write. */
const SILENCE_BEFORE_WARNING_MS = 10_000;

export async function reconcileUnbound(replica: Replica, turn: ClaimTurn, context: Context): Promise<Result | void> {
  const { tenantTime } = replica;
  const earlier = await earlierHandle(replica, turn);
  const wait = await (earlier ? awaitBetterHandle(replica, turn, earlier) : awaitHandle(replica, turn));
  if (wait) return wait;
  const end = earlier ? undefined : requestedEnd(turn.object);
  if (end !== undefined && end <= replica.now)
    return deleteClaim(replica, turn, 'its lifespan ended before it was bound');
  turn.wakeAt(end);
  const claimant = turn.object.status?.claimant ?? (await replica.claimants.of(turn.object));
  const attributed = claimant ? withStatus(turn.object, { claimant }) : turn.object;
  const warned = earlier ? attributed : withMissingPools(replica, turn, attributed);
  const fresh = withBrakeMark(replica.names, withFinalizer(warned, replica.finalizer), undefined);
  const lateness = earlier ? undefined : (waitTimeoutProblem(fresh) ?? earlierTimeout(fresh, replica.now));
  if (lateness) return hold(replica, turn, fresh, lateness);
  const gate = await gateOfClaim(replica, turn);
  const start = instantOf(fresh.spec.lifespan?.start);
  if (!earlier && gate.start === undefined && start !== undefined && start > context.now) {
    turn.wakeAt(start);
    return holdUntilStart(replica, turn, context, withoutChoice(fresh), start);
  }

  const assigned = runStages(
    fresh,
    assignProviders(context, () => replica.allProviders(turn)),
  );
  if (assigned.hold) return hold(replica, turn, assigned.claim, assigned.hold);
  const deferred = (claim: Claim): Claim =>
    withDeferredStart(claim, gate.start, () => governingProviders(context, claim), context.now);
  if (earlier) return resume(replica, turn, context, deferred(assigned.claim), earlier);
  const deferral = tenantTime.deferral(fresh);
  if (deferral) return deferral;
  const refusal = await requireAccess(replica, turn, context, assigned.claim).catch(holdOf);
  if (refusal) return hold(replica, turn, assigned.claim, refusal);
  const isDeclared = replica.claims.entry(turn.key)?.digest.isDeclared;
  const admitted = tenantTime.spend(fresh, () =>
    runStages(
      assigned.claim,
      requireOffered(context),
      approve(context, turn.object, isDeclared),
      initialise(context, { isDeclared }),
      validate(context, undefined),
    ),
  );
  if (admitted.hold) return hold(replica, turn, admitted.claim, admitted.hold);

  const problems: Problem[] = [];
  const request = attempt(problems, () => matchRequestOf(context, admitted.claim));
  if (!request) return hold(replica, turn, admitted.claim, problems[0]!);
  const valid = withWantedEntries(admitted.claim, request.entries);
  if (gate.wait) return hold(replica, turn, valid, gate.wait);
  const clearance = await Clearance.of(replica, turn, context, { ...request, admittedAt: gate.place?.since }).catch(
    holdOf,
  );
  if (!(clearance instanceof Clearance)) return hold(replica, turn, admitted.claim, clearance);
  return bind(replica, turn, context, deferred(valid), clearance);
}

/** Whatever would refuse the claim at its start is shown now (C2). */
async function holdUntilStart(
  replica: Replica,
  turn: ClaimTurn,
  context: Context,
  fresh: Claim,
  start: number,
): Promise<Result> {
  const { tenantTime } = replica;
  const isDeclared = replica.claims.entry(turn.key)?.digest.isDeclared;
  const assign = assignProviders(context, () => replica.allProviders(turn));
  const { claim } = tenantTime.spend(fresh, () =>
    runStages(fresh, recordAhead(context, turn.object, assign, isDeclared)),
  );
  const assigned = runStages(claim, assign);
  const refusal = assigned.hold ?? (await requireAccess(replica, turn, context, assigned.claim).catch(holdOf));
  if (refusal) return hold(replica, turn, claim, refusal);
  const deferral = tenantTime.deferral(fresh);
  if (deferral) return deferral;
  const checked = tenantTime.spend(fresh, () => checkBooking(context, claim, assigned.claim, start));
  return hold(replica, turn, checked.claim, checked.hold);
}

/** A claim that was restored without its status waits for its handle, rather than take an empty one (C21). */
async function awaitHandle(replica: Replica, turn: ClaimTurn): Promise<Result | undefined> {
  const { names, brake } = replica;
  if (!awaitsRestore(names, turn.object) || turn.memory.isDoneWaiting) return undefined;
  const verdict = await brake.judge(turn, { of: names.kinds.handle, graceMs: RESTORE_GRACE_MS });
  if (verdict === 'go') {
    // The handle may have come meanwhile, unseen by the watch.
    [turn.memory.isDoneWaiting, turn.memory.hasListedHandles] = [true, false];
    return { requeueAfterMs: 0 };
  }
  const cause = `The claim came from a backup, going by its annotation ${names.keys.claimInitTimestamp}, and its handle is missing`;
  const why: Wait =
    verdict === 'held'
      ? heldBecause(cause)
      : { reason: 'WaitingForRestore', message: `${cause}. It gets a new one in a moment` };
  await hold(replica, turn, withFinalizer(turn.object, replica.finalizer), why);
  return verdict === 'held' ? {} : verdict;
}

async function awaitBetterHandle(replica: Replica, turn: ClaimTurn, handle: Handle): Promise<Result | undefined> {
  const until = Date.parse(turn.object.metadata.creationTimestamp) + RESTORE_GRACE_MS;
  if (until <= replica.now || !isDoubtfulFor(replica.names, turn.object, handle)) return undefined;
  turn.wakeAt(until);
  const message = `The claim came from a backup, and ResourceHandle ${handle.metadata.name} has no objects. It takes that one in a moment, unless another is restored for it`;
  return hold(replica, turn, withFinalizer(turn.object, replica.finalizer), { reason: 'WaitingForRestore', message });
}

async function bind(
  replica: Replica,
  turn: ClaimTurn,
  context: Context,
  valid: Claim,
  clearance: Clearance,
): Promise<Result | void> {
  const wanted = clearance.request;
  const pool = replica.pools.get(replica.key(wanted.pool ?? ''));
  const cappedPool = cappedPoolOf(valid, wanted.pool, pool, context.now);
  turn.wakeAt(instantOf(cappedPool?.awaitedUntil));
  const admitted = withStatus(valid, { cappedPool, queue: undefined });
  const pause = pauseOf(context.provider, { provider: admitted.spec.provider, resources: wanted.entries });
  const waits = wanted.waits || pause !== undefined || cappedPool !== undefined;
  // A change to any of its pools may give a claim that waits for room another way to go.
  if (turn.object.spec.pools) turn.dependOn(MATCHING);
  const refusal = await clearance.requireTurn({ waits }).catch((error: unknown) => clearance.holdOf(error));
  if (refusal) return hold(replica, turn, admitted, refusal);
  const request = clearance.narrow(wanted);
  // A bound handle provisions nothing before the commit, so only the commit has to wait for the finalizer (O21).
  const firstWrite = firstWriteOf(turn.object, admitted);
  const ask = (): Promise<MatchReply> => match(replica, turn, request);
  // With its shard label a claim would be hidden from the supervisor, so one that may have to wait asks first.
  const asked = request.waits ? ask() : undefined;
  const save = (reply?: MatchReply): Promise<Claim> => saveMain(turn, admitted, { unlabelled: asked && !reply?.offer });
  const saving = asked ? asked.then(save, () => save()) : save();
  clearance.awaits(saving);
  const seek = async (): Promise<Found | Queued> => {
    const first = await (asked ?? clearance.beforeMatching(ask));
    const claim = firstWrite === 'before-bind' ? await saving : admitted;
    return obtainHandle(replica, turn, context, { claim, request, first, clearance });
  };
  const [saved, sought] = await Promise.allSettled([saving, seek()]);
  const claim = saved.status === 'fulfilled' ? saved.value : admitted;
  let found: Found | Queued;
  try {
    if (saved.status === 'rejected') throw saved.reason;
    if (sought.status === 'rejected') throw sought.reason;
    found = sought.value;
  } catch (error) {
    if (error instanceof Refusal && error.reason !== 'failed') return askAgainSoon(replica, turn, claim, error);
    return hold(replica, turn, claim, clearance.holdOf(error, 'Finding the claim a handle'));
  }
  turn.memory.search!.unansweredSince = undefined;
  if ('handle' in found) await commit(replica, turn, context, claim, found);
  else {
    const wait = waitOf(context, { cappedPool, pool, pause }, request, found.miss);
    if (timedOut(claim, wait, replica.now)) return hold(replica, turn, claim, wait);
    const isQueued = wait.reason !== 'PoolMismatch' && found.miss.reason !== 'TooLarge';
    const queue = isQueued
      ? queueStatusOf(turn.object.status?.queue, request.terms!, found.place, replica.now)
      : undefined;
    await saveStatus(turn, withUnboundConditions(withStatus(claim, { queue }), wait, context.now));
    if (isQueued) turn.wakeAt(waitDeadlineOf(claim));
    // A supervisor of an earlier release gives no place, and forgets a claim that does not keep asking.
    if (found.place) restInQueue(replica, turn);
  }
}

/** It is not sent back for approval, and draws no defaults again (C21). */
async function resume(
  replica: Replica,
  turn: ClaimTurn,
  context: Context,
  assigned: Claim,
  handle: Handle,
): Promise<Result | void> {
  const { name } = handle.metadata;
  if (replica.names.isIgnored(handle)) {
    return hold(replica, turn, assigned, {
      reason: 'HandleIgnored',
      message: `ResourceHandle ${name} is labelled ignore`,
    });
  }
  const catchUp = initialiseAsBound(context, handle, replica.claims.entry(turn.key)?.digest.isDeclared);
  const agreed = runStages(withValuesOf(turn.object, assigned, handle), catchUp, (claim): Outcome => {
    const wanted = entriesWantedBy(context, claim);
    // The entries of a handle that has followed this provider's edits are in an order of their own.
    if (claim.spec.provider && claim.spec.provider.name === handle.spec.provider?.name) return { claim };
    const differs = handle.spec.resources?.some(
      ({ provider }, index) => index < wanted.length && wanted[index]!.provider.name !== provider.name,
    );
    if (differs)
      throw new Problem(
        'HandleMismatch',
        `ResourceHandle ${name} names this claim, but has other providers than it wants`,
      );
    return { claim: withWantedEntries(claim, wanted) };
  });
  if (agreed.hold) return hold(replica, turn, assigned, agreed.hold);
  const claim = await saveMain(turn, agreed.claim).catch((error: unknown) => problemOf(error, 'Writing the claim'));
  if (claim instanceof Problem) return hold(replica, turn, agreed.claim, claim);
  const refusal = await reserveToResume(replica, turn, context, claim, handle).catch(holdOf);
  if (refusal) return hold(replica, turn, claim, refusal);
  await commit(replica, turn, context, claim, { handle });
}

/** Random defaults may have been drawn again since the handle was bound. Those that it holds are the ones that count. */
function withValuesOf(stored: Claim, claim: Claim, { spec }: Handle): Claim {
  const isAccepted = stored.status?.provider?.parameterValues !== undefined;
  if (isAccepted || !spec.provider || spec.provider.name !== claim.spec.provider?.name) return claim;
  return withStatus(claim, {
    provider: { name: spec.provider.name, parameterValues: spec.provider.parameterValues ?? {} },
  });
}

async function commit(
  replica: Replica,
  turn: ClaimTurn,
  context: Context,
  admitted: Claim,
  found: Found,
): Promise<void> {
  const { handle, states, miss } = found;
  const report = states && { handle, states };
  const problems: Problem[] = [];
  let claim = committed(
    context,
    withStatus(withValuesOf(turn.object, admitted, handle), { queue: undefined }),
    handle,
    found.at ?? resumedAt(context, admitted, handle),
  );
  if (report) claim = mirrored(context, claim, report);
  claim = withLifespanOf(context, claim, handle, problems);
  // The Secret goes before the commit, so that a warm claim still turns ready in that one write.
  const pinned = report && (await replica.revisions.contextFor(context, handle, turn.call, problems));
  const published =
    pinned &&
    (withholdSeat(replica, turn, claim, handle) ??
      (await publishOutputs(replica, turn, pinned, claim, report, problems)));
  claim = withBoundConditions(published?.claim ?? claim, report?.handle, problems, context.now, published);
  await saveStatus(turn, claim, { replacing: true });

  if (miss) withdraw(replica, turn.memory, claim.metadata.uid);
  turn.memory.search = undefined;
  turn.memory.report = report;
  turn.log.info({ handle: handle.metadata.name, source: miss ? 'cold' : 'warm' }, 'Bound');
  observeLatency(replica, turn, 'bindSeconds', handle);
  if (claim.status?.lifespan?.firstReady) observeLatency(replica, turn, 'readySeconds', handle);
  // Seeing the handle bound has woken this claim again, for the stages that follow binding.
  if (!miss) return;
  const cause = `Building ResourceHandle ${handle.metadata.name} from scratch, because ${miss.message}`;
  const missing = missingPoolsOf(claim);
  turn.post({ type: 'Normal', reason: 'ColdBuild', message: missing ? `${cause}. ${missing}` : cause });
}

/** Shows why the claim stands still. */
async function hold(replica: Replica, turn: ClaimTurn, claim: Claim, cause: Hold): Promise<Result> {
  // A handle that has not answered may be bound to it already.
  const isBinding = turn.memory.search?.offer !== undefined;
  if (!isBinding) withdraw(replica, turn.memory, claim.metadata.uid);
  let why: Hold = (!isBinding && timedOut(claim, cause, replica.now)) || cause;
  const deadline = waitDeadlineOf(claim) ?? 0;
  if (deadline > replica.now) turn.wakeAt(deadline);
  // A provider's label that the server refuses must not hide the reason.
  const saved = await saveMain(turn, claim, { unlabelled: 'queue' in why }).catch((error: unknown) => {
    why = problemOf(error, 'Writing the claim');
    return { ...turn.object, status: claim.status };
  });
  const queue = why instanceof Problem ? undefined : why.queue;
  await saveStatus(turn, withUnboundConditions(withStatus(withoutPoolDeadline(saved), { queue }), why, replica.now));
  if (why.reason === 'WaitTimedOut' && cause.reason !== why.reason) replica.instruments.waitTimeouts.inc({});
  if (queue) restInQueue(replica, turn);
  return { failure: why instanceof Problem ? why : undefined };
}

/** A claim that shows its place is woken when its turn comes, so it need not keep looking. */
function restInQueue({ claims, access }: Replica, turn: ClaimTurn): void {
  const { key } = turn;
  turn.restWhile(() => claims.entry(key)?.digest.ticket !== undefined && access.seesLabels);
}

/** What needs another replica waits for it. It never falls back on building a handle. */
async function askAgainSoon(replica: Replica, turn: ClaimTurn, claim: Claim, refusal: Refusal): Promise<void> {
  const { clock, random } = replica.kernel.runtime;
  const search = (turn.memory.search ??= {});
  const silence = clock.monotonic() - (search.unansweredSince ??= clock.monotonic());
  turn.wakeIn(backoffMs(1, random, { unitMs: Math.min(1000, 50 + silence / 4) }));
  if (silence < SILENCE_BEFORE_WARNING_MS) return turn.log.debug({ refusal: refusal.reason }, refusal.message);
  const why: Wait = {
    reason: 'ReplicaUnreachable',
    message: 'Binding needs another replica of the operator, which does not answer. Is NATS up?',
  };
  await saveStatus(
    turn,
    withUnboundConditions(withStatus(claim, { queue: turn.object.status?.queue }), why, replica.now),
  );
  turn.warn(why.reason, why.message);
}
