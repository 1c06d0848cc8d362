// One evaluation of what a tenant wrote is bounded, but a tenant can write a thousand claims. So each namespace
// may spend only a share of the process's time on evaluations; beyond it, that namespace's reconciles wait.
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import type { Result } from '../kernel/controller-options.js';

export const TENANT_SHARE = 0.25;
export const TENANT_BURST_MS = 250;
const SPREAD_MS = 1000;

export class TenantTime {
  readonly #runtime: Runtime;
  /** When each namespace will have earned back what it has spent. The least recently charged come first. */
  readonly #evenAt = new Map<string, number>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Puts a reconcile off if its namespace has had its share. Ask right before spending, with no await between. */
  deferral({ metadata }: KubernetesObject): Result | undefined {
    const { clock, random } = this.#runtime;
    const evenAt = this.#evenAt.get(metadata.namespace ?? '') ?? -Infinity;
    const wait = evenAt - clock.monotonic() - TENANT_BURST_MS / TENANT_SHARE;
    return wait > 0 ? { requeueAfterMs: wait + random.fraction() * SPREAD_MS } : undefined;
  }

  spend<T>({ metadata: { namespace = '' } }: KubernetesObject, evaluate: () => T): T {
    const { clock } = this.#runtime;
    const start = clock.monotonic();
    try {
      return evaluate();
    } finally {
      // Anything longer was the process being paused, which is not the tenant's doing.
      const spent = Math.min(clock.monotonic() - start, TENANT_BURST_MS);
      const evenAt = Math.max(start, this.#evenAt.get(namespace) ?? start) + spent / TENANT_SHARE;
      this.#evenAt.delete(namespace);
      for (const [other, at] of this.#evenAt) {
        if (at > start) break;
        this.#evenAt.delete(other);
      }
      this.#evenAt.set(namespace, evenAt);
    }
  }
}
