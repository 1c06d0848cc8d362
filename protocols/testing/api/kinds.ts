// What the in-memory API knows about a kind, and how a CRD says it.
import type { JsonObject } from '../../json/value.js';
import type { ResourceInfo } from '../../kubernetes/api.js';
import type { Schema } from '../../kubernetes/crd-schema.js';
import type { Kind, KubernetesObject } from '../../kubernetes/object.js';

/** Any object at all. */
export type AnyObject = KubernetesObject & Record<string, unknown>;

export interface ScalePaths {
  readonly specReplicasPath: string;
  readonly statusReplicasPath: string;
  readonly labelSelectorPath?: string;
}

/** A kind in one group version. */
export interface Served extends ResourceInfo {
  /** Names the collection that holds its objects, which all its versions share. */
  readonly collection: string;
  readonly isCustom: boolean;
  readonly hasGeneration: boolean;
  readonly nameRule: NameRule;
  readonly shortNames?: readonly string[];
  readonly schema?: Schema;
  readonly scale?: ScalePaths;
  readonly selectableFields?: readonly string[];
  /** The apiVersion that objects are stored in, and the top-level fields that have other names there. */
  readonly storedAs?: { readonly apiVersion: string; readonly fields?: Readonly<Record<string, string>> };
  /** Fills in what the real server would, in place, on every write. */
  readonly prepare?: (object: JsonObject) => void;
}

export interface KindOptions {
  /** The kind in lower case with an English plural ending, unless given. */
  readonly plural?: string;
  /** True unless given. */
  readonly namespaced?: boolean;
  /** Whether it has a status subresource. True unless given. */
  readonly status?: boolean;
  readonly scale?: ScalePaths;
  /** Without one, every field is kept. */
  readonly schema?: Schema;
}

export interface CustomResourceDefinition extends KubernetesObject {
  spec: {
    group: string;
    scope: 'Namespaced' | 'Cluster';
    names: { kind: string; plural: string; shortNames?: string[] };
    versions: {
      name: string;
      served: boolean;
      storage: boolean;
      schema?: { openAPIV3Schema?: Schema };
      subresources?: { status?: object; scale?: ScalePaths };
      selectableFields?: { jsonPath: string }[];
    }[];
  };
}

export const CRD: Kind = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

export function pluralOf(kind: string): string {
  return `${kind
    .toLowerCase()
    .replace(/(?<=[^aeiou])y$/, 'ie')
    .replace(/(s|x|ch|sh)$/, '$1e')}s`;
}

/** A CRD for a kind, which a real server takes too. */
export function crdFor(
  { apiVersion, kind }: Kind,
  options: KindOptions = {},
): Kind & { metadata: { name: string } } & Pick<CustomResourceDefinition, 'spec'> {
  const { plural = pluralOf(kind), namespaced = true, status = true, scale, schema } = options;
  const [group = '', name = ''] = apiVersion.split('/');
  const version = {
    name,
    served: true,
    storage: true,
    schema: { openAPIV3Schema: schema ?? { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
    subresources: { ...(status && { status: {} }), ...(scale && { scale }) },
  };
  return {
    ...CRD,
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: namespaced ? 'Namespaced' : 'Cluster', names: { kind, plural }, versions: [version] },
  };
}

export function servedBy({ metadata, spec }: CustomResourceDefinition): Served[] {
  const stored = spec.versions.find(({ storage }) => storage)!;
  return spec.versions
    .filter(({ served }) => served)
    .map((version) => ({
      apiVersion: `${spec.group}/${version.name}`,
      kind: spec.names.kind,
      plural: spec.names.plural,
      shortNames: spec.names.shortNames,
      namespaced: spec.scope === 'Namespaced',
      subresources: (['status', 'scale'] as const).filter((name) => version.subresources?.[name]),
      collection: metadata.name,
      isCustom: true,
      hasGeneration: true,
      nameRule: 'subdomain',
      schema: version.schema?.openAPIV3Schema,
      scale: version.subresources?.scale,
      selectableFields: version.selectableFields?.map(({ jsonPath }) => jsonPath.slice(1)),
      storedAs: version === stored ? undefined : { apiVersion: `${spec.group}/${stored.name}` },
    }));
}

export function toStored<T extends Kind>({ storedAs }: Served, object: T): T {
  return storedAs ? renamed(object, storedAs.apiVersion, Object.entries(storedAs.fields ?? {})) : object;
}

export function fromStored<T extends Kind>({ apiVersion, storedAs }: Served, object: T): T {
  if (object.apiVersion === apiVersion) return object;
  const fields = Object.entries(storedAs?.fields ?? {}).map(([here, there]) => [there, here] as const);
  return renamed(object, apiVersion, fields);
}

function renamed<T extends Kind>(object: T, apiVersion: string, fields: (readonly [string, string])[]): T {
  const names = new Map(fields);
  const entries = Object.entries(object).map(([key, value]) => [names.get(key) ?? key, value as unknown]);
  return { ...(Object.fromEntries(entries) as T), apiVersion };
}

/** `path` is the loosest: RBAC kinds and core Events take any name that fits in a URL. */
export type NameRule = 'subdomain' | 'label' | 'path';
