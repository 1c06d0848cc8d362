// Each claim's actor: what wakes it, which messages it takes, and which reconcile it runs.
import type { Claim } from '../../protocols/api/resources.js';
import { nestsDeeperThan } from '../../protocols/json/value.js';
import { isTerminating, keyOf } from '../../protocols/kubernetes/object.js';
import { Moved, Offered, Report, type Snapshot } from '../../protocols/messages/claim.js';
import { keepLatest, receive, type Result } from '../kernel/controller-options.js';
import { watch } from '../kernel/watch.js';
import { belongingOfClaim } from '../replica/belonging.js';
import type { CachedHandle } from '../replica/digests.js';
import type { Replica } from '../replica/replica.js';
import { concernsWaitingClaims } from '../rules/claim/capped.js';
import { withUnboundConditions } from '../rules/claim/conditions.js';
import { failsAt } from '../rules/claim/failed.js';
import { isOutline } from '../rules/claim/size.js';
import { maskedMessage } from '../rules/explain/masking.js';
import { conditionsWith, Problem, problemOf } from '../rules/problems.js';
import { Arrivals } from '../rules/queue/ticket.js';
import { reconcileBound } from './bound.js';
import { DeletedInForeground, isForeground, reconcileDetached, release } from './ending.js';
import { endIfLeaseExpired, forgetLease } from './lease.js';
import type { ClaimMemory, ClaimTurn } from './memory.js';
import { Namesakes } from './namesakes.js';
import { OversizeClaims } from './oversize.js';
import { MATCHING, withdraw } from './search.js';
import { watchSets } from './seat.js';
import { reconcileUnbound } from './unbound.js';

export const MAX_SPEC_DEPTH = 100;
/** A reconcile that was put off has left Failed as it was, and must not be repeated at once. */
const LOOK_AGAIN_MS = 500;

export function addClaims(replica: Replica): void {
  const { kernel, names, settings, instruments, claims, handles, pools, providers } = replica;
  const arrivals = new Arrivals();
  const namesakes = new Namesakes(replica);
  const oversize = new OversizeClaims(replica);

  function reconcileWhole(turn: ClaimTurn): Promise<Result | void> {
    if (isTerminating(turn.object))
      return instruments.timed('ResourceClaim', 'handle_delete', () => release(replica, turn));
    return instruments.timed('ResourceClaim', 'manage', () => reconcile(replica, namesakes, turn));
  }

  kernel.controller({
    for: claims,
    owns: [replica.outputSecrets.watch()],
    watches: [
      replica.watchProviders(),
      ...replica.access.watches('claims'),
      watchSets(replica),
      watch(handles, ({ before, after }) => {
        const key = after?.digest.claim ?? before?.digest.claim;
        return key !== undefined && !isCoveredByReport(replica, before, after) && { key, priority: 'normal' as const };
      }),
      watch(claims, ({ key, after }) => {
        const isOurs = after !== undefined && kernel.group.owns(after.digest.shardKey);
        return isOurs && isForeground(after.object) && { key, type: DeletedInForeground, body: undefined };
      }),
      watch(pools, ({ before, after }) => concernsWaitingClaims(before?.object, after?.object) && { topic: MATCHING }),
      // A new supervisor knows who waits but not what fits them, and a handle that did not answer may have a new owner.
      watch(kernel.placement, () => ({ topic: MATCHING })),
    ],
    receives: [
      receive(Offered, { to: ({ claim }) => claim, merge: keepLatest, handle: takeOffer }),
      receive(Moved, { to: ({ claim }) => claim, merge: keepLatest, handle: (turn: ClaimTurn) => turn.requeue() }),
      receive(DeletedInForeground, {
        merge: keepLatest,
        handle: (turn: ClaimTurn) => void (turn.memory.isForeground = true),
      }),
      receive(Report, {
        to: ({ handle }) => keyOf(handle.spec.resourceClaim ?? { name: '' }),
        merge: keepLatest,
        handle: takeReport,
      }),
    ],
    reconcile: async (turn: ClaimTurn) => {
      if (await endIfLeaseExpired(replica, turn)) return;
      if (names.isIgnored(turn.object)) return withdraw(replica, turn.memory, turn.object.metadata.uid);
      const result = await (isOutline(turn.object) ? oversize.reconcile(turn, reconcileWhole) : reconcileWhole(turn));
      turn.wakeIn(Math.max((failsAt(turn.object) ?? Infinity) - replica.now, LOOK_AGAIN_MS));
      return result;
    },
    released: (memory, { key, uid }) => {
      forgetLease(replica, memory);
      if (claims.entry(key)?.uid !== uid) withdraw(replica, memory, uid);
    },
    needs: [handles, pools, providers],
    limiter: replica.reconciles,
    shardKey: ({ digest }) => digest.shardKey,
    mayStart: (cached) => replica.share.mayStart(cached.digest.shardKey, () => isUntouched(replica, cached.object)),
    priority: (cached) => (!cached.digest.wantsHandle ? 'normal' : isOutline(cached.object) ? 'background' : 'urgent'),
    belongsTo: ({ object }) => belongingOfClaim(object),
    isEnding: ({ object }) => isTerminating(object),
    intervalMs: settings.claimsIntervalMs,
    memory: (): ClaimMemory => ({ arrival: arrivals.next(replica.now), seenAt: replica.now }),
    describe: (error) => problemOf(error).message,
    forLog: (message, { spec }) => maskedMessage(message, spec),
  });
}

