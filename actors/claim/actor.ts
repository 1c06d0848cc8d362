// Each claim's actor: which pass it runs, what wakes it, and which messages it takes.
import { equal, nestsDeeperThan } from '../../protocols/json/value.js';
import { isTerminating, keyOf } from '../../protocols/kubernetes/object.js';
import { Offered, Report, type Snapshot } from '../../protocols/messages/claim.js';
import { TerminalError } from '../kernel/errors.js';
import type { CachedHandle, Replica } from '../replica/replica.js';
import { withUnboundConditions } from '../rules/claim/conditions.js';
import { conditionsWith, failOn, Problem, problemOf } from '../rules/problems.js';
import { reconcileBound } from './bound.js';
import { release, reconcileDetached } from './ending.js';
import type { ClaimMemory, ClaimTurn } from './memory.js';
import { Namesakes } from './namesakes.js';
import { withdraw } from './search.js';
import { reconcileUnbound } from './unbound.js';

export const MAX_SPEC_DEPTH = 100;

export function addClaims(replica: Replica): void {
  const { kernel, names, settings, instruments, claims, handles, pools, providers } = replica;
  const { group } = kernel;
  const namesakes = new Namesakes(replica);

  async function manage(turn: ClaimTurn): Promise<void> {
    const { spec, status } = turn.object;
    replica.tenantTime.admit(turn);
    turn.memory.providers = [];
    if (status?.resourceHandle?.detached) return reconcileDetached(replica, turn);
    if (nestsDeeperThan(spec, MAX_SPEC_DEPTH)) return refuseDepth(turn, replica.now);
    const context = replica.context(turn.memory);
    if (status?.resourceHandle) await reconcileBound(replica, turn, context);
    else await namesakes.inOrder(turn, () => reconcileUnbound(replica, turn, context));
  }

  const controller = kernel.controller({
    store: claims,
    limiter: replica.reconciles,
    needs: [handles, pools, providers],
    shardKey: ({ digest }) => digest.shardKey,
    priority: ({ digest }) => (digest.wantsHandle ? 'urgent' : 'normal'),
    intervalMs: settings.claimsIntervalMs,
    memory: (): ClaimMemory => ({ providers: [], seenAt: replica.now }),
    describe: (error) => (error instanceof TerminalError ? error : problemOf(error)).message,
    reconcile: async (turn: ClaimTurn) => {
      if (names.isIgnored(turn.object)) return withdraw(replica, turn.memory, turn.object.metadata.uid);
      if (isTerminating(turn.object))
        await instruments.timed('ResourceClaim', 'handle_delete', () => release(replica, turn));
      else await instruments.timed('ResourceClaim', 'manage', () => manage(turn));
    },
    released: (memory, { key, uid }) => {
      if (claims.entry(key)?.uid !== uid) withdraw(replica, memory, uid);
    },
  });

  /** A change to a handle's status reaches its claim in a report, together with the states behind it. */
  function isCoveredByReport(before: CachedHandle | undefined, after: CachedHandle | undefined): boolean {
    if (!before || !after || after.digest.isTerminating) return false;
    const [was, is] = [before.object, after.object];
    return was.metadata.generation === is.metadata.generation && names.isIgnored(was) === names.isIgnored(is);
  }

  replica.wakeOnProviderChange(controller);
  wakeOnCapChange(replica, controller);
  handles.subscribe(({ before, after }) => {
    const key = (after ?? before)!.digest.claim ?? before?.digest.claim;
    if (key !== undefined && controller.memoryOf(key) && !isCoveredByReport(before, after))
      controller.wake(key, 'normal');
  });
  group.subscribe({
    ownershipChanged: async () => undefined,
    // A new supervisor knows nothing of who waits, and a handle that did not answer may have a new owner.
    placementChanged: () => controller.wakeWhere(({ search }) => search?.hasAsked === true),
  });

  group.serve(Offered, ({ claim }) => controller.wake(claim));
  group.serve(Report, (report) => {
    const key = keyOf(report.handle.spec.resourceClaim ?? { name: '' });
    const memory = controller.memoryOf(key);
    if (!memory) return;
    const isNews = !memory.report || !sameVersions(memory.report, report);
    memory.report = report;
    if (isNews) controller.wake(key);
  });
}

function sameVersions(a: Snapshot, b: Snapshot): boolean {
  const versions = ({ handle, states }: Snapshot): string =>
    [handle, ...states].map((one) => one?.metadata.resourceVersion).join();
  return versions(a) === versions(b);
}

/** Only the conditions are written: a spec this deep is not walked, copied or sent anywhere. */
async function refuseDepth(turn: ClaimTurn, now: number): Promise<void> {
  const claim = turn.object;
  const problem = new Problem('InvalidSpec', `spec nests more than ${MAX_SPEC_DEPTH} levels deep`);
  const conditions = claim.status?.resourceHandle
    ? conditionsWith(claim.status.conditions, [], [problem], now)
    : withUnboundConditions(claim, problem, now).status?.conditions;
  await turn.writeStatus({ ...claim.status, conditions });
  failOn([problem]);
}

/** A change to a pool that is or was capped can release the claims that wait, or change why they do. */
export function wakeOnCapChange(
  { pools }: Replica,
  controller: { wakeWhere(test: (memory: ClaimMemory) => boolean): void },
): void {
  pools.subscribe(({ before, after }) => {
    const [was, is] = [before?.object.spec, after?.object.spec];
    if ((was?.maxTotal ?? is?.maxTotal) === undefined || equal(was, is)) return;
    controller.wakeWhere(({ search }) => search?.hasAsked === true);
  });
}
