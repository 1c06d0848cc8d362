// Whether a pool can build at all, as far as its definition and its providers' tell.
import type { Handle, Pool, Provider } from '../../../protocols/api/resources.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { regenerated } from '../handle/entries.js';
import { newHandle } from '../handle/spec.js';
import { attempt, Problem } from '../problems.js';
import { providerOfEntry, type Context } from '../provider/context.js';
import { buildDefinition } from '../provider/definition.js';
import { isDropped } from '../provider/dropped.js';
import { isObjectProvider, waitsForClaim } from '../provider/objects.js';
import { memberTemplateOf } from './member.js';
import { SAMPLE_NAME } from './sample.js';

/** A handle such as the pool makes, as if it had been stored. Throws if there can be none. */
export function trialMember(context: Context, pool: Pool, name: string, uid: string): Handle {
  const bare = newHandle(context.names, name, memberTemplateOf(context, pool).spec);
  const metadata = { ...bare.metadata, uid, resourceVersion: '1', creationTimestamp: toTimestamp(context.now) };
  const { handle } = regenerated(context, { ...bare, metadata }, undefined);
  if (handle.spec.resources?.length) return handle;
  throw new Problem('NoResources', `ResourceProvider ${pool.spec.provider?.name} generates no entry with these values`);
}

export function whyNeverBuilds(live: Context, pool: Pool): Problem | undefined {
  const context = { ...live, seed: SAMPLE_NAME };
  const problems: Problem[] = [];
  attempt(problems, () => {
    const handle = trialMember(context, pool, SAMPLE_NAME, SAMPLE_NAME);
    for (const index of handle.spec.resources!.keys()) {
      if (isDropped(context.names, handle, index) || needsMore(providerOfEntry(context, handle, index), handle, index))
        continue;
      buildDefinition(context, { handle, index, states: [], references: [], fixed: false, variables: {} });
    }
  });
  return problems[0];
}

/** Its object waits for a claim, or may be made from other objects, which only a cluster has. */
function needsMore(provider: Provider, handle: Handle, index: number): boolean {
  const { spec } = provider;
  return (
    (isObjectProvider(provider) && provider.uses.needs.length > 0) ||
    waitsForClaim(provider, handle.spec.resources![index]!) ||
    (spec.linkedResourceProviders ?? []).some(({ templateVars }) => templateVars?.length) ||
    /resource_(states|references)|resource_handle\W+status/.test(
      JSON.stringify([spec.override, spec.vars, handle.spec.vars]),
    )
  );
}
