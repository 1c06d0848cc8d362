// Quota pools on the in-memory API and a manual clock. Its replicas have no bus, so each believes that it owns
// everything: two of them are a split brain. Every write is audited.
import { expect, onTestFinished } from 'vitest';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { noMetrics, type Metrics } from '../../../protocols/runtime/metrics.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { MemoryApiServer, type TransportOptions } from '../../../protocols/testing/api/server.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import { QuotaAudit } from './audit.js';
import { quotaReplica } from './replica.js';
import * as objects from './objects.js';

export class QuotaWorld {
  readonly clock = new ManualClock();
  readonly server = new MemoryApiServer({ clock: this.clock, random: seededRandom(1) });
  readonly warnings: string[] = [];
  readonly #gauges = new Map<string, Parameters<Metrics['gauge']>[1]>();

  constructor({ crds = true, audited = true } = {}) {
    const [audit, breaches] = [new QuotaAudit(this.server), [] as string[]];
    if (audited) this.server.observe((change) => breaches.push(...audit.check(change)));
    onTestFinished(() => expect(breaches).toEqual([]));
    if (crds) this.installCrds();
  }

  installCrds() {
    for (const crd of objects.QUOTA_CRDS) this.server.create(crd);
  }

  start(name = 'one', options: TransportOptions = {}) {
    const transport = this.server.transport({ name, latencyMs: 1, ...options });
    const log = { ...silentLogger, warn: (_: object, text: string) => void this.warnings.push(text), child: () => log };
    const metrics: Metrics = { ...noMetrics, gauge: ({ name }, read) => void this.#gauges.set(name, read) };
    const replica = quotaReplica(name, transport, { clock: this.clock, random: seededRandom(2), log, metrics });
    const stop = () => Promise.all([replica.stop(), this.clock.advance(15_000)]);
    return { ...replica, transport, stop };
  }

  settle(ms = 4000) {
    return this.clock.advance(ms);
  }

  /** A pool, and namespaces that it selects. */
  addPool(name: string, hard: any, namespaces: string[], spec: any = {}) {
    for (const namespace of namespaces) this.server.create(objects.namespaceManifest(namespace, name));
    return this.server.create(objects.poolManifest(name, hard, spec));
  }

  addClaim(namespace: string, name: string, amounts: any, pool = '') {
    this.server.create(objects.claimManifest(namespace, name, amounts, pool));
    return objects.claimRef(namespace, name);
  }

  label(namespace: string, budget: string) {
    this.server.patch(objects.namespaceRef(namespace), { metadata: { labels: { budget } } });
  }

  /** Does what the ResourceQuota controller would. */
  use(namespace: string, pool: string, used: any) {
    this.server.patch(objects.quotaRef(namespace, pool), { status: { used } }, { subresource: 'status' });
  }

  get = (reference: any): any => this.server.get(reference);
  pool = (name: string) => this.get(objects.poolRef(name));
  conditions = (reference: any) => objects.conditionsOf(this.get(reference));
  limits = (namespace: string, pool: string) => this.get(objects.quotaRef(namespace, pool)).spec?.hard;

  /** Oldest first. */
  events(namespace: string) {
    const events: any[] = this.server.list({ apiVersion: 'events.k8s.io/v1', kind: 'Event' }, { namespace });
    return events.sort((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion);
  }

  /** The series of the gauges with that prefix, as Prometheus would write them. */
  scrape(prefix = 'capsule_') {
    const lines: string[] = [];
    for (const [name, read] of this.#gauges) {
      for (const [labels, value] of name.startsWith(prefix) ? read() : []) {
        lines.push(`${name}{${Object.entries(labels).map((pair) => pair.join('='))}} ${value}`);
      }
    }
    return lines;
  }
}
