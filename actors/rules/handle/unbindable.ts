// Whether a failed bind is the handle's fault or the claim's. A claim can make any bind fail, so the handle is blamed
// only if it fails in the same way for a stand-in that asks for nothing but what the handle already is (H37).
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Handle } from '../../../protocols/api/resources.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import type { BindRequest } from '../../../protocols/messages/handle.js';

export function standInRequest(names: Names, { metadata, spec }: Handle, at: number): BindRequest {
  const { name, uid, namespace, creationTimestamp } = metadata;
  const { provider, resources: entries = [] } = spec;
  const claim: Claim = {
    ...names.kinds.claim,
    metadata: { name, uid, namespace, creationTimestamp, resourceVersion: '1' },
    spec: provider ? { provider } : { resources: entries },
    status: { provider, resources: entries.map(({ name, provider }) => ({ name, provider })) },
  };
  return { name, uid, claim, entries, at };
}

/** What an unbound handle's status says of the fault that keeps it from being bound, if it has one. */
export function bindFaultOf({ spec, status }: Handle): string | undefined {
  const degraded = conditionOf(status?.conditions, 'Degraded');
  return !spec.resourceClaim && degraded?.reason === 'Unbindable' ? degraded.message : undefined;
}
