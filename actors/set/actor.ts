// Each ResourceClaimSet's controller, on the framework of poolkeeper/kernel: what wakes it, and what it runs.
import type { ClaimSet } from '../../protocols/api/claim-set.js';
import type { Claim, Pool, Provider } from '../../protocols/api/resources.js';
import type { Lookups, Name } from '../framework/definition/definition.js';
import { embedController } from '../framework/embed.js';
import { PRESENT } from '../framework/object/filters.js';
import type { KindOf } from '../framework/object/kinds.js';
import { SharedStores } from '../framework/shared-stores.js';
import type { Replica } from '../replica/replica.js';
import { isLookedAfter } from '../rules/set/line.js';
import { seatOutline } from '../rules/set/seats.js';
import type { SetMemo } from './context.js';
import { SetMetrics } from './metrics.js';
import { reconcile } from './reconcile.js';
import { releaseSeats } from './seats.js';

/** The controller starts with the first set, so an installation that has none watches no seats. */
export function addClaimSets(replica: Replica): void {
  const metrics = new SetMetrics(replica);
  const unsubscribe = replica.claimSets.subscribe(() => {
    unsubscribe();
    void Promise.resolve().then(() => replica.kernel.isStopping || startController(replica, metrics));
  });
}

function startController(replica: Replica, metrics: SetMetrics): void {
  const { kernel, names, claimSets, pools, providers } = replica;
  const Sets: KindOf<ClaimSet> = names.kinds.claimSet;
  const Claims: KindOf<Claim> = names.kinds.claim;
  const Pools: KindOf<Pool> = names.kinds.pool;
  const Providers: KindOf<Provider> = names.kinds.provider;
  const stores = new SharedStores(kernel, undefined).lend(claimSets).lend(pools).lend(providers);
  const setsThat =
    (test: (set: ClaimSet) => unknown) =>
    (_: unknown, { cache }: Lookups): Name[] =>
      cache(Sets)
        .list()
        .flatMap((set) => (test(set) ? set.metadata : []));
  const isWaiting = ({ status }: ClaimSet): unknown => status?.waiting || status?.failed;
  const awaitsTurn = ({ spec, status }: ClaimSet): unknown => status?.caps && (status.admitted ?? 0) < spec.count;

  embedController(
    { kernel, stores, operatorName: names.domain },
    Sets,
    {
      finalizer: names.keys.claimSet,
      concurrency: 16,
      memo: (): SetMemo => ({ checked: new Map() }),
    },
    (controller) =>
      controller
        .watch(Claims, ({ metadata: { namespace, labels } }) => [{ namespace, name: labels![names.keys.claimSet]! }], {
          selector: { [names.keys.claimSet]: PRESENT },
          trim: (claim) => seatOutline(names, claim),
        })
        .watch(Pools, setsThat(isWaiting))
        .watch(Providers, setsThat(isWaiting))
        .watch(Sets, (set, lookups) => (set.status?.caps ? setsThat(awaitsTurn)(set, lookups) : []))
        .onReconcile('book', (cycle) => reconcile(replica, metrics, cycle), {
          when: (set) => isLookedAfter(names, set),
        })
        .onDelete('release', (cycle) => releaseSeats(names, cycle), { backoffMs: 2000 }),
  );
}
