// A world with the provider `thing` and the pool `warm`, and the words that the pools' specs use about them.
import { REFILL_DELAY_MS } from '../../../actors/pool/actor.js';
import { DOMAIN, SECOND, thingProvider, World } from '../../support/world.js';

export const PROVIDER = { provider: { name: 'thing' } };
export const NAMING_POOL = { annotations: { [`${DOMAIN}/resource-pool-name`]: 'warm' } };
export const IGNORED = { metadata: { labels: { [`${DOMAIN}/ignore`]: 'true' } } };

export const namesOf = (objects: any[]): string[] => objects.map(({ metadata }) => metadata.name).sort();

export class Stock extends World {
  /** No periodic reconcile comes in time, so what happens is down to a wake-up. */
  static async open(spec: object, provider: object = {}, settings: object = {}): Promise<Stock> {
    const never = 1e10;
    const periods = { claimsIntervalMs: never, handlesIntervalMs: never, poolsIntervalMs: never };
    const world = await new Stock({ ...periods, ...settings }).start();
    await world.create('provider', 'thing', thingProvider(provider));
    await world.create('pool', 'warm', { ...PROVIDER, ...spec });
    return world;
  }

  /** With every member ready. */
  static async filled(...args: Parameters<typeof Stock.open>): Promise<Stock> {
    const world = await Stock.open(...args);
    await world.finish();
    return world;
  }

  get pool(): any {
    return this.get('pool', 'warm');
  }

  /** Once changes that share a write have been written. */
  async status(): Promise<any> {
    await this.advance(SECOND);
    return this.pool.status;
  }

  edit(spec: object): Promise<any> {
    return this.patch(this.pool, { spec });
  }

  editProvider(spec: object): Promise<any> {
    return this.patch(this.get('provider', 'thing'), { spec });
  }

  async claim(name: string, metadata: object = {}, spec: object = {}): Promise<any> {
    const claim = await this.create('claim', name, { ...PROVIDER, ...spec }, metadata);
    if (claim?.status?.resourcePool) await this.advance(REFILL_DELAY_MS);
    return this.fresh(claim);
  }

  scale(name: string, count: number, spec: object = {}): Promise<any> {
    return this.create('scaling', name, { resourcePool: { name: 'warm' }, count, ...spec });
  }

  mark(phase: string, ...handles: any[]): Promise<void> {
    return this.setPhase(
      phase,
      handles.map((handle) => this.objectOf(handle)),
    );
  }

  /** Makes ready the members that are not. */
  finish(): Promise<void> {
    return this.mark('Ready', ...this.warm().filter(({ status }) => !status?.ready));
  }

  /** One more member each second, oldest first. */
  async grow(count: number): Promise<any[]> {
    for (let made = 0; made < count; made++) {
      await this.advance(SECOND);
      await this.edit({ minAvailable: this.warm().length + 1 });
    }
    return this.warm().sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp));
  }

  async writesDuring(action: () => Promise<unknown>): Promise<string[]> {
    return (await this.requestsDuring(action)).filter((request) => !/^(get|list) /.test(request));
  }

  /** The lowest and highest value that `measure` takes from now on. */
  track(measure: () => number): { least: number; most: number } {
    const seen = { least: measure(), most: measure() };
    this.server.observe(() => {
      seen.least = Math.min(seen.least, measure());
      seen.most = Math.max(seen.most, measure());
    });
    return seen;
  }
}