async function reconcile(replica: Replica, namesakes: Namesakes, turn: ClaimTurn): Promise<Result | void> {
  const { spec, status } = turn.object;
  const deferral = replica.tenantTime.deferral(turn.object);
  if (deferral) return deferral;
  if (status?.resourceHandle?.detached) return reconcileDetached(replica, turn);
  if (nestsDeeperThan(spec, MAX_SPEC_DEPTH)) return refuseDepth(turn, replica.now);
  const context = replica.context(turn);
  if (status?.resourceHandle) return reconcileBound(replica, turn, context);
  return namesakes.inOrder(turn, () => reconcileUnbound(replica, turn, context));
}

function isUntouched({ names }: Replica, claim: Claim): boolean {
  return !claim.status && !isTerminating(claim) && !claim.metadata.annotations?.[names.keys.claimInitTimestamp];
}

/** A change to a handle's status reaches its claim in a report, together with the states behind it. */
function isCoveredByReport({ kernel, names }: Replica, before?: CachedHandle, after?: CachedHandle): boolean {
  if (!before || !after || after.digest.isTerminating) return false;
  // Another replica's handle is compressed, and its claim has no actor here.
  if (!kernel.group.owns(after.digest.shardKey)) return true;
  const [was, is] = [before.object, after.object];
  return was.metadata.generation === is.metadata.generation && names.isIgnored(was) === names.isIgnored(is);
}

/** The supervisor may know the claim from its status alone, and has to be told if the handle is not wanted. */
function takeOffer(turn: ClaimTurn): void {
  if (!turn.object.status?.resourceHandle) (turn.memory.search ??= {}).hasAsked = true;
  turn.requeue();
}

function takeReport(turn: ClaimTurn, report: Snapshot): void {
  const versions = ({ handle, states }: Snapshot): string =>
    [handle, ...states].map((one) => one?.metadata.resourceVersion).join();
  if (!turn.memory.report || versions(turn.memory.report) !== versions(report)) turn.requeue();
  turn.memory.report = report;
}

/** Only the conditions are written: a spec this deep is not walked, copied or sent anywhere. */
async function refuseDepth(turn: ClaimTurn, now: number): Promise<Result> {
  const claim = turn.object;
  const problem = new Problem('InvalidSpec', `spec nests more than ${MAX_SPEC_DEPTH} levels deep`);
  const conditions = claim.status?.resourceHandle
    ? conditionsWith(claim.status.conditions, [], [problem], now)
    : withUnboundConditions(claim, problem, now).status?.conditions;
  await turn.writeStatus({ ...claim.status, conditions });
  return { failure: problem };
}
