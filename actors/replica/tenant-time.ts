// One evaluation of what a tenant wrote is bounded, but a tenant can write a thousand claims. So each namespace
// may spend only a share of the process's time on evaluations; beyond it, that namespace's reconciles wait.
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import { TurnEnded } from '../kernel/errors.js';
import type { Turn } from '../kernel/turn.js';

export const TENANT_SHARE = 0.25;
export const TENANT_BURST_MS = 250;
const SPREAD_MS = 1000;

type Pass = Pick<Turn<KubernetesObject>, 'object' | 'wakeIn'>;

export class TenantTime {
  readonly #runtime: Runtime;
  /** When each namespace will have earned back what it has spent. The least recently charged come first. */
  readonly #evenAt = new Map<string, number>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Ends the turn, and asks for another later, if its namespace has had its share. */
  admit(turn: Pass): void {
    const { clock, random } = this.#runtime;
    const evenAt = this.#evenAt.get(turn.object.metadata.namespace ?? '') ?? -Infinity;
    const wait = evenAt - clock.monotonic() - TENANT_BURST_MS / TENANT_SHARE;
    if (wait <= 0) return;
    turn.wakeIn(wait + random.fraction() * SPREAD_MS);
    throw new TurnEnded('The namespace has had its share of time');
  }

  spend<T>(turn: Pass, evaluate: () => T): T {
    const { clock } = this.#runtime;
    const namespace = turn.object.metadata.namespace ?? '';
    this.admit(turn);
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
