import type { Names } from '../protocols/api/names.js';
import type { KubernetesApi } from '../protocols/kubernetes/api.js';
import type { Env } from './env.js';

/**
 * What scopes an installation's subjects and bucket on NATS. It holds the uid of the operator's namespace, so that
 * installations in two clusters can share a NATS although they have the same domain and namespace.
 */
export async function installationId(api: KubernetesApi, names: Names, env: Env): Promise<string> {
  if (env.NATS_INSTALLATION) return env.NATS_INSTALLATION;
  const namespace = await api.get({ apiVersion: 'v1', kind: 'Namespace', name: names.namespace });
  if (!namespace) throw new Error(`The operator's namespace, ${names.namespace}, does not exist`);
  return `${names.domain}/${namespace.metadata.uid}`;
}
