// A real installation. Nothing here writes: it only makes sure that a run has what it needs.
import type { JsonObject } from '../../../protocols/json/value.js';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import { connect } from '../../../protocols/kubernetes/connect.js';
import { isKindNotServed } from '../../../protocols/kubernetes/errors.js';
import type { Runtime } from '../../../protocols/runtime/runtime.js';
import type { Target } from '../../load/namespaces.js';
import { namesOf, targetOf, type ConnectionFlags, type TargetFlags } from '../connection.js';

export interface ClusterFlags extends ConnectionFlags {
  readonly provider?: string;
  readonly pool?: string;
  readonly parameter?: JsonObject;
}

const MAX_LISTED = 10;

/** The current context is never used: it may be production. */
export async function openContext(flags: TargetFlags, runtime: Runtime): Promise<KubernetesClient> {
  if (!flags.context) throw new Error('name the cluster with --context: a load test never uses the current context');
  const { transport } = await connect(targetOf(flags));
  return new KubernetesClient(transport, runtime, { retries: 3, maxInFlight: 64 });
}

export async function openCluster(flags: ClusterFlags, runtime: Runtime): Promise<Target> {
  const names = namesOf(flags);
  const api = await openContext(flags, runtime);
  const choose = async (kind: 'provider' | 'pool', name: string | undefined): Promise<string> => {
    const all = await api.list(names.kinds[kind], { namespace: names.namespace });
    const known = all.map(({ metadata }) => metadata.name);
    if (name && known.includes(name)) return name;
    const what = names.kinds[kind].kind;
    const need = name ? `there is no ${what} ${name}` : `name a ${what} to claim from with --${kind}`;
    const choice = known.slice(0, MAX_LISTED).join(', ') || 'none (is --operator-namespace right?)';
    throw new Error(`${need}; the namespace ${names.namespace} has ${choice}${known[MAX_LISTED] ? ' and more' : ''}`);
  };
  try {
    const name = await choose('provider', flags.provider);
    return {
      kind: 'cluster',
      description: `ResourceProvider ${name} in context ${flags.context}`,
      api,
      names,
      provider: { name, parameterValues: flags.parameter },
      pool: flags.pool && (await choose('pool', flags.pool)),
      close: async () => api.close(),
    };
  } catch (error) {
    api.close();
    if (!isKindNotServed(error)) throw error;
    throw new Error(`context ${flags.context} does not serve ${names.domain}: install poolkeeper, or give --domain`);
  }
}
