// `maxTotal` across replicas. No precondition can guard a create, and owning the pool proves nothing while NATS is
// partitioned. So a capped pool first writes the names that it will create into its status, guarded by the version.
// Whoever finds a serial that is not their own lists the handles live, and uses up those names before drawing others.
import type { PoolStatus } from '../../protocols/api/resources.js';
import { drawHandleName } from '../rules/handle/spec.js';
import type { Round } from './context.js';

export function isCountCertain({ turn: { object, memory } }: Round): boolean {
  if (object.spec.maxTotal === undefined) return memory.hasCheckedMembers === true;
  return memory.serial === (object.status?.creating?.serial ?? 0);
}

export async function makeCountCertain({ turn, census }: Round): Promise<void> {
  await census.verify(turn);
  const { spec, status } = turn.object;
  if (spec.maxTotal !== undefined) turn.memory.serial = status?.creating?.serial ?? 0;
}

/** That many names to create, for which the cap must have room by a certain count. */
export async function reserveNames(round: Round, count: number): Promise<string[]> {
  const { turn, installation } = round;
  const { status } = turn.object;
  const names = unusedNames(round);
  while (names.length < count) names.push(drawHandleName(installation.kernel.runtime.random));
  const serial = (status?.creating?.serial ?? 0) + 1;
  await turn.writeStatus({ ...status, creating: { serial, names } });
  turn.memory.serial = serial;
  return names.slice(0, count);
}

/** The record without the names that have become handles. */
export function settledRecord(round: Round): PoolStatus['creating'] {
  const { spec, status } = round.turn.object;
  const record = spec.maxTotal === undefined ? undefined : status?.creating;
  const names = unusedNames(round);
  if (!record?.names || names.length === record.names.length) return record;
  return { serial: record.serial + 1, names: names.length > 0 ? names : undefined };
}

function unusedNames({ turn, installation }: Round): string[] {
  return (turn.object.status?.creating?.names ?? []).filter(
    (name) => !installation.handles.entry(installation.key(name)),
  );
}
