// Where a worker makes its claims and hears what becomes of them.
import { Names } from '../../protocols/api/names.js';
import type { Claim } from '../../protocols/api/resources.js';
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import { ApiError, isAlreadyExists } from '../../protocols/kubernetes/errors.js';
import { isTerminating, keyOf } from '../../protocols/kubernetes/object.js';
import { Mirror } from './mirror.js';
import type { Plan, Site } from './plan.js';

/** A claim's state. Keys are `namespace/name`. */
export interface Sighting {
  readonly key: string;
  readonly state: 'waiting' | 'bound' | 'ready' | 'terminating' | 'gone';
  /** Why it is not ready, if its status says. */
  readonly why?: string;
}

export interface ClaimClient {
  create(key: string): Promise<void>;
  delete(key: string): Promise<void>;
  /** Calls off the requests that have not been sent. */
  close(): void;
}

export type OpenClaims = (plan: Plan, see: (sighting: Sighting) => void) => Promise<ClaimClient>;

export const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' } as const;

/** On the run's namespaces and claims, with the run's id. */
export const runLabel = ({ domain }: Pick<Site, 'domain'>): string => `${domain}/load-run`;

/** It refuses namespaces that the run did not make, whatever the plan says. */
export function claimsOn(api: KubernetesApi): OpenClaims {
  return async ({ site, index }, see) => {
    for (const { name, uid } of site.namespaces) {
      const { metadata } = (await api.get({ ...NAMESPACE, name })) ?? {};
      if (metadata?.uid !== uid || metadata.labels?.[runLabel(site)] !== site.run)
        throw new Error(
          `Its context does not lead to the coordinator's cluster: the run's namespace ${name} is not there`,
        );
    }
    const { kinds, keys } = new Names('', site.domain, site.version);
    const labels = { [runLabel(site)]: site.run, [`${site.domain}/load-worker`]: String(index) };
    const annotations = site.pool ? { [keys.poolName]: site.pool } : undefined;
    const labelSelector = Object.entries(labels)
      .map((pair) => pair.join('='))
      .join(',');
    const claims = new Mirror<Claim>(api, kinds.claim, { labelSelector }, (claim, isGone) => see(sight(claim, isGone)));
    await claims.loaded.catch((error: unknown) => {
      claims.stop();
      throw error;
    });

    const closing = new AbortController();
    const call = { signal: closing.signal };
    const place = (key: string): { namespace: string; name: string } => {
      const [namespace = '', name = ''] = key.split('/');
      if (!site.namespaces.some((each) => each.name === namespace)) throw new Error(`${key} is not part of the run`);
      return { namespace, name };
    };
    return {
      async create(key) {
        const metadata = { ...place(key), labels, annotations };
        try {
          await api.create<Claim>({ ...kinds.claim, metadata, spec: { provider: site.provider } }, call);
        } catch (error) {
          if (!(error instanceof ApiError && isAlreadyExists(error) && error.mayHaveApplied)) throw error;
        }
      },
      delete: async (key) => void (await api.delete({ ...kinds.claim, ...place(key) }, call)),
      close() {
        closing.abort();
        claims.stop();
      },
    };
  };
}

function sight(claim: Claim, isGone: boolean): Sighting {
  const { metadata, status } = claim;
  const key = keyOf(metadata);
  if (isGone || isTerminating(claim)) return { key, state: isGone ? 'gone' : 'terminating' };
  const condition = status?.conditions?.find(({ type }) => type === 'Ready');
  if (status?.resourceHandle && (status.ready || condition?.status === 'True')) return { key, state: 'ready' };
  const silence = status ? undefined : 'it has no status; is the operator running?';
  const why = status?.provider?.validationErrors?.[0] ?? condition?.message ?? silence;
  return { key, state: status?.resourceHandle ? 'bound' : 'waiting', why: why?.slice(0, 300) };
}
