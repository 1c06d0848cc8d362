// The reconcile of a claim that has no handle yet. It ends in the commit: the one status write that names the handle.
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { withFinalizer } from '../../protocols/kubernetes/metadata.js';
import { toTimestamp } from '../../protocols/kubernetes/object.js';
import { Refusal } from '../../protocols/messages/message.js';
import type { MatchReply, MatchRequest } from '../../protocols/messages/supervisor.js';
import { backoffMs } from '../../protocols/runtime/backoff.js';
import { nextTurn } from '../../protocols/runtime/clock.js';
import type { Replica } from '../replica/replica.js';
import { approve, assignProviders, initialise, runStages, validate, type Outcome } from '../rules/claim/admission.js';
import { underCap, waitOf } from '../rules/claim/capped.js';
import { withBoundConditions, withStatus, withUnboundConditions } from '../rules/claim/conditions.js';
import { committed, mirrored, resumedAt, withLifespanOf } from '../rules/claim/mirror.js';
import { entriesWantedBy, matchRequestOf, withWantedEntries } from '../rules/claim/request.js';
import { failOn, Problem, problemOf, type Wait } from '../rules/problems.js';
import type { Context } from '../rules/provider/context.js';
import type { ClaimTurn } from './memory.js';
import { observeLatency, saveMain, saveStatus } from './save.js';
import { announceBind, earlierHandle, match, obtainHandle, withdraw, type Found } from './search.js';

/** A handover takes less than this, and is not worth a status write. */
const SILENCE_BEFORE_WARNING_MS = 10_000;

export async function reconcileUnbound(replica: Replica, turn: ClaimTurn, context: Context): Promise<void> {
  const fresh = withFinalizer(turn.object, replica.finalizer);
  const earlier = await earlierHandle(replica, turn);
  const start = instantOf(fresh.spec.lifespan?.start);
  if (!earlier && start !== undefined && start > context.now) {
    turn.wakeAt(start);
    return hold(replica, turn, fresh, {
      reason: 'NotStarted',
      message: `The lifespan starts at ${toTimestamp(start)}`,
    });
  }

  const assigned = runStages(
    fresh,
    assignProviders(context, () => replica.allProviders(turn.memory)),
  );
  if (assigned.hold) return hold(replica, turn, assigned.claim, assigned.hold);
  if (earlier) return resume(replica, turn, context, assigned.claim, earlier);
  const initialised = replica.tenantTime.spend(turn, () =>
    runStages(assigned.claim, approve(context), initialise(context)),
  );
  if (initialised.hold) return hold(replica, turn, initialised.claim, initialised.hold);
  await bind(replica, turn, context, initialised.claim);
}

async function bind(replica: Replica, turn: ClaimTurn, context: Context, initialised: Claim): Promise<void> {
  let [claim, isSaving] = [initialised, true];
  const seek = async (): Promise<{ request: MatchRequest; first: MatchReply }> => {
    const validated = replica.tenantTime.spend(turn, () => runStages(claim, validate(context, undefined)));
    claim = validated.claim;
    if (validated.hold) throw validated.hold;
    const request = underCap(replica, matchRequestOf(context, claim));
    claim = withWantedEntries(claim, request.entries);
    const first = await match(replica, turn, request);
    if (first.offer && isSaving) announceBind(replica, first.offer, claim, request);
    return { request, first };
  };
  let found: Found;
  try {
    // Validating and matching write nothing, so they run while the finalizer is on its way. Binding waits for it (O21).
    const saving = turn.write(claim).finally(() => (isSaving = false));
    const [saved, sought] = await Promise.allSettled([saving, nextTurn().then(seek)]);
    if (saved.status === 'rejected') throw saved.reason;
    claim = { ...turn.object, status: claim.status };
    if (sought.status === 'rejected') throw sought.reason;
    const { request, first } = sought.value;
    const result = await obtainHandle(replica, turn, context, { claim, request, first });
    turn.memory.search!.unansweredSince = undefined;
    if (!('handle' in result)) {
      const wait = waitOf(replica, context, request, result);
      return await saveStatus(turn, withUnboundConditions(claim, wait, context.now));
    }
    found = result;
  } catch (error) {
    if (error instanceof Refusal) return askAgainSoon(replica, turn, claim, error);
    return hold(replica, turn, claim, problemOf(error, 'Finding the claim a handle'));
  }
  await commit(replica, turn, context, claim, found);
}

