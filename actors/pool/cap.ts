// `maxTotal` across replicas. No precondition can guard a create, and owning the pool proves nothing while NATS is
// partitioned. So a capped pool first writes the names that it will create into its status, guarded by the version.
// Whoever finds a serial that is not their own lists the handles live, and uses up those names before drawing others.
import type { PoolStatus } from '../../protocols/api/resources.js';
import { drawHandleName } from '../rules/handle/spec.js';
import type { PoolContext } from './context.js';

export function isCountCertain({ turn: { object, memory } }: PoolContext): boolean {
  if (object.spec.maxTotal === undefined) return memory.hasCheckedMembers === true;
  return memory.serial === (object.status?.creating?.serial ?? 0);
}

export async function makeCountCertain({ turn, inventory }: PoolContext): Promise<void> {
  await inventory.verify(turn);
  const { spec, status } = turn.object;
  if (spec.maxTotal !== undefined) turn.memory.serial = status?.creating?.serial ?? 0;
}

/** That many names to create, for which the cap must have room by a certain count. */
export async function reserveNames(pool: PoolContext, count: number): Promise<string[]> {
  const { turn, replica } = pool;
  const { status } = turn.object;
  const names = unusedNames(pool);
  while (names.length < count) names.push(drawHandleName(replica.kernel.runtime.random));
  const serial = (status?.creating?.serial ?? 0) + 1;
  await turn.writeStatus({ ...status, creating: { serial, names } });
  turn.memory.serial = serial;
  return names.slice(0, count);
}

/** The record without the names that have become handles. */
export function settledRecord(pool: PoolContext): PoolStatus['creating'] {
  const { spec, status } = pool.turn.object;
  const record = spec.maxTotal === undefined ? undefined : status?.creating;
  const names = unusedNames(pool);
  if (!record?.names || names.length === record.names.length) return record;
  return { serial: record.serial + 1, names: names.length > 0 ? names : undefined };
}

function unusedNames({ turn, replica }: PoolContext): string[] {
  return (turn.object.status?.creating?.names ?? []).filter((name) => !replica.handles.entry(replica.key(name)));
}
