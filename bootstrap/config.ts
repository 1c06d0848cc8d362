// The operator's settings (O13, O14). Anything wrong stops start-up with one line that names the variable.
import type { Settings } from '../actors/replica/replica.js';
import type { LeaseName } from '../actors/sharding/election.js';
import { DEFAULT_DOMAIN, Names } from '../protocols/api/names.js';
import { httpReceiver, type PostEvent } from '../protocols/events/cloud-events.js';
import type { KubernetesApi } from '../protocols/kubernetes/api.js';
import { choiceFrom, integerFrom, switchFrom, textFrom, type Env } from './env.js';

export interface Config extends Settings {
  readonly quotaPoolsEnabled: boolean;
  readonly leaderElection: boolean;
  readonly metricsEnabled: boolean;
  readonly metricsPort: number;
}

const LABEL = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';
const YEAR_SECONDS = 365 * 86_400;

/** @param podNamespace the service account's namespace, when running in a pod */
export function namesFrom(env: Env, podNamespace?: string): Names {
  const namespace =
    podNamespace ?? textFrom(env, 'OPERATOR_NAMESPACE', new RegExp(`^${LABEL}$`), 'the name of a namespace');
  if (!namespace)
    throw new Error('OPERATOR_NAMESPACE must name the namespace that holds the providers, pools and handles');
  const domain = textFrom(
    env,
    'OPERATOR_DOMAIN',
    new RegExp(`^${LABEL}(\\.${LABEL})+$`),
    `an API group such as ${DEFAULT_DOMAIN}`,
  );
  return new Names(
    namespace,
    domain,
    textFrom(env, 'OPERATOR_VERSION', new RegExp(`^${LABEL}$`), 'an API version such as v1'),
  );
}

export function configFrom(env: Env, podNamespace?: string): Config {
  const interval = (name: string, seconds: number): number =>
    (integerFrom(env, name, 1, YEAR_SECONDS) ?? seconds) * 1000;
  // poolkeeper does the whole job in either mode. A worker mode would mean that Poolboy's manager started it.
  choiceFrom(env, 'OPERATOR_MODE', ['all-in-one', 'manager'], 'all-in-one');
  return {
    names: namesFrom(env, podNamespace),
    claimsIntervalMs: interval('MANAGE_CLAIMS_INTERVAL', 60),
    handlesIntervalMs: interval('MANAGE_HANDLES_INTERVAL', 60),
    poolsIntervalMs: interval('MANAGE_POOLS_INTERVAL', 10),
    refreshIntervalMs: interval('RESOURCE_REFRESH_INTERVAL', 600),
    etaEnabled: switchFrom(env, 'ETA_TEMPLATES_ENABLED'),
    strictTenancy: switchFrom(env, 'STRICT_TENANCY'),
    shardLabels: choiceFrom(env, 'SHARD_LABELS', ['true', 'false'], 'true') === 'true',
    quotaPoolsEnabled: switchFrom(env, 'QUOTA_POOLS_ENABLED'),
    leaderElection: switchFrom(env, 'LEADER_ELECTION'),
    clusterDomain: env.CLUSTER_DOMAIN ?? '',
    expiryWarningMs: (integerFrom(env, 'EXPIRY_WARNING_SECONDS', 0, YEAR_SECONDS) ?? 900) * 1000,
    postEvent: receiverFrom(env),
    metricsEnabled: (env.METRICS_ENABLED?.trim() || 'true').toLowerCase() === 'true',
    metricsPort: integerFrom(env, 'METRICS_PORT', 0, 65_535) ?? 9091,
  };
}

/** The errors do not repeat the values, which may be secrets. */
function receiverFrom(env: Env): PostEvent | undefined {
  const [text, token] = [env.EVENTS_URL?.trim(), env.EVENTS_TOKEN?.trim()];
  if (!text) return undefined;
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error('EVENTS_URL must be an http:// or https:// URL');
  if (url.username || url.password) throw new Error('EVENTS_URL cannot hold a user or password: set EVENTS_TOKEN');
  if (token && !/^[!-~]+$/.test(token)) throw new Error('EVENTS_TOKEN must be one word of printable ASCII');
  return httpReceiver(url, token);
}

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

/** The Lease by which an installation's replicas elect a leader. Installations of two domains can share a namespace. */
export function leaseOf({ namespace, domain }: Names): LeaseName {
  return { namespace, name: `poolkeeper.${domain}` };
}
