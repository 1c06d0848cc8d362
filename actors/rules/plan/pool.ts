// What an edit does to a pool's warm handles.
import type { Handle, Pool } from '../../../protocols/api/resources.js';
import { Build } from '../pool/build.js';
import { whyNeverBuilds } from '../pool/buildable.js';
import type { Context } from '../provider/context.js';
import { noEffects, type Effects } from './report.js';

export interface PoolVersion {
  readonly context: Context;
  readonly pool: Pool;
}

export function poolEffects(before: PoolVersion | undefined, after: PoolVersion, members: readonly Handle[]): Effects {
  const effects = noEffects();
  const pool = after.pool.metadata.name;
  const fault = whyNeverBuilds(after.context, after.pool);
  const earlier = before && whyNeverBuilds(before.context, before.pool);
  if (fault && (fault.message !== earlier?.message || fault.reason === 'EtaDisabled'))
    effects.failing.push({ pool, reason: fault.reason, message: fault.message });
  if (!before && !fault) {
    const { minAvailable = 0, paused } = after.pool.spec;
    effects.notes.push(
      `ResourcePool ${pool} is new, and will build its warm handles (minAvailable: ${minAvailable})` +
        `${paused ? ' once it is resumed' : ''}. Their objects are not counted here; poolkeeper render shows them.`,
    );
  }
  if (members.length === 0) return effects;
  const [last, next] = [before && new Build(before.context, before.pool), new Build(after.context, after.pool)];
  const assumed = before?.pool.status?.assumedBuild ?? last?.hash;
  for (const member of members) {
    if (next.isOutdated(member, assumed) && !last?.isOutdated(member, assumed))
      effects.outdated.push({ handle: member.metadata.name, pool });
  }
  return effects;
}
