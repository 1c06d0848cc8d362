// Each scaling's actor keeps its owner and its state (S1, S5). The pool makes the handles and sends it the count.
import type { Scaling } from '../../protocols/api/resources.js';
import { instantOf } from '../../protocols/api/time.js';
import { withoutFinalizer } from '../../protocols/kubernetes/metadata.js';
import { isTerminating } from '../../protocols/kubernetes/object.js';
import { SetCount } from '../../protocols/messages/pool.js';
import { poolShardKey } from '../../protocols/messages/shard-keys.js';
import { TerminalError } from '../kernel/errors.js';
import type { Turn } from '../kernel/turn.js';
import type { Replica } from '../replica/replica.js';
import { scalingState } from '../rules/pool/plan.js';

export function addScalings(replica: Replica): void {
  const { kernel, names, instruments, finalizer, scalings, pools } = replica;

  function writeCount(turn: Turn<Scaling>, count: number | undefined): Promise<void> {
    const state = scalingState({ scaling: turn.object, count: count ?? 0 }, replica.now);
    return turn.writeStatus({ ...turn.object.status, count, state });
  }

  async function manage(turn: Turn<Scaling>): Promise<void> {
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
    if (!pool) throw new TerminalError('PoolNotFound', `ResourcePool ${spec.resourcePool.name} not found`);
  }

  const controller = kernel.controller({
    store: scalings,
    needs: [pools],
    shardKey: ({ object }) => poolShardKey(object.spec.resourcePool.name),
    reconcile: async (turn: Turn<Scaling>) => {
      if (!names.isIgnored(turn.object)) await instruments.timed('ResourcePoolScaling', 'manage', () => manage(turn));
    },
  });
  pools.subscribe(({ before, after }) => {
    if (after && !before)
      controller.wakeWhere((_, { object }) => object.spec.resourcePool.name === after.object.metadata.name);
  });
  kernel.group.serve(SetCount, ({ name, uid, count }) =>
    controller.request(replica.key(name), async (turn) => {
      if (turn.object.metadata.uid === uid && !names.isIgnored(turn.object)) await writeCount(turn, count);
    }),
  );
}
