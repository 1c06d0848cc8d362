// A pool builds and deletes nothing while it, or a provider behind it, has `spec.paused` (PL20).
import type { Reason } from '../../../protocols/api/reasons.js';
import type { Pool } from '../../../protocols/api/resources.js';
import { conditionOf, type Verdict } from '../../../protocols/kubernetes/conditions.js';
import type { Wait } from '../problems.js';
import type { Context } from '../provider/context.js';
import { pauseOf } from '../provider/paused.js';

export function pauseOfPool({ provider }: Context, pool: Pool, providers: readonly string[]): Wait | undefined {
  if (pool.spec.paused) return { reason: 'Paused', message: `ResourcePool ${pool.metadata.name} is paused` };
  return pauseOf(provider, { resources: providers.map((name) => ({ provider: { name } })) });
}

/** A pool that has never been paused does not have the condition. */
export function pausedVerdicts({ status }: Pool, pause: Wait | undefined): Verdict<Reason>[] {
  if (pause) return [{ type: 'Paused', status: 'True', ...pause }];
  if (!conditionOf(status?.conditions, 'Paused')) return [];
  return [{ type: 'Paused', status: 'False', reason: 'Resumed', message: 'Nothing is paused' }];
}

/** When the last pause ended, for a pool that is not paused now. */
export function resumedAt({ status }: Pool, now: number): number {
  const paused = conditionOf(status?.conditions, 'Paused');
  if (!paused) return -Infinity;
  return paused.status === 'True' ? now : Date.parse(paused.lastTransitionTime);
}
