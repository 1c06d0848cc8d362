// The handle that a pool makes (PL2 to PL4).
import type { Names } from '../../../protocols/api/names.js';
import type { Reason } from '../../../protocols/api/reasons.js';
import type { Handle, Pool, Scaling } from '../../../protocols/api/resources.js';
import { instantOf, wholeSeconds } from '../../../protocols/api/time.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import { isTerminating, toTimestamp } from '../../../protocols/kubernetes/object.js';
import type { MatchRequest } from '../../../protocols/messages/supervisor.js';
import { regenerated } from '../handle/entries.js';
import { newHandle } from '../handle/spec.js';
import { isUsable } from '../handle/status.js';
import { bindFaultOf } from '../handle/unbindable.js';
import { whyUnfit } from '../matching/miss.js';
import { attempt, Problem } from '../problems.js';
import { requireProvider, type Context } from '../provider/context.js';
import { lifespanMs } from '../provider/lifespan.js';
import { healthOf } from '../provider/views.js';
import { SAMPLE_NAME } from './sample.js';

export interface MemberTemplate {
  readonly spec: Handle['spec'];
  /** How long a member lasts unclaimed; 0 if for ever. */
  readonly unclaimedMs: number;
}

export function memberTemplateOf(context: Context, pool: Pool): MemberTemplate {
  const { metadata, spec } = pool;
  if (!spec.provider && !spec.resources?.length) {
    throw new Problem('InvalidSpec', `ResourcePool ${metadata.name} has neither spec.provider nor spec.resources`);
  }
  const provider = spec.provider && requireProvider(context, spec.provider.name);
  const { unclaimed = '', ...lifespan } = spec.lifespan ?? provider?.spec.lifespan ?? {};
  const unclaimedMs = lifespanMs(unclaimed);
  if (unclaimedMs === undefined)
    throw new Problem('InvalidDuration', `Failed to parse unclaimed time interval: ${unclaimed}`);
  const settings = Object.keys(lifespan).length > 0 ? lifespan : undefined;
  return { unclaimedMs, spec: { ...memberSpecOf(context.names, pool), lifespan: settings } };
}

/** All but the lifespan. */
export function memberSpecOf(names: Names, { metadata, spec }: Pool): Handle['spec'] {
  return {
    resourcePool: names.reference('pool', metadata.name),
    vars: spec.vars ?? {},
    provider: spec.provider,
    resources: spec.provider ? undefined : spec.resources,
    preferenceScore: spec.preferenceScore,
    resourceAnnotations: spec.resourceAnnotations,
    resourceLabels: spec.resourceLabels,
  };
}

export function unclaimedEnd(createdAt: number, unclaimedMs: number): string {
  return toTimestamp(wholeSeconds(createdAt) + unclaimedMs);
}

export function memberOf(
  context: Context,
  { spec, unclaimedMs }: MemberTemplate,
  name: string,
  scaling?: Scaling,
  hash?: string,
): Handle {
  const { names } = context;
  const lifespan = unclaimedMs ? { ...spec.lifespan, end: unclaimedEnd(context.now, unclaimedMs) } : spec.lifespan;
  const bare = withMetadata(newHandle(names, name, { ...spec, lifespan }), {
    labels: { [names.keys.scalingName]: scaling?.metadata.name },
    annotations: { [names.keys.scalingUid]: scaling?.metadata.uid, [names.keys.build]: hash },
  });
  // Filling in the entries saves a write. If that fails, the handle's own reconcile says why.
  return attempt([], () => regenerated(context, bare, undefined).handle) ?? bare;
}

/** Why a handle that the pool made now would not fit those entries, or undefined if it would. */
export function whyPoolUnfit(context: Context, pool: Pool, wanted: MatchRequest['entries']): string | undefined {
  const problems: Problem[] = [];
  const entries = attempt(problems, () => {
    const bare = newHandle(context.names, SAMPLE_NAME, memberTemplateOf(context, pool).spec);
    return regenerated({ ...context, seed: SAMPLE_NAME }, bare, undefined).handle.spec.resources;
  });
  if (!entries?.length) return problems[0]?.message ?? 'they have no entries';
  return whyUnfit(context.provider, entries, wanted);
}

/** What a pool needs to know of an unbound handle. */
export interface Membership {
  readonly pool: string;
  readonly isIgnored: boolean;
  readonly healthy?: boolean;
  readonly ready?: boolean;
  /** As ready as it can be without a claim, whether or not its providers have a readiness check. */
  readonly isUsable: boolean;
  /** A bind has failed through a fault of its own. */
  readonly isUnbindable: boolean;
  /** When the status of its Ready condition last changed. */
  readonly readinessSince?: number;
  /** It has a build annotation. */
  readonly hasBuildHash: boolean;
  readonly trouble?: { readonly reason: Reason; readonly message: string };
}

/** Whether it counts among the pool's ready handles. */
export const isReadyMember = ({ isUsable, isUnbindable }: Membership): boolean => isUsable && !isUnbindable;

export function membershipOf(names: Names, handle: Handle): Membership | undefined {
  const { resourceClaim, resourcePool } = handle.spec;
  if (resourceClaim || resourcePool?.namespace !== names.namespace || isTerminating(handle)) return undefined;
  const readiness = conditionOf(handle.status?.conditions, 'Ready');
  const trouble = conditionOf(handle.status?.conditions, 'Degraded');
  return {
    pool: resourcePool.name,
    isIgnored: names.isIgnored(handle),
    healthy: healthOf(handle),
    ready: handle.status?.ready,
    isUsable: isUsable(handle),
    isUnbindable: bindFaultOf(handle) !== undefined,
    readinessSince: instantOf(readiness?.lastTransitionTime),
    hasBuildHash: handle.metadata.annotations?.[names.keys.build] !== undefined,
    trouble: trouble && { reason: trouble.reason, message: trouble.message },
  };
}
