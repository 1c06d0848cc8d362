// Counts claimed and idle time so that each second is counted once, by whichever replica owns its handle (U2).
//
// A Lease records for each shard the instant up to which it has been counted. A scrape moves those marks forward with a
// guarded write, and only then adds the time between the old and the new marks. A successor thus starts where the last
// scrape ended, downtime included, and two replicas that both think they own a shard cannot both count it.
import type { Handle } from '../../protocols/api/resources.js';
import { isAlreadyExists, isConflict, isForbidden } from '../../protocols/kubernetes/errors.js';
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import { settlesWithin } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Change } from '../kernel/store.js';
import type { CachedHandle, HandleDigest } from '../replica/digests.js';
import type { Replica } from '../replica/replica.js';
import { listIn } from '../rules/handle/references.js';
import { periodOf, secondsWithin, type Period } from '../rules/usage/period.js';
import { SHARD_COUNT, shardOf } from '../sharding/shards.js';
import { Totals, type Total } from './totals.js';

/** Anyone who can reach the port can scrape, and must not turn that into a flood of writes. */
const LEAST_INTERVAL_MS = 5000;
/** A scrape answers with the old totals sooner than wait longer for the API server. */
const SCRAPE_PATIENCE_MS = 2000;
/** Reached only if nobody scrapes. */
const MAX_ENDED_PERIODS = 20_000;
const MAX_ATTEMPTS = 4;
const CALL = { flow: 'usage' } as const;

type Sharded = Period & { readonly shard: number };

const CLAIMED = ['claim_namespace', 'provider', 'pool'];
const COUNTERS = [
  ['poolkeeper_claimed_seconds_total', 'Time for which claims have held handles', CLAIMED, 'seconds'],
  ['poolkeeper_claimed_cost_total', "The cost of claimed time, by the providers' costPerHour", CLAIMED, 'cost'],
  ['poolkeeper_idle_seconds_total', 'Time that handles have spent unbound', ['pool'], 'seconds'],
  ['poolkeeper_idle_cost_total', "The cost of idle time, by the providers' costPerHour", ['pool'], 'cost'],
] as const;

export function addMeter(replica: Replica): void {
  const { metrics } = replica.kernel.runtime;
  if (!metrics.collectedCounter) return;
  const meter = new Meter(replica);
  replica.handles.subscribe((change) => meter.notice(change));
  for (const [name, help, labels, field] of COUNTERS)
    metrics.collectedCounter({ name, help, labels }, async () =>
      (await meter.scrape())
        .filter(({ account }) => Object.keys(account).length === labels.length)
        .map((total) => [total.account as Record<string, string>, total[field]] as const),
    );
}

class Meter {
  readonly #replica: Replica;
  readonly #totals = new Totals();
  /** Periods that ended since the last count, whose handles no longer show them. */
  readonly #ended: Sharded[] = [];
  /** The marks for as long as no Lease has them: before the first count, or without the right to keep one. */
  readonly #ownMarks: number[];
  #scraping?: Promise<Total[]>;
  #counting?: Promise<void>;
  #countedAt = -Infinity;
  /** A count whose write got no answer. The Lease will tell whether it landed. */
  #unconfirmed?: { readonly shard: number; readonly mark: number; readonly add: () => void };
  #trouble?: string;

  constructor(replica: Replica) {
    this.#replica = replica;
    this.#ownMarks = Array<number>(SHARD_COUNT).fill(replica.now);
  }

