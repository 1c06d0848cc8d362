// Reads an installation with whatever rights the user has. What is forbidden is left out, and is not an error.
import { Names, type KindName } from '../../protocols/api/names.js';
import type { KubernetesApi, Scope } from '../../protocols/kubernetes/api.js';
import { isForbidden, isKindNotServed } from '../../protocols/kubernetes/errors.js';
import type { Kind, KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { OpenApi } from './connection.js';

export type Reader = Pick<OpenApi, 'names' | 'namespace' | 'isOperatorNamespaceGiven'> & {
  readonly api: KubernetesApi;
};

/** Undefined if the user may not. */
export async function listIfAllowed<T extends KubernetesObject>(
  api: KubernetesApi,
  kind: Kind,
  scope: Scope,
): Promise<T[] | undefined> {
  try {
    return await api.list<T>(kind, scope);
  } catch (error) {
    if (isForbidden(error)) return undefined;
    throw error;
  }
}

export async function requireKind({ api, names }: Reader, kind: KindName): Promise<void> {
  try {
    await api.resolve(names.kinds[kind]);
  } catch (error) {
    if (!isKindNotServed(error)) throw error;
    const what = `${names.kinds[kind].kind} in ${names.domain}`;
    throw new Error(`this cluster has no ${what}; are the CRDs installed, and is --domain right?`, { cause: error });
  }
}

export function inNamespace({ domain, kinds }: Names, namespace: string): Names {
  return new Names(namespace, domain, kinds.claim.apiVersion.slice(domain.length + 1));
}

/** The names, with the operator's namespace as given, else as `hint` has it, else where most providers are. */
export async function locateOperator(reader: Reader, hint?: string): Promise<Names> {
  const { names, isOperatorNamespaceGiven } = reader;
  if (isOperatorNamespaceGiven) return names;
  return inNamespace(names, hint || (commonest(await providerNamespaces(reader)) ?? names.namespace));
}

/** The namespace of each provider that the user may list. */
export async function providerNamespaces(reader: Reader): Promise<(string | undefined)[]> {
  const { api, names } = reader;
  const providers =
    (await listIfAllowed(api, names.kinds.provider, {})) ??
    (await listIfAllowed(api, names.kinds.provider, { namespace: reader.namespace }));
  return (providers ?? []).map(({ metadata }) => metadata.namespace);
}

export function commonest<T>(values: readonly T[]): T | undefined {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0];
}
