// The parts that all Kubernetes objects share, as plain JSON.

export interface Kind {
  readonly apiVersion: string;
  readonly kind: string;
}

export interface LabelRequirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Record<string, string>;
  matchExpressions?: LabelRequirement[];
}

export interface ObjectReference extends Kind {
  readonly name: string;
  readonly namespace?: string;
}

export interface OwnerReference extends Kind {
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

/** Metadata as it is sent. */
export interface DraftMetadata {
  name?: string;
  generateName?: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
}

/** Metadata as it is stored. The client drops `managedFields` from everything it receives. */
export interface Metadata extends DraftMetadata {
  name: string;
  uid: string;
  resourceVersion: string;
  creationTimestamp: string;
  generation?: number;
  deletionTimestamp?: string;
}

export interface KubernetesObject extends Kind {
  metadata: Metadata;
  status?: unknown;
}

/** An object that has not been stored yet. */
export type Draft<T extends KubernetesObject = KubernetesObject> = Omit<T, 'metadata'> & { metadata: DraftMetadata };

export interface Condition<R extends string = string> {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason: R;
  message: string;
  lastTransitionTime: string;
  observedGeneration?: number;
}

export function referenceTo({ apiVersion, kind, metadata: { name, namespace } }: KubernetesObject): ObjectReference {
  return namespace ? { apiVersion, kind, name, namespace } : { apiVersion, kind, name };
}

/** Empty for the core group. An object is its group, kind and name, whichever version it is read in. */
export function apiGroupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** Names an object among those of its kind. */
export function keyOf({ name, namespace }: { readonly name: string; readonly namespace?: string }): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** The reverse of `keyOf`. */
export function nameOf(key: string): { name: string; namespace?: string } {
  const slash = key.indexOf('/');
  return { name: key.slice(slash + 1), namespace: slash < 0 ? undefined : key.slice(0, slash) };
}

export function isTerminating(object: KubernetesObject): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

/** UTC with whole seconds, as Kubernetes writes times (O3). */
export function toTimestamp(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, -5)}Z`;
}
