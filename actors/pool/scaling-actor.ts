// Each scaling's actor keeps its owner and its state (S1, S5). The pool makes the handles and sends it the count.
import type { Scaling } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import { SetCount } from '../../protocols/messages/pool.js';
import { poolShardKey } from '../../protocols/messages/shard-keys.js';
import type { Cached } from '../kernel/cached.js';
import { receive, type Result } from '../kernel/controller-options.js';
import type { Turn } from '../kernel/turn.js';
import { watch } from '../kernel/watch.js';
import type { Replica } from '../replica/replica.js';
import { scalingState } from '../rules/pool/plan.js';
import { Problem } from '../rules/problems.js';

export function addScalings(replica: Replica): void {
  const { kernel, names, instruments, finalizer, scalings, pools } = replica;

  kernel.controller({
    for: scalings,
    watches: [
      watch(pools, ({ before, after }) => {
        const isFor = ({ object }: Cached<Scaling>): boolean =>
          object.spec.resourcePool.name === after?.object.metadata.name;
        return !before && { where: isFor };
      }),
    ],
    receives: [
      receive(SetCount, {
        to: ({ name }) => replica.key(name),
        handle: async (turn: Turn<Scaling>, { uid, count }) => {
          if (turn.object.metadata.uid === uid && !names.isIgnored(turn.object)) await writeCount(turn, count);
        },
      }),
    ],
    reconcile: async (turn: Turn<Scaling>) => {
      if (!names.isIgnored(turn.object))
        return instruments.timed('ResourcePoolScaling', 'manage', () => reconcile(turn));
    },
    needs: [pools],
    shardKey: ({ object }) => poolShardKey(object.spec.resourcePool.name),
  });

  function writeCount(turn: Turn<Scaling>, count: number | undefined): Promise<void> {
    const state = scalingState({ scaling: turn.object, count: count ?? 0 }, replica.now);
    return turn.writeStatus({ ...turn.object.status, count, state });
  }

  async function reconcile(turn: Turn<Scaling>): Promise<Result | void> {
    await turn.write(withoutFinalizer(turn.object, finalizer));
    const { metadata, spec, status } = turn.object;
    if (isTerminating(turn.object)) return;
    const at = instantOf(spec.at);
    if (at !== undefined && at > replica.now) turn.wakeAt(at);
    const pool = pools.get(replica.key(spec.resourcePool.name));
    if (pool && !metadata.ownerReferences?.length) {
      const owner = { ...names.kinds.pool, name: pool.metadata.name, uid: pool.metadata.uid, controller: true };
      await turn.write({ ...turn.object, metadata: { ...metadata, ownerReferences: [owner] } });
    }
    // The change of state at `at` is also what wakes the pool.
    await writeCount(turn, status?.count);
    if (!pool) return { failure: new Problem('PoolNotFound', `ResourcePool ${spec.resourcePool.name} not found`) };
  }
}
