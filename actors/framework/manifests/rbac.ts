// The least that an operator must be granted, from what it has declared.
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import type { Definition } from '../definition/definition.js';
import { Events } from '../object/built-in.js';
import { groupAndVersionOf, type KindOf, type Resource } from '../object/kinds.js';
import type { Manifest } from './crd.js';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';

export interface Grant {
  readonly kind: KindOf<KubernetesObject>;
  readonly verbs: readonly Verb[];
  readonly subresource?: string;
  /** In this namespace only, whichever the operator serves. */
  readonly namespace?: string;
  /** On the object of this name only. */
  readonly name?: string;
}

const RBAC = 'rbac.authorization.k8s.io';

export function grantsOf<T extends KubernetesObject, Memo>({
  name,
  kind,
  watched,
  declaration,
}: Definition<T, Memo>): Grant[] {
  if (declaration?.dependents && !declaration.kinds)
    throw new TypeError(`${name} must list the kinds of its dependents in \`kinds\`, so that they can be granted`);
  return [
    { kind, verbs: ['get', 'list', 'watch', 'patch'] },
    { kind, verbs: ['patch'], subresource: 'status' },
    // The events of an object that has no namespace go to the default one (R46).
    { kind: Events, verbs: ['create'], namespace: kind.resource?.scope === 'Cluster' ? 'default' : undefined },
    ...watched.map(({ kind }): Grant => ({ kind, verbs: ['list', 'watch'] })),
    ...(declaration?.kinds ?? []).map((kind): Grant => ({
      kind,
      verbs: ['get', 'list', 'watch', 'create', 'patch', 'delete'],
    })),
  ];
}

export function resourceOf({ kind, resource }: KindOf<KubernetesObject>): Resource {
  if (resource) return resource;
  throw new TypeError(
    `Manifests need the plural of ${kind}: give it to defineKind, as in { plural: '${kind.toLowerCase()}s' }`,
  );
}

/**
 * A service account, with a role in each namespace that needs one, and a cluster role for the rest.
 *
 * @param served the namespaces that the operator serves, if it does not serve all
 */
export function rbacOf(
  name: string,
  home: string,
  grants: readonly Grant[],
  served: readonly string[] | undefined,
): Manifest[] {
  const placesOf = ({ kind, namespace }: Grant): readonly (string | undefined)[] =>
    resourceOf(kind).scope === 'Cluster' ? [undefined] : namespace ? [namespace] : (served ?? [undefined]);
  const roles = [...new Set(grants.flatMap(placesOf))].flatMap((namespace) => {
    const [apiVersion, kind, metadata] = [
      `${RBAC}/v1`,
      namespace ? 'Role' : 'ClusterRole',
      { name, ...(namespace && { namespace }) },
    ];
    const subjects = [{ kind: 'ServiceAccount', name, namespace: home }];
    return [
      { apiVersion, kind, metadata, rules: rulesOf(grants.filter((grant) => placesOf(grant).includes(namespace))) },
      { apiVersion, kind: `${kind}Binding`, metadata, roleRef: { apiGroup: RBAC, kind, name }, subjects },
    ];
  });
  return [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace: home } }, ...roles];
}

function rulesOf(grants: readonly Grant[]): object[] {
  const rules = new Map<
    string,
    { apiGroups: string[]; resources: string[]; resourceNames?: string[]; verbs: Verb[] }
  >();
  for (const { kind, verbs, subresource, name } of grants) {
    const { group } = groupAndVersionOf(kind);
    const resource = resourceOf(kind).plural + (subresource ? `/${subresource}` : '');
    const key = `${group} ${resource} ${name ?? ''}`;
    rules.set(key, {
      apiGroups: [group],
      resources: [resource],
      ...(name && { resourceNames: [name] }),
      verbs: [...new Set([...(rules.get(key)?.verbs ?? []), ...verbs])],
    });
  }
  return [...rules.values()];
}
