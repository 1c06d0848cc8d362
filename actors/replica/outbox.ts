// Events for the receiver at EVENTS_URL. A claim's last one is stored in a ConfigMap before the claim may go, and is
// delivered from there, so neither a crash nor a receiver that is down loses it or holds anything up (U5). The others
// wait in memory (U6).
import type { Names } from '../../protocols/api/names.js';
import type { PostEvent } from '../../protocols/events/cloud-events.js';
import { isAlreadyExists, isOutrightRefusal } from '../../protocols/kubernetes/errors.js';
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import { backoffMs } from '../../protocols/runtime/backoff.js';
import { sleep } from '../../protocols/runtime/clock.js';
import { Limiter } from '../../protocols/runtime/limiter.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Counter } from '../../protocols/runtime/metrics.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Store } from '../kernel/store.js';
import type { Turn } from '../kernel/turn.js';
import type { ClaimEvent } from '../rules/usage/record.js';

export const MAX_STORED_EVENTS = 10_000;
const MAX_EVENTS_IN_MEMORY = 2000;
const PATIENCE_IN_MEMORY_MS = 120_000;
const POSTS_AT_ONCE = 8;
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };

export type StoredEvent = KubernetesObject & { data?: { event?: string } };

export class Outbox {
  /** Absent without a receiver. */
  readonly stored?: Store<StoredEvent>;
  readonly #kernel: Kernel;
  readonly #names: Names;
  readonly #post?: PostEvent;
  readonly #posts = new Limiter(POSTS_AT_ONCE);
  readonly #stopping = new AbortController();
  readonly #outcomes: Counter<'type' | 'outcome'>;
  #inMemory = 0;

  constructor(kernel: Kernel, names: Names, post: PostEvent | undefined) {
    [this.#kernel, this.#names, this.#post] = [kernel, names, post];
    this.#outcomes = kernel.runtime.metrics.counter({
      name: 'poolkeeper_events_total',
      help: 'Events for EVENTS_URL that were delivered, or dropped',
      labels: ['type', 'outcome'],
    });
    if (!post) return;
    this.#outcomes.inc({ type: 'ended', outcome: 'dropped' }, 0);
    const scope = { namespace: names.namespace, labelSelector: names.keys.usageRecord };
    this.stored = kernel.store({ kind: CONFIG_MAP, scope, optional: true });
    kernel.add({ stop: () => this.#stopping.abort() });
  }

  /** Logs a claim's last event and stores it. If this throws, the claim has to stay until it succeeds. */
  async record(turn: Pick<Turn<KubernetesObject>, 'call' | 'log'>, event: ClaimEvent): Promise<void> {
    if (this.stored && this.stored.size >= MAX_STORED_EVENTS)
      this.drop(event, `${MAX_STORED_EVENTS} records are waiting already`);
    else if (this.stored) {
      const { namespace, keys } = this.#names;
      const metadata = { name: `usage-${event.data.uid}`, namespace, labels: { [keys.usageRecord]: 'true' } };
      try {
        await this.stored.create({ ...CONFIG_MAP, metadata, data: { event: JSON.stringify(event) } }, turn.call);
      } catch (error) {
        if (isOutrightRefusal(error)) {
          turn.log.warn({}, `The claim's record waits in memory only, since it cannot be stored: ${messageOf(error)}`);
          this.announce(event);
        } else if (!isAlreadyExists(error)) throw error;
      }
    }
    turn.log.info({ id: event.id, record: event.data }, 'Claim ended');
  }

  /** Sends an event that a crash may lose. */
  announce(event: ClaimEvent): void {
    if (!this.#post) return;
    if (this.#inMemory >= MAX_EVENTS_IN_MEMORY) return this.#count(event, 'dropped');
    this.#inMemory++;
    this.#keepTrying(event)
      .catch((error: unknown) => this.drop(event, messageOf(error)))
      .finally(() => this.#inMemory--);
  }

  /** One attempt. */
  async deliver(event: ClaimEvent, signal: AbortSignal): Promise<void> {
    await this.#post!(event, signal);
    this.#count(event, 'delivered');
  }

  drop(event: ClaimEvent, why: string): void {
    this.#count(event, 'dropped');
    this.#kernel.runtime.log.warn({ id: event.id }, `Dropped an event: ${why}`);
  }

  async #keepTrying(event: ClaimEvent): Promise<void> {
    const { clock, random } = this.#kernel.runtime;
    const { signal } = this.#stopping;
    const deadline = clock.monotonic() + PATIENCE_IN_MEMORY_MS;
    for (let failures = 1; ; failures++) {
      try {
        return await this.#posts.run({}, () => this.deliver(event, signal));
      } catch (error) {
        if (clock.monotonic() >= deadline || signal.aborted) throw error;
      }
      await sleep(clock, backoffMs(failures, random), signal);
    }
  }

  #count({ type }: ClaimEvent, outcome: 'delivered' | 'dropped'): void {
    this.#outcomes.inc({ type: type.slice(type.lastIndexOf('.') + 1), outcome });
  }
}
