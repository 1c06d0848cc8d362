// Creates the members that a pool lacks, a batch at a time. The requests queue behind those of binding.
import type { Handle } from '../../protocols/api/resources.js';
import { isAlreadyExists, isStale } from '../../protocols/kubernetes/errors.js';
import { keyOf, type Draft } from '../../protocols/kubernetes/object.js';
import { CorrectEnd } from '../../protocols/messages/handle.js';
import { isHandlerFailure } from '../../protocols/messages/message.js';
import { poolShardKey } from '../../protocols/messages/shard-keys.js';
import { withBackupRecord } from '../rules/handle/backup.js';
import { drawHandleName, withEnd } from '../rules/handle/spec.js';
import { firstReferenceOf } from '../rules/pool/first-reference.js';
import { memberOf, unclaimedEnd, type MemberTemplate } from '../rules/pool/member.js';
import { creations, dueAfterCreating, progressAfter, type ScalingProgress } from '../rules/pool/plan.js';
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
  // What has just failed is tried alone, so that a pool whose creates are refused does not send a batch each time.
  const limit = memory.hasFailedToCreate ? 1 : BATCH;
  const plan = (): ReturnType<typeof creations> =>
    creations(pool.state, inventory.scalings(turn.object).filter(isCounted), replica.now, limit);
  let planned = plan();
  if (planned.length > 0 && !isCountCertain(pool)) {
    await makeCountCertain(pool).finally(() => pool.recount());
    planned = plan();
  }
  if (planned.length === 0) return;

  const names = await namesFor(pool, planned.length);
  const drafts: Handle[] = [];
  for (const [index, served] of planned.entries()) {
    const draft = memberOf(replica.context(turn), template, names[index]!, served?.scaling, memory.build?.hash);
    drafts.push(await withFirstReference(pool, draft));
  }
  if (replica.pools.entry(keyOf(turn.object.metadata))?.version !== turn.object.metadata.resourceVersion) return;
  const { state } = pool;
  const outcomes = await Promise.allSettled(drafts.map((draft) => createMember(pool, draft, template)));
  pool.recount();
  const failures = outcomes.filter((outcome) => outcome.status === 'rejected');
  memory.unsettledNames = memory.unsettledNames?.filter(
    (name) => outcomes[names.indexOf(name)]?.status !== 'fulfilled',
  );
  memory.hasFailedToCreate = failures.length > 0;
  bookkeeping.replacementsDue = dueAfterCreating(state, outcomes.length - failures.length);

  const isMade = outcomes.map((outcome) => outcome.status === 'fulfilled' && outcome.value);
  for (const progress of progressAfter(planned, isMade)) await recordCount(pool, progress, uncounted);
  if (failures[0]) throw failures[0].reason;
  if (isMade.includes(false) || planned.some((served) => served && !isCounted(served))) turn.wakeIn(0);
}

/** A name whose create got no clear answer is used again, so that a retry cannot make a second handle. */
async function namesFor(pool: PoolContext, count: number): Promise<string[]> {
  const { replica, turn } = pool;
  const { memory } = turn;
  if (turn.object.spec.maxTotal !== undefined) {
    const names = await reserveNames(pool, count);
    // The names come out of the status as soon as they are used, lest one be taken for unused after its handle has gone.
    memory.statusPace = undefined;
    return names;
  }
  const names = (memory.unsettledNames ??= []);
  while (names.length < count) names.push(drawHandleName(replica.kernel.runtime.random));
  return names.slice(0, count);
}

/** If the kind is not served, or its scope does not fit, the handle's own reconcile deals with that. */
async function withFirstReference({ replica, turn }: PoolContext, draft: Handle): Promise<Handle> {
  const reference = firstReferenceOf(replica.context(turn), draft);
  const info = reference && (await replica.kernel.api.resolve(reference, turn.call).catch(() => undefined));
  const fits = info?.namespaced === (reference?.namespace !== undefined);
  return fits ? withBackupRecord(replica.names, draft, [reference]) : draft;
}

/** False if the name turned out to be taken, perhaps by this pool's own earlier attempt. */
async function createMember({ replica, turn }: PoolContext, draft: Handle, template: MemberTemplate): Promise<boolean> {
  const { handles, kernel } = replica;
  const { name } = draft.metadata;
  const { unclaimedMs } = template;
  // A create may queue for seconds. By then the pool may have a new owner, and correcting its end would take a write.
  const atSending = (queued: Draft<Handle>): Handle | undefined => {
    if (!turn.isOwned) return undefined;
    return withEnd(queued as Handle, unclaimedMs ? unclaimedEnd(replica.now, unclaimedMs) : undefined);
  };
  const created = await handles.create(draft, { ...turn.call, atSending }).catch(async (error: unknown) => {
    if (!isAlreadyExists(error)) throw error;
    await handles.read(draft.metadata, turn.call);
  });
  if (!created) return false;
  const { uid, creationTimestamp } = created.metadata;
  turn.log.debug({ handle: name }, 'Created a handle');
  const end = unclaimedEnd(Date.parse(creationTimestamp), unclaimedMs);
  if (unclaimedMs && end !== created.spec.lifespan?.end) {
    kernel.group.tell(CorrectEnd, poolShardKey(turn.object.metadata.name), { name, uid, end });
  }
  return true;
}
