// A pool's pass: discard what is unhealthy, create what is missing, and say how it stands.
import type { Handle, Pool, Scaling } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import { isAlreadyExists } from '../../protocols/kubernetes/errors.js';
import { keyOf, toTimestamp } from '../../protocols/kubernetes/object.js';
import { CorrectEnd } from '../../protocols/messages/handle.js';
import { SetCount } from '../../protocols/messages/scaling.js';
import { drawHandleName } from '../handle/spec.js';
import { poolHome } from '../installation/homes.js';
import type { CachedHandle, Installation, ProviderUser } from '../installation/installation.js';
import { attempt, failOn, problemOf, type Problem } from '../installation/problems.js';
import { withFinalizer, withoutFinalizer } from '../kernel/finalizers.js';
import type { Turn } from '../kernel/turn.js';
import { blueprintOf, memberOf, type Blueprint } from './member.js';
import { creations, type ScalingProgress } from './plan.js';
import { statusOf } from './status.js';

export interface PoolMemory extends ProviderUser {
  /** A live list has shown that the cache lacks none of the members that an earlier owner made. */
  hasCheckedMembers?: boolean;
  /** Drawn for a new member, and kept until the create has a clear answer. */
  name?: string;
  /** On the monotonic clock. */
  statusDueAt?: number;
  discardDueAt?: number;
}

export type PoolTurn = Turn<Pool, PoolMemory>;

/** Between batches the pool writes its status and lets other pools have a turn. */
const BATCH = 25;
const STATUS_PERIOD_MS = 1000;

export async function manage(installation: Installation, turn: PoolTurn): Promise<void> {
  await turn.write(withFinalizer(turn.object, installation.finalizer));
  turn.memory.providers = [];
  const problems: Problem[] = [];
  const blueprint = attempt(problems, () => blueprintOf(installation.context(turn.memory), turn.object));
  try {
    await discardUnhealthy(installation, turn);
    if (blueprint) await fill(installation, turn, blueprint);
  } catch (error) {
    problems.push(problemOf(error, 'Filling the pool'));
  }
  await report(installation, turn, problems);
  failOn(problems);
}

/** PL11. */
export async function cleanUp(installation: Installation, turn: PoolTurn): Promise<void> {
  await checkMembers(installation, turn);
  for (const member of membersOf(installation, turn)) {
    if (!member.digest.member?.isIgnored) await discard(installation, turn, member);
  }
  await turn.write(withoutFinalizer(turn.object, installation.finalizer));
}

function membersOf({ membersByPool }: Installation, turn: PoolTurn): CachedHandle[] {
  return membersByPool.find(turn.object.metadata.name);
}

/** The version guards against a member that was bound a moment ago (PL12). */
function discard({ handles }: Installation, turn: PoolTurn, { object, version }: CachedHandle): Promise<void> {
  return handles.delete(object.metadata, { ...turn.call, resourceVersion: version });
}

/** PL5, S4. */
async function discardUnhealthy(installation: Installation, turn: PoolTurn): Promise<void> {
  const { kernel, names, settings } = installation;
  if (!turn.object.spec.deleteUnhealthyResourceHandles) return;
  const unhealthy = membersOf(installation, turn).filter(
    ({ digest: { member } }) => member?.standing === false && !member.isIgnored,
  );
  if (unhealthy.length === 0) return;
  const time = kernel.runtime.clock.monotonic();
  if (time < (turn.memory.discardDueAt ?? time)) return turn.wakeIn(turn.memory.discardDueAt! - time);
  for (const member of unhealthy) {
    const served = member.object.metadata.labels?.[names.keys.scalingName];
    const progress = scalingsOf(installation, turn).find(({ scaling }) => scaling.metadata.name === served);
    await discard(installation, turn, member);
    turn.memory.discardDueAt = time + settings.poolsIntervalMs;
    turn.log.info({ handle: member.key }, 'Deleted an unhealthy handle');
    if (progress) await setCount(installation, turn, progress.scaling, Math.max(0, progress.count - 1));
  }
}

