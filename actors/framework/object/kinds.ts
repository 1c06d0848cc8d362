import type { Kind, KubernetesObject } from '../../../protocols/kubernetes/object.js';

/** An object of a kind that is known only at run time. */
export interface UntypedObject extends KubernetesObject {
  [field: string]: unknown;
}

/** A kind that carries the type of its objects, so that the type is written once. */
export interface KindOf<T extends KubernetesObject> extends Kind {
  /** Never set. */
  readonly objectType?: T;
}

export function defineKind<T extends KubernetesObject = UntypedObject>(apiVersion: string, kind: string): KindOf<T> {
  return { apiVersion, kind };
}

export function groupAndVersionOf({ apiVersion }: Kind): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: apiVersion.slice(0, Math.max(0, slash)), version: apiVersion.slice(slash + 1) };
}

export function isSameKind(a: Kind, b: Kind): boolean {
  return a.kind === b.kind && a.apiVersion === b.apiVersion;
}
