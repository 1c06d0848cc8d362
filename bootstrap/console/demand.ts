// The pools' history and hit rate, from what the console has seen since it started.
import type { Claim } from '../../protocols/api/resources.js';
import { providerOf } from './rows.js';
import type { Sample, Stock } from './wire.js';

export const SAMPLE_MS = 2000;
const HISTORY_MS = 30 * 60_000;
const HIT_RATE_MS = 15 * 60_000;
/** No pool has this name. */
export const ALL_POOLS = '';

interface Bind {
  readonly at: number;
  readonly pool?: string;
  readonly provider?: string;
  readonly isHit: boolean;
}

export class Demand {
  #binds: Bind[] = [];
  #samples = new Map<string, Sample[]>();

  /** @param wasReady whether a handle was ready while it was in its pool */
  observe(before: Claim | undefined, after: Claim, wasReady: (handle: string) => boolean, at: number): void {
    const { resourceHandle, resourcePool } = after.status ?? {};
    if (!resourceHandle || before?.status?.resourceHandle) return;
    const hasQueued = before?.status?.queue?.provider !== undefined;
    const isHit = resourcePool !== undefined && !hasQueued && wasReady(resourceHandle.name);
    this.#binds.push({ at, pool: resourcePool?.name, provider: providerOf(after), isHit });
  }

  /** A claim that was built cold is a miss of each pool of its provider. One that no pool is for does not count. */
  hitRate(pools: readonly { name: string; provider?: string }[]): number | undefined {
    const [names, providers] = [new Set(pools.map(({ name }) => name)), new Set(pools.map(({ provider }) => provider))];
    const binds = this.#binds.filter(({ pool, provider }) => (pool ? names.has(pool) : providers.has(provider)));
    return binds.length > 0 ? binds.filter(({ isHit }) => isHit).length / binds.length : undefined;
  }

  sample({ pools, hitRate }: Stock, at: number): void {
    this.#binds = this.#binds.filter((bind) => bind.at > at - HIT_RATE_MS);
    const sum = (field: 'ready' | 'building' | 'wanted' | 'waiting'): number =>
      pools.reduce((total, pool) => total + pool[field], 0);
    const all = { ready: sum('ready'), building: sum('building'), wanted: sum('wanted'), waiting: sum('waiting') };
    this.#samples = new Map(
      [...pools, { ...all, hitRate, name: ALL_POOLS }].map(({ name, ready, building, wanted, waiting, hitRate }) => {
        const kept = this.history(name).filter((sample) => sample.at > at - HISTORY_MS);
        return [name, [...kept, { at, ready, building, wanted, waiting, hitRate }]];
      }),
    );
  }

  history(pool: string): readonly Sample[] {
    return this.#samples.get(pool) ?? [];
  }
}