  notice({ before, after }: Change<Handle, HandleDigest>): void {
    if (!before || (after && after.digest.claim === before.digest.claim)) return;
    if (!this.#owns(before) || this.#ended.length >= MAX_ENDED_PERIODS) return;
    const period = this.#periodOf(before);
    this.#ended.push({ ...period, to: Math.min(period.to, this.#replica.now) });
  }

  /** The counters of one scrape are collected side by side, and share one count. */
  scrape(): Promise<Total[]> {
    return (this.#scraping ??= this.#scrape().finally(() => (this.#scraping = undefined)));
  }

  async #scrape(): Promise<Total[]> {
    const { kernel } = this.#replica;
    const { clock } = kernel.runtime;
    if (kernel.isReady && !this.#counting && clock.monotonic() - this.#countedAt >= LEAST_INTERVAL_MS) {
      this.#countedAt = clock.monotonic();
      this.#counting = this.#count().finally(() => (this.#counting = undefined));
      await settlesWithin(clock, SCRAPE_PATIENCE_MS, this.#counting);
    }
    return this.#totals.show(clock.monotonic());
  }

  async #count(): Promise<void> {
    if (this.#ended.length === 0 && this.#replica.handles.size === 0) return;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      try {
        await this.#countByLease();
        return void (this.#trouble = undefined);
      } catch (error) {
        if (isConflict(error) || isAlreadyExists(error)) continue;
        if (isForbidden(error)) this.#measure(this.#ownMarks).add();
        const outcome = isForbidden(error) ? 'will miss the time of restarts' : 'will catch up later';
        const trouble = `The usage counters ${outcome}: ${messageOf(error)}`;
        if (trouble !== this.#trouble) this.#replica.kernel.runtime.log.warn({}, trouble);
        return void (this.#trouble = trouble);
      }
    }
  }

  async #countByLease(): Promise<void> {
    const { kernel, names } = this.#replica;
    const [apiVersion, kind] = ['coordination.k8s.io/v1', 'Lease'];
    const address = { name: `usage.${names.domain}`, namespace: names.namespace };
    const lease = await kernel.api.get({ apiVersion, kind, ...address }, CALL);
    const marks = this.#marksIn(lease);
    const unconfirmed = this.#unconfirmed;
    this.#unconfirmed = undefined;
    if (unconfirmed && marks[unconfirmed.shard] === unconfirmed.mark) unconfirmed.add();

    const { next, add } = this.#measure(marks);
    const shard = next.findIndex((mark, index) => mark !== marks[index]);
    if (shard >= 0) {
      this.#unconfirmed = { shard, mark: next[shard]!, add };
      const annotations = { [names.keys.countedUntil]: JSON.stringify(next) };
      await (lease
        ? kernel.api.patch(
            { apiVersion, kind, ...address },
            { metadata: { annotations, resourceVersion: lease.metadata.resourceVersion } },
            CALL,
          )
        : kernel.api.create({ apiVersion, kind, metadata: { ...address, annotations } }, CALL));
      this.#unconfirmed = undefined;
    }
    add();
  }

  #marksIn(lease: KubernetesObject | undefined): number[] {
    const stored = listIn(lease?.metadata.annotations?.[this.#replica.names.keys.countedUntil]);
    return this.#ownMarks.map((own, shard) => (typeof stored[shard] === 'number' ? stored[shard] : own));
  }

  /** The marks after counting up to now, and what adds that time to the totals. */
  #measure(marks: readonly number[]): { next: number[]; add: () => void } {
    const { now, handles, kernel } = this.#replica;
    const lasting = [...handles.entries()].filter((one) => this.#owns(one)).map((one) => this.#periodOf(one));
    const ended = [...this.#ended];
    const next = [...marks];
    for (const { shard } of lasting) next[shard] = Math.max(marks[shard]!, now);
    const add = (): void => {
      const at = kernel.runtime.clock.monotonic();
      for (const period of [...ended, ...lasting])
        this.#totals.add(period.account, secondsWithin(period, marks[period.shard]!, now), period.costPerHour, at);
      this.#ended.splice(0, ended.length);
      this.#ownMarks.splice(0, SHARD_COUNT, ...next);
    };
    return { next, add };
  }

  #owns({ digest }: CachedHandle): boolean {
    const { kernel, share } = this.#replica;
    return kernel.group.owns(digest.shardKey) && share.holds(digest.shardKey);
  }

  #periodOf({ object, digest }: CachedHandle): Sharded {
    return { ...periodOf(this.#replica.context(), object), shard: shardOf(digest.shardKey) };
  }
}
