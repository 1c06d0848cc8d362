import type { Condition, Kind, KubernetesObject } from '../../../protocols/kubernetes/object.js';
import type { StandardSchema } from './schema.js';

/** An object of a kind that is known only at run time. */
export interface UntypedObject extends KubernetesObject {
  [field: string]: unknown;
}

/** A kind that carries the type of its objects, so that the type is written once. */
export interface KindOf<T extends KubernetesObject> extends Kind {
  /** Never set. */
  readonly objectType?: T;
  /** Not enumerable, so that a kind can be spread into an object or a reference. */
  readonly resource?: Resource;
}

/** The type of a kind's objects, as in `ObjectOf<typeof Pods>`. */
export type ObjectOf<K extends KindOf<KubernetesObject>> = NonNullable<K['objectType']>;

/** What printing manifests needs to know of a kind, since it has no cluster to ask. */
export interface ResourceNames {
  readonly plural: string;
  /** `Namespaced` unless given. */
  readonly scope?: 'Namespaced' | 'Cluster';
}

export interface PrinterColumn {
  readonly name: string;
  readonly type: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  readonly jsonPath: string;
  readonly description?: string;
  readonly priority?: number;
}

/** A kind of your own. Its schemas give both the type of its objects and its CRD. */
export interface CustomResource<Spec = unknown, Status = unknown> extends ResourceNames {
  readonly spec: StandardSchema<Spec>;
  /** The fields beside those of the summary. Each is optional, because they are written one by one. */
  readonly status?: StandardSchema<Status>;
  readonly shortNames?: readonly string[];
  readonly columns?: readonly PrinterColumn[];
  /** For `kubectl scale`. */
  readonly scale?: {
    readonly specReplicasPath: string;
    readonly statusReplicasPath: string;
    readonly labelSelectorPath?: string;
  };
}

export type Resource = ResourceNames & Partial<CustomResource>;

export interface CustomObject<Spec, Status> extends KubernetesObject {
  spec: Spec;
  status?: Partial<Status> & {
    reason?: string;
    message?: string;
    lastUpdate?: string;
    conditions?: Partial<Condition>[];
  };
}

export function defineKind<Spec, Status = unknown>(
  apiVersion: string,
  kind: string,
  resource: CustomResource<Spec, Status>,
): KindOf<CustomObject<Spec, Status>>;
export function defineKind<T extends KubernetesObject = UntypedObject>(
  apiVersion: string,
  kind: string,
  names?: ResourceNames,
): KindOf<T>;
export function defineKind(apiVersion: string, kind: string, resource?: Resource): KindOf<KubernetesObject> {
  if (resource && !/^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/.test(resource.plural ?? ''))
    throw new RangeError(`${kind} needs a plural in lowercase, not ${JSON.stringify(resource.plural)}`);
  if ([resource?.spec, resource?.status].some((schema) => schema && !schema['~standard']?.jsonSchema))
    throw new TypeError(`The schemas of ${kind} must implement Standard JSON Schema, as those of zod 4.2 do`);
  return Object.defineProperty({ apiVersion, kind }, 'resource', { value: resource });
}

export function groupAndVersionOf({ apiVersion }: Kind): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: apiVersion.slice(0, Math.max(0, slash)), version: apiVersion.slice(slash + 1) };
}

export function isSameKind(a: Kind, b: Kind): boolean {
  return a.kind === b.kind && a.apiVersion === b.apiVersion;
}
