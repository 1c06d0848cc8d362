// Creates the members that a pool lacks.
import type { Scaling } from '../../protocols/api/resources.js';
import { isAlreadyExists, isStale } from '../../protocols/kubernetes/errors.js';
import { keyOf, toTimestamp } from '../../protocols/kubernetes/object.js';
import { CorrectEnd } from '../../protocols/messages/handle.js';
import { isHandlerFailure } from '../../protocols/messages/message.js';
import { poolShardKey } from '../../protocols/messages/shard-keys.js';
import { drawHandleName } from '../rules/handle/spec.js';
import { memberOf, type MemberTemplate } from '../rules/pool/member.js';
import { creations, dueAfterCreating, type ScalingProgress } from '../rules/pool/plan.js';
import { problemOf } from '../rules/problems.js';
import { isCountCertain, makeCountCertain, reserveNames } from './cap.js';
import { BATCH, type PoolContext } from './context.js';

/** By the scaling's uid, why its count could not be recorded. */
type Uncounted = Map<string, unknown>;

/** A scaling whose count cannot be recorded gets no more handles, or it would never be done. The refill goes on. */
export async function fill(pool: PoolContext, template: MemberTemplate): Promise<void> {
  const uncounted: Uncounted = new Map();
  for (const progress of pool.inventory.scalings(pool.turn.object)) {
    if (progress.count > (progress.scaling.status?.count ?? 0)) await recordCount(pool, progress, uncounted);
  }
  await createMissing(pool, template, uncounted);
  for (const error of uncounted.values()) throw error;
}

async function recordCount(
  pool: PoolContext,
  { scaling, count }: ScalingProgress,
  uncounted: Uncounted,
): Promise<void> {
  await pool.setCount(scaling, count).catch((error: unknown) => {
    if (!isHandlerFailure(error) || isStale(error.cause)) throw error;
    const { uid, name } = scaling.metadata;
    uncounted.set(uid, problemOf(error, `Recording the count of ResourcePoolScaling ${name}`));
  });
}

async function createMissing(pool: PoolContext, template: MemberTemplate, uncounted: Uncounted): Promise<void> {
  const { replica, inventory, turn, bookkeeping } = pool;
  const { memory } = turn;
  const isCounted = ({ scaling }: ScalingProgress): boolean => !uncounted.has(scaling.metadata.uid);
  const plan = (): ReturnType<typeof creations> =>
    creations(pool.state, inventory.scalings(turn.object).filter(isCounted), replica.now, BATCH);
  let planned = plan();
  if (planned.length > 0 && !isCountCertain(pool)) {
    await makeCountCertain(pool).finally(() => pool.recount());
    planned = plan();
  }
  if (planned.length === 0) return;

  const names = turn.object.spec.maxTotal === undefined ? undefined : await reserveNames(pool, planned.length);
  // The names come out of the status as soon as they are used, lest one be taken for unused after its handle has gone.
  if (names) memory.statusDueAt = undefined;
  for (const [index, served] of planned.entries()) {
    if (replica.pools.entry(keyOf(turn.object.metadata))?.version !== turn.object.metadata.resourceVersion) return;
    const name = names?.[index] ?? (memory.name ??= drawHandleName(replica.kernel.runtime.random));
    const due = turn.object.spec.updateStrategy || bookkeeping.replacementsDue ? dueAfterCreating(pool.state) : 0;
    const isNew = await createMember(pool, template, name, served?.scaling).finally(() => pool.recount());
    memory.name = undefined;
    bookkeeping.replacementsDue = due;
    if (!isNew) return turn.wakeIn(0);
    if (served) await recordCount(pool, served, uncounted);
    if (served && !isCounted(served)) return turn.wakeIn(0);
  }
}

/** False if the name turned out to be taken, perhaps by this pool's own earlier attempt. */
async function createMember(
  { replica, turn }: PoolContext,
  template: MemberTemplate,
  name: string,
  scaling?: Scaling,
): Promise<boolean> {
  const { handles, kernel } = replica;
  const draft = memberOf(replica.context(turn), template, name, scaling, turn.memory.build?.hash);
  turn.assertOwned();
  const created = await handles.create(draft, turn.call).catch(async (error: unknown) => {
    if (!isAlreadyExists(error)) throw error;
    await handles.read(draft.metadata, turn.call);
  });
  if (!created) return false;
  const { uid, creationTimestamp } = created.metadata;
  turn.log.debug({ handle: name }, 'Created a handle');
  const end = toTimestamp(Date.parse(creationTimestamp) + template.unclaimedMs);
  if (template.unclaimedMs && end !== created.spec.lifespan?.end) {
    kernel.group.tell(CorrectEnd, poolShardKey(turn.object.metadata.name), { name, uid, end });
  }
  return true;
}