/** It is not sent back for approval, and draws no defaults again (C21). */
async function resume(
  replica: Replica,
  turn: ClaimTurn,
  context: Context,
  assigned: Claim,
  handle: Handle,
): Promise<void> {
  const { name } = handle.metadata;
  if (replica.names.isIgnored(handle)) {
    return hold(replica, turn, assigned, {
      reason: 'HandleIgnored',
      message: `ResourceHandle ${name} is labelled ignore`,
    });
  }
  const agreed = runStages(withValuesOf(turn.object, assigned, handle), (claim): Outcome => {
    const wanted = entriesWantedBy(context, claim);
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
  await commit(replica, turn, context, await saveMain(turn, agreed.claim), { handle });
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
    withValuesOf(turn.object, admitted, handle),
    handle,
    found.at ?? resumedAt(context, admitted, handle),
  );
  if (report) claim = mirrored(context, claim, report);
  claim = withLifespanOf(context, claim, handle, problems);
  await saveStatus(turn, withBoundConditions(claim, report?.handle, problems, context.now), { replacing: true });

  if (miss) withdraw(replica, turn.memory, claim.metadata.uid);
  turn.memory.search = undefined;
  turn.memory.report = report;
  turn.log.info({ handle: handle.metadata.name, source: miss ? 'cold' : 'warm' }, 'Bound');
  observeLatency(replica, turn, 'bindSeconds', handle);
  if (claim.status?.lifespan?.firstReady) observeLatency(replica, turn, 'readySeconds', handle);
  // Seeing the handle bound has woken this claim again, for the stages that follow binding.
  if (!miss) return;
  turn.post({
    type: 'Normal',
    reason: 'ColdBuild',
    message: `Building ResourceHandle ${handle.metadata.name} from scratch, because ${miss.message}`,
  });
}

/** Shows why the claim stands still. */
async function hold(replica: Replica, turn: ClaimTurn, claim: Claim, why: Problem | Wait): Promise<void> {
  if (!turn.memory.search?.offer) withdraw(replica, turn.memory, claim.metadata.uid);
  // A provider's label that the server refuses must not hide the reason.
  const saved = await saveMain(turn, claim).catch((error: unknown) => {
    why = problemOf(error, 'Writing the claim');
    return { ...turn.object, status: claim.status };
  });
  await saveStatus(turn, withUnboundConditions(saved, why, replica.now));
  if (why instanceof Problem) failOn([why]);
}

/** What needs another replica waits for it. It never falls back on building a handle. */
async function askAgainSoon(replica: Replica, turn: ClaimTurn, claim: Claim, refusal: Refusal): Promise<void> {
  const { clock, random } = replica.kernel.runtime;
  const search = (turn.memory.search ??= {});
  const silence = clock.monotonic() - (search.unansweredSince ??= clock.monotonic());
  turn.wakeIn(backoffMs(1, random, { unitMs: Math.min(1000, 50 + silence / 4) }));
  if (silence < SILENCE_BEFORE_WARNING_MS) return turn.log.debug({ refusal: refusal.reason }, refusal.message);
  const why = {
    reason: 'ReplicaUnreachable',
    message: 'Binding needs another replica of the operator, which does not answer. Is NATS up?',
  };
  await saveStatus(turn, withUnboundConditions(claim, why, replica.now));
  turn.warn(why.reason, why.message);
}
