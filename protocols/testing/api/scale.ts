// The scale subresource: a view of an object's replica count.
import { valueAt } from '../../json/pointer.js';
import { isObject, type Json, type JsonObject } from '../../json/value.js';
import type { AnyObject, Served } from './kinds.js';
import { mergePatch } from './patches.js';
import { cause, invalid } from './refusals.js';

export function scaleOf({ scale }: Served, object: AnyObject): JsonObject {
  const at = (path?: string): Json | undefined => (path ? valueAt(object, path.replaceAll('.', '/')) : undefined);
  const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
  const [replicas, selector] = [at(scale?.specReplicasPath), at(scale?.labelSelectorPath)];
  return {
    apiVersion: 'autoscaling/v1',
    kind: 'Scale',
    metadata: { name, ...(namespace && { namespace }), uid, resourceVersion, creationTimestamp },
    spec: replicas ? { replicas } : {},
    status: { replicas: at(scale?.statusReplicasPath) ?? 0, ...(selector ? { selector } : {}) },
  };
}

/** Changes the object as a write of that Scale asks, guard included. */
export function withScale(served: Served, object: AnyObject, scale: JsonObject): JsonObject {
  const replicas = valueAt(scale, '/spec/replicas') ?? 0;
  if (!Number.isInteger(replicas) || (replicas as number) < 0) {
    const message = `Invalid value: ${JSON.stringify(replicas)}: must be greater than or equal to 0`;
    throw invalid(served, object.metadata.name, [cause('spec.replicas', message)]);
  }
  const keys = served.scale!.specReplicasPath.split('.').slice(1);
  const patch = keys.reduceRight<Json>((value, key) => ({ [key]: value }), replicas) as JsonObject;
  const resourceVersion = (isObject(scale.metadata) && scale.metadata.resourceVersion) || null;
  return mergePatch(object as unknown as JsonObject, { ...patch, metadata: { resourceVersion } });
}
