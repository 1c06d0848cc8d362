// The series that claims, handles and pools report, Poolboy's among them (O29).
import { isStale } from '../../protocols/kubernetes/errors.js';
import type { Clock } from '../../protocols/runtime/clock.js';
import type { Counter, Histogram } from '../../protocols/runtime/metrics.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import type { Result } from '../kernel/controller-options.js';

const CLAIM_BUCKETS = [0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 900, 1800, 3600, 7200];

export class Instruments {
  readonly bindSeconds: Histogram<'source'>;
  readonly readySeconds: Histogram<'source'>;
  readonly misses: Counter<'reason'>;
  readonly waitTimeouts: Counter<never>;
  readonly onString: (seconds: number, ok: boolean) => void;
  readonly #clock: Clock;
  readonly #observe: (app: string, method: string, ok: boolean, seconds: number) => void;

  constructor({ clock, metrics }: Runtime, clusterDomain: string) {
    this.#clock = clock;
    const processSeconds = metrics.histogram({
      name: 'poolboy_process_time_seconds',
      help: 'Time taken by reconciles, clean-ups, calls on managed objects and template strings',
      labels: ['app', 'method', 'status', 'cluster_domain'],
    });
    this.#observe = (app, method, ok, seconds) =>
      processSeconds.observe({ app, method, status: ok ? 'success' : 'error', cluster_domain: clusterDomain }, seconds);
    this.bindSeconds = metrics.histogram({
      name: 'poolkeeper_claim_bind_seconds',
      help: 'Time from a claim being made or starting until it is bound, to a warm or a cold handle',
      labels: ['source'],
      buckets: CLAIM_BUCKETS,
    });
    this.readySeconds = metrics.histogram({
      name: 'poolkeeper_claim_ready_seconds',
      help: 'Time from a claim being made or starting until it is first ready, on a warm or a cold handle',
      labels: ['source'],
      buckets: CLAIM_BUCKETS,
    });
    this.misses = metrics.counter({
      name: 'poolkeeper_match_misses_total',
      help: 'Claims that no warm handle could serve, by reason',
      labels: ['reason'],
    });
    this.waitTimeouts = metrics.counter({
      name: 'poolkeeper_wait_timeouts_total',
      help: 'Claims that failed because their waitTimeout had passed',
      labels: [],
    });
    this.waitTimeouts.inc({}, 0);
    const templateErrors = metrics.counter({
      name: 'poolkeeper_template_errors_total',
      help: 'Template strings and conditions that failed to render',
      labels: [],
    });
    templateErrors.inc({}, 0);
    this.onString = (seconds, ok) => {
      this.#observe('Jinja2Process', 'jinja2process', ok, seconds);
      if (!ok) templateErrors.inc({});
    };
  }

  async timed<T>(app: string, method: string, work: () => Promise<T>): Promise<T> {
    const startedAt = this.#clock.monotonic();
    let ok = true;
    try {
      const result = await work();
      ok = !(result as Result | undefined)?.failure;
      return result;
    } catch (error) {
      ok = isStale(error);
      throw error;
    } finally {
      this.#observe(app, method, ok, (this.#clock.monotonic() - startedAt) / 1000);
    }
  }
}