async function fill(installation: Installation, turn: PoolTurn, blueprint: Blueprint): Promise<void> {
  const { pools } = installation;
  const plan = (): ReturnType<typeof creations> => {
    const members = membersOf(installation, turn);
    const level = {
      available: members.length,
      unready: members.filter(({ digest }) => digest.member?.ready !== true).length,
    };
    return creations(turn.object, level, scalingsOf(installation, turn), installation.now, BATCH);
  };
  for (const { scaling, count } of scalingsOf(installation, turn)) {
    if (count > (scaling.status?.count ?? 0)) await setCount(installation, turn, scaling, count);
  }
  if (!turn.memory.hasCheckedMembers && plan().length > 0) await checkMembers(installation, turn);
  // Each create wakes the pool again, for the next batch.
  for (const served of plan()) {
    if (pools.entry(keyOf(turn.object.metadata))?.version !== turn.object.metadata.resourceVersion) return;
    if (!(await createMember(installation, turn, blueprint, served?.scaling))) return turn.wakeIn(0);
    if (served) await setCount(installation, turn, served.scaling, served.count);
  }
}

/** False if the name turned out to be taken, perhaps by this pool's own earlier attempt. */
async function createMember(
  installation: Installation,
  turn: PoolTurn,
  blueprint: Blueprint,
  scaling?: Scaling,
): Promise<boolean> {
  const { handles, kernel } = installation;
  const { memory } = turn;
  const draft = memberOf(
    installation.context(memory),
    blueprint,
    (memory.name ??= drawHandleName(kernel.runtime.random)),
    scaling,
  );
  turn.assertOwned();
  const created = await handles.create(draft, turn.call).catch(async (error: unknown) => {
    if (!isAlreadyExists(error)) throw error;
    await handles.read(draft.metadata, turn.call);
  });
  memory.name = undefined;
  if (!created) return false;
  const { name, uid, creationTimestamp } = created.metadata;
  turn.log.debug({ handle: name }, 'Created a handle');
  const end = toTimestamp(Date.parse(creationTimestamp) + blueprint.unclaimedMs);
  if (blueprint.unclaimedMs && end !== created.spec.lifespan?.end) {
    kernel.cluster.tell(CorrectEnd, poolHome(turn.object.metadata.name), { name, uid, end });
  }
  return true;
}

/** The watch may not have shown what the pool's previous owner made last (PL8). */
async function checkMembers(installation: Installation, turn: PoolTurn): Promise<void> {
  const { names, handles, kernel } = installation;
  const labelSelector = `${names.keys.poolName}=${turn.object.metadata.name},!${names.keys.claimName}`;
  const listed = await kernel.api.list<Handle>(
    names.kinds.handle,
    { namespace: names.namespace, labelSelector },
    turn.call,
  );
  for (const { metadata } of listed) if (!handles.entry(keyOf(metadata))) await handles.read(metadata, turn.call);
  turn.memory.hasCheckedMembers = true;
}

/** A crash can fall between making a handle and counting it, so a count is at least the handles that exist. */
function scalingsOf({ scalings, handlesByScaling, names }: Installation, turn: PoolTurn): ScalingProgress[] {
  return [...scalings.entries()]
    .filter(({ object }) => object.spec.resourcePool.name === turn.object.metadata.name && !names.isIgnored(object))
    .map(({ object, uid }) => {
      const existing = handlesByScaling.find(uid).filter(({ digest }) => !digest.isTerminating).length;
      return { scaling: object, count: Math.max(object.status?.count ?? 0, existing) };
    });
}

function setCount(
  { kernel }: Installation,
  turn: PoolTurn,
  { metadata: { name, uid } }: Scaling,
  count: number,
): Promise<void> {
  return kernel.cluster.ask(SetCount, poolHome(turn.object.metadata.name), { name, uid, count });
}

/** The first change is written at once, and those within the next second share one write. */
async function report(installation: Installation, turn: PoolTurn, problems: readonly Problem[]): Promise<void> {
  const time = installation.kernel.runtime.clock.monotonic();
  if (time < (turn.memory.statusDueAt ?? time)) return turn.wakeIn(turn.memory.statusDueAt! - time);
  const members = membersOf(installation, turn)
    .sort((a, b) => a.createdAt - b.createdAt || (a.key < b.key ? -1 : 1))
    .map(({ key, digest }) => ({ name: key.slice(key.indexOf('/') + 1), ...digest.member! }));
  const status = statusOf(turn.object, members, problems, installation.now);
  if (equal(status, turn.object.status)) return;
  await turn.writeStatus(status);
  turn.memory.statusDueAt = time + STATUS_PERIOD_MS;
}
