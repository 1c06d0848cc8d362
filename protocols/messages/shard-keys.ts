// An object's shard key decides its replica. A claim, its handle and their resources share one, as do a pool, its
// scalings and its warm handles. A handle therefore moves once, when it is bound.
import type { Handle } from '../api/resources.js';
import { keyOf } from '../kubernetes/object.js';

export const SUPERVISOR_SHARD_KEY = 'supervisor';

export function claimShardKey(key: string): string {
  return `claim:${key}`;
}

export function poolShardKey(name: string): string {
  return `pool:${name}`;
}

export function providerShardKey(name: string): string {
  return `provider:${name}`;
}

export function handleShardKey({ metadata, spec }: Handle): string {
  if (spec.resourceClaim) return claimShardKey(keyOf(spec.resourceClaim));
  return spec.resourcePool ? poolShardKey(spec.resourcePool.name) : `handle:${metadata.name}`;
}
