// A pool's status (PL10).
import type { Pool, PoolStatus } from '../../protocols/api/resources.js';
import type { Membership } from '../installation/digests.js';
import { conditionsWith, type Problem } from '../installation/problems.js';
import type { Verdict } from '../kernel/conditions.js';

export interface Member extends Membership {
  readonly name: string;
}

/** `members` are oldest first. */
export function statusOf(
  pool: Pool,
  members: readonly Member[],
  problems: readonly Problem[],
  now: number,
): PoolStatus {
  const ready = members.filter((member) => member.ready === true).length;
  const troubled = members.find(({ trouble }) => trouble);
  const trouble = troubled?.trouble && {
    ...troubled.trouble,
    message: `ResourceHandle ${troubled.name}: ${troubled.trouble.message}`,
  };
  const faults = trouble ? [...problems, trouble] : problems;
  const verdict = { ...readiness(pool, members, ready, faults[0]), observedGeneration: pool.metadata.generation };
  return {
    ...pool.status,
    resourceHandleCount: { available: members.length, ready },
    resourceHandles: members.map(({ name, standing, ready }) => ({ name, healthy: standing, ready })),
    conditions: conditionsWith(pool.status?.conditions, [verdict], faults, now),
  };
}

function readiness(
  { spec }: Pool,
  members: readonly Member[],
  ready: number,
  fault: { reason: string; message: string } | undefined,
): Verdict {
  const { minAvailable = 0, maxUnready = Infinity } = spec;
  const usable = members.filter(({ isUsable }) => isUsable).length;
  const level = `${usable} of ${minAvailable} handles are ready`;
  const not = (reason: string, message: string): Verdict => ({ type: 'Ready', status: 'False', reason, message });
  if (usable >= minAvailable && (usable > 0 || !fault))
    return { type: 'Ready', status: 'True', reason: 'Filled', message: level };
  if (fault) return not(fault.reason, fault.message);
  const unhealthy = members.filter(({ standing }) => standing === false).length;
  if (unhealthy > 0) return not('Unhealthy', `${level}, and ${unhealthy} are unhealthy`);
  if (members.length < minAvailable && members.length - ready >= maxUnready) {
    return not('MaxUnready', `${level}; maxUnready allows no more until one passes its readinessCheck`);
  }
  return not('Filling', level);
}
