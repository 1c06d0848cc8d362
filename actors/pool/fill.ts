// Creates the members that a pool lacks.
import type { Scaling } from '../../protocols/api/resources.js';
import { isAlreadyExists } from '../../protocols/kubernetes/errors.js';
import { keyOf, toTimestamp } from '../../protocols/kubernetes/object.js';
import { CorrectEnd } from '../../protocols/messages/handle.js';
import { drawHandleName } from '../rules/handle/spec.js';
import { poolHome } from '../../protocols/messages/shard-keys.js';
import { isCountCertain, makeCountCertain, reserveNames } from './cap.js';
import { memberOf, type Blueprint } from '../rules/pool/member.js';
import { creations, dueAfterCreating } from '../rules/pool/plan.js';
import { BATCH, type Round } from './context.js';

export async function fill(round: Round, blueprint: Blueprint): Promise<void> {
  const { installation, census, turn, learnt } = round;
  const { memory } = turn;
  const plan = (): ReturnType<typeof creations> =>
    creations(round.situation, census.scalings(turn.object), installation.now, BATCH);
  for (const { scaling, count } of census.scalings(turn.object)) {
    if (count > (scaling.status?.count ?? 0)) await round.setCount(scaling, count);
  }
  let planned = plan();
  if (planned.length > 0 && !isCountCertain(round)) {
    await makeCountCertain(round).finally(() => round.recount());
    planned = plan();
  }
  if (planned.length === 0) return;

  const names = turn.object.spec.maxTotal === undefined ? undefined : await reserveNames(round, planned.length);
  // The names come out of the status as soon as they are used, lest one be taken for unused after its handle has gone.
  if (names) memory.statusDueAt = undefined;
  for (const [index, served] of planned.entries()) {
    if (installation.pools.entry(keyOf(turn.object.metadata))?.version !== turn.object.metadata.resourceVersion) return;
    const name = names?.[index] ?? (memory.name ??= drawHandleName(installation.kernel.runtime.random));
    const due = turn.object.spec.updateStrategy || learnt.replacementsDue ? dueAfterCreating(round.situation) : 0;
    const isNew = await createMember(round, blueprint, name, served?.scaling).finally(() => round.recount());
    memory.name = undefined;
    learnt.replacementsDue = due;
    if (!isNew) return turn.wakeIn(0);
    if (served) await round.setCount(served.scaling, served.count);
  }
}

/** False if the name turned out to be taken, perhaps by this pool's own earlier attempt. */
async function createMember(
  { installation, turn }: Round,
  blueprint: Blueprint,
  name: string,
  scaling?: Scaling,
): Promise<boolean> {
  const { handles, kernel } = installation;
  const draft = memberOf(installation.context(turn.memory), blueprint, name, scaling, turn.memory.build?.stamp);
  turn.assertOwned();
  const created = await handles.create(draft, turn.call).catch(async (error: unknown) => {
    if (!isAlreadyExists(error)) throw error;
    await handles.read(draft.metadata, turn.call);
  });
  if (!created) return false;
  const { uid, creationTimestamp } = created.metadata;
  turn.log.debug({ handle: name }, 'Created a handle');
  const end = toTimestamp(Date.parse(creationTimestamp) + blueprint.unclaimedMs);
  if (blueprint.unclaimedMs && end !== created.spec.lifespan?.end) {
    kernel.cluster.tell(CorrectEnd, poolHome(turn.object.metadata.name), { name, uid, end });
  }
  return true;
}
