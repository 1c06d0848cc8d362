// An object's home decides its replica. A claim, its handle and their resources share one, as do a pool, its
// scalings and its warm handles. A handle therefore moves once, when it is bound.
import type { Handle } from '../api/resources.js';
import { keyOf } from '../kubernetes/object.js';

export const SUPERVISOR_HOME = 'supervisor';

export function claimHome(key: string): string {
  return `claim:${key}`;
}

export function poolHome(name: string): string {
  return `pool:${name}`;
}

export function handleHome({ metadata, spec }: Handle): string {
  if (spec.resourceClaim) return claimHome(keyOf(spec.resourceClaim));
  return spec.resourcePool ? poolHome(spec.resourcePool.name) : `handle:${metadata.name}`;
}
