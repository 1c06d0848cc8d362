// A pool's level, and what its settings make of it.
import type { Names } from '../../../protocols/api/names.js';
import type { Handle, Pool } from '../../../protocols/api/resources.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import { count } from '../../../protocols/runtime/text.js';
import { heldOf, type Held } from '../brake.js';
import { handleDeletionOf, type HandleDeletion } from '../handle/deletion.js';
import { isReadyMember, membershipOf, type Membership } from '../pool/member.js';

export interface HandleSummary {
  readonly pool?: string;
  readonly isBound: boolean;
  readonly member?: Membership;
  readonly held?: Held;
  readonly deletion?: HandleDeletion;
}

export interface PoolLevel {
  readonly name: string;
  /** The minimum in force. */
  readonly wanted: number;
  /** Unbound handles are one of these three. */
  readonly ready: number;
  readonly building: number;
  readonly unhealthy: number;
  /** Absent if the user may not list handles. */
  readonly bound?: number;
  readonly state: 'filled' | 'filling' | 'failing' | 'ignored' | 'deleting';
  readonly reason: string;
  readonly message: string;
  /** What schedules, autoscaling, caps, timeouts and updates are doing. */
  readonly notes: string[];
}

/** A pool that is short for one of these reasons is doing as it was told. */
const ORDINARY = ['Filling', 'MaxUnready', 'MaxTotal', 'Paused'];

export function summariseHandle(names: Names, handle: Handle): HandleSummary {
  const { resourceClaim, resourcePool } = handle.spec;
  return {
    pool: resourcePool?.name,
    isBound: resourceClaim !== undefined,
    member: membershipOf(names, handle),
    held: heldOf(names, handle),
    deletion: handleDeletionOf(handle),
  };
}

/** Counts come from the pool's `handles` if they are known, since its status is stale while no operator runs. */
export function levelOf(names: Names, pool: Pool, handles: readonly HandleSummary[] | undefined): PoolLevel {
  const { metadata, spec, status } = pool;
  const known = handles?.flatMap(({ member }) => member ?? []);
  const members = known ?? status?.resourceHandles ?? [];
  const unhealthy = members.filter(
    (member) => member.healthy === false || ('isUnbindable' in member && member.isUnbindable),
  ).length;
  const ready = known?.filter(isReadyMember).length ?? status?.readyHandles ?? status?.resourceHandleCount?.ready ?? 0;
  const wanted = status?.target?.size ?? spec.minAvailable ?? 0;
  return {
    name: metadata.name,
    wanted,
    ready,
    building: (known?.length ?? status?.resourceHandleCount?.available ?? members.length) - ready - unhealthy,
    unhealthy,
    bound: handles?.filter(({ isBound }) => isBound).length,
    ...verdictOn(names, pool, ready >= wanted),
    notes: notesOn(pool),
  };
}

function verdictOn(names: Names, pool: Pool, isFull: boolean): Pick<PoolLevel, 'state' | 'reason' | 'message'> {
  if (names.isIgnored(pool)) return { state: 'ignored', reason: 'Ignored', message: '' };
  if (isTerminating(pool)) return { state: 'deleting', reason: 'Deleting', message: '' };
  const [ready, degraded] = ['Ready', 'Degraded'].map((type) => conditionOf(pool.status?.conditions, type));
  const fault =
    degraded?.status === 'True' ? degraded : ready?.status === 'False' && !ORDINARY.includes(ready.reason) && ready;
  if (fault) return { state: 'failing', reason: fault.reason, message: fault.message };
  if (!pool.status) return { state: 'filling', reason: 'NotSeen', message: 'No operator has taken it up yet' };
  if (ready?.reason === 'Paused')
    return { state: isFull ? 'filled' : 'filling', reason: ready.reason, message: ready.message };
  if (isFull && !pool.status.waitingClaims) return { state: 'filled', reason: 'Filled', message: '' };
  if (ready?.status === 'False' && ready.reason !== 'Filling')
    return { state: 'filling', reason: ready.reason, message: ready.message };
  return { state: 'filling', reason: 'Filling', message: '' };
}

export function notesOn({ spec, status = {} }: Pool): string[] {
  const { target, autoscale, total, waitingClaims, outdated = 0 } = status;
  const isRaised = target !== undefined && target.reason !== 'MinAvailable';
  const cap = total === undefined ? `maxTotal is ${spec.maxTotal}` : `${total} of maxTotal ${spec.maxTotal} in use`;
  const currency = conditionOf(status.conditions, 'UpToDate');
  return [
    isRaised && `${target.reason} sets the minimum to ${target.size}: ${target.message}`,
    spec.schedules?.length &&
      target?.reason !== 'Schedule' &&
      `${count(spec.schedules.length, 'schedule')}, not raising the minimum now`,
    autoscale?.message &&
      target?.reason !== 'Autoscale' &&
      `Autoscale asks for ${autoscale.size}: ${autoscale.message}`,
    spec.maxAvailable !== undefined && `maxAvailable keeps at most ${spec.maxAvailable} unbound`,
    spec.maxTotal !== undefined && cap + (waitingClaims ? `, ${count(waitingClaims, 'claim')} in line` : ''),
    outdated > 0 && (currency?.message ?? `${count(outdated, 'handle')} outdated; updateStrategy can replace them`),
  ].filter((note): note is string => Boolean(note));
}
