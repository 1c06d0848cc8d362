// The installation under load, the namespaces that a run makes in it, watched by an audit, and their removal.
import type { Names } from '../../protocols/api/names.js';
import type { Claim, Handle, ProviderChoice } from '../../protocols/api/resources.js';
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import { isForbidden } from '../../protocols/kubernetes/errors.js';
import { isTerminating, referenceTo } from '../../protocols/kubernetes/object.js';
import { waitUntil, type Clock } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import { Audit } from './audit.js';
import { NAMESPACE, runLabel } from './claim-client.js';
import { Mirror } from './mirror.js';
import type { Site } from './plan.js';

export class RunNamespaces {
  readonly audit: Audit;
  /** Selects the run's namespaces and claims. */
  readonly selector: string;
  readonly #target: Target;
  readonly #run: string;
  readonly #names: readonly string[];
  /** Those that may exist. */
  readonly #attempted = new Set<string>();
  #mirrors: (Mirror<Claim> | Mirror<Handle>)[] = [];

  constructor(target: Target, run: string, namespaces: number) {
    this.#target = target;
    this.#run = run;
    this.#names = Array.from({ length: namespaces }, (_, index) => `poolkeeper-load-${run}-${index}`);
    this.selector = `${runLabel(target.names)}=${run}`;
    this.audit = new Audit({ namespaces: this.#names, provider: target.provider.name, poolSize: target.poolSize });
  }

  /** Call `clear` afterwards, even if this fails. */
  async prepare(): Promise<Site> {
    const { api, names, kind, provider, pool } = this.#target;
    const { audit, selector: labelSelector } = this;
    this.#mirrors = [
      new Mirror<Claim>(api, names.kinds.claim, { labelSelector }, audit.seeClaim.bind(audit)),
      new Mirror<Handle>(api, names.kinds.handle, { namespace: names.namespace }, audit.seeHandle.bind(audit)),
    ];
    await Promise.all(this.#mirrors.map(({ loaded }) => loaded));
    const namespaces = [];
    for (const name of this.#names) {
      this.#attempted.add(name);
      const metadata = { name, labels: { [runLabel(names)]: this.#run } };
      const created = await api.create({ ...NAMESPACE, metadata }).catch((error: unknown) => {
        if (isForbidden(error)) this.#attempted.delete(name);
        throw new Error(`a run needs namespaces of its own: ${messageOf(error)}`);
      });
      namespaces.push({ name, uid: created.metadata.uid });
    }
    const version = names.kinds.claim.apiVersion.split('/')[1]!;
    return { target: kind, run: this.#run, domain: names.domain, version, provider, pool, namespaces };
  }

  /**
   * Deletes the claims, gives the operator that long to take their handles away, and deletes the namespaces.
   * It never throws, and gives what it could not do.
   */
  async clear(clock: Clock, settleMs: number): Promise<string[]> {
    const { api, names } = this.#target;
    const failures = new Set<string>();
    const failed = (what: string) => (error: unknown) => void failures.add(`Could not ${what}: ${messageOf(error)}`);
    if (this.#attempted.size > 0) {
      const claims = await api
        .list(names.kinds.claim, { labelSelector: this.selector })
        .catch(failed('list the claims'));
      const ours = (claims ?? []).filter((claim) => this.#attempted.has(claim.metadata.namespace!));
      const deletions = ours.filter((claim) => !isTerminating(claim)).map((claim) => api.delete(referenceTo(claim)));
      await Promise.allSettled(deletions);
      const unsettled = (): string[] => this.#target.unsettled?.() ?? [];
      if (claims) {
        await waitUntil(clock, () => this.audit.isEmpty && unsettled().length === 0, settleMs);
        this.audit.reportLeaks();
        for (const text of unsettled()) this.audit.breach('I5', text);
      }
    }
    for (const mirror of this.#mirrors) mirror.stop();
    await Promise.all(
      [...this.#attempted].map((name) => api.delete({ ...NAMESPACE, name }).catch(failed(`delete namespace ${name}`))),
    );
    return [...failures];
  }
}

/** An installation that is ready to be loaded. */
export interface Target {
  readonly kind: 'cluster' | 'bus';
  /** For the report. */
  readonly description: string;
  readonly api: KubernetesApi;
  readonly names: Names;
  readonly provider: ProviderChoice;
  readonly pool?: string;
  /** Known only if the pool is the run's own. */
  readonly poolSize?: number;
  /** A few of those that its replicas have logged. */
  readonly errors?: ReadonlySet<string>;
  /** What is amiss besides the run's claims and their handles. Empty once everything has settled. */
  unsettled?(): string[];
  /** Starts a measurement. The result gives the share of the time since in which each thread was busy. */
  meterThreads?(): () => Record<string, number>;
  close(): Promise<void>;
}
