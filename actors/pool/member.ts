// The handle that a pool makes (PL2 to PL4).
import type { Handle, Pool, Scaling } from '../../protocols/api/resources.js';
import { wholeSeconds } from '../../protocols/api/time.js';
import { toTimestamp } from '../../protocols/kubernetes/object.js';
import { newHandle, regenerated } from '../handle/spec.js';
import { attempt, Problem } from '../installation/problems.js';
import { withMetadata } from '../kernel/metadata.js';
import { requireProvider, type Context } from '../provider/context.js';
import { lifespanMs } from '../provider/lifespan.js';

export interface Blueprint {
  readonly spec: Handle['spec'];
  /** How long a member lasts unclaimed; 0 if for ever. */
  readonly unclaimedMs: number;
}

export function blueprintOf(context: Context, { metadata, spec }: Pool): Blueprint {
  if (!spec.provider && !spec.resources?.length) {
    throw new Problem('InvalidSpec', `ResourcePool ${metadata.name} has neither spec.provider nor spec.resources`);
  }
  const provider = spec.provider && requireProvider(context, spec.provider.name);
  const { unclaimed = '', ...lifespan } = spec.lifespan ?? provider?.spec.lifespan ?? {};
  const unclaimedMs = lifespanMs(unclaimed);
  if (unclaimedMs === undefined)
    throw new Problem('InvalidDuration', `Failed to parse unclaimed time interval: ${unclaimed}`);
  return {
    unclaimedMs,
    spec: {
      resourcePool: context.names.reference('pool', metadata.name),
      vars: spec.vars ?? {},
      provider: spec.provider,
      resources: spec.provider ? undefined : spec.resources,
      preferenceScore: spec.preferenceScore,
      resourceAnnotations: spec.resourceAnnotations,
      resourceLabels: spec.resourceLabels,
      lifespan: Object.keys(lifespan).length > 0 ? lifespan : undefined,
    },
  };
}

export function memberOf(context: Context, { spec, unclaimedMs }: Blueprint, name: string, scaling?: Scaling): Handle {
  const { names } = context;
  const lifespan = unclaimedMs
    ? { ...spec.lifespan, end: toTimestamp(wholeSeconds(context.now) + unclaimedMs) }
    : spec.lifespan;
  const bare = withMetadata(newHandle(names, name, { ...spec, lifespan }), {
    labels: { [names.keys.scalingName]: scaling?.metadata.name },
    annotations: { [names.keys.scalingUid]: scaling?.metadata.uid },
  });
  // Filling in the entries saves a write. If that fails, the handle's own pass says why.
  return attempt([], () => regenerated(context, bare, undefined).handle) ?? bare;
}
