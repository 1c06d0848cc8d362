// The coordinator's side of the talk with workers on NATS. Subjects, under the group's prefix:
//
//   hello                  an idle worker says that it is there, twice a second
//   worker.ID              the coordinator's orders; the first is `hire`
//   desk.RUN               on the bus target, a worker's requests to the in-memory API
//   sighting.ID            and what becomes of its claims
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import { sleep, waitUntil, type Clock } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import { Unanswered, type Channel } from './channel.js';
import { claimsOn, type ClaimClient } from './claim-client.js';
import type { Plan, Progress, WorkerControl } from './plan.js';

/** Both sides must have the same. */
export const PROTOCOL = 1;
/** The silence after which either side takes the other for gone. */
export const PATIENCE_MS = 20_000;

export interface Hello {
  readonly id: string;
  readonly name: string;
  readonly protocol: number;
}

export type Order = { readonly run: string } & (
  | { readonly do: 'hire' | 'keep' | 'start' | 'halt' | 'stop' | 'dismiss' }
  | { readonly do: 'prepare'; readonly plan: Plan }
  | { readonly do: 'progress'; readonly from: number }
);

export type ClaimRequest = { readonly id: string } & (
  { readonly do: 'open'; readonly plan: Plan } | { readonly do: 'create' | 'delete'; readonly key: string }
);

const ANSWER_MS = 5000;
const KEEP_MS = 3000;

export class RemoteWorkers {
  readonly workers: WorkerControl[] = [];
  readonly #ids = new Set<string>();
  readonly #clients = new Map<string, ClaimClient>();
  readonly #dismissed = new AbortController();

  constructor(
    private readonly channel: Channel,
    private readonly run: string,
    private readonly clock: Clock,
  ) {}

  /** Throws if too few workers turn up. Call `dismiss` either way. */
  async hire(count: number, waitMs: number, signal: AbortSignal): Promise<void> {
    let mismatch = '';
    this.channel.serve<Hello>('hello', async ({ id, name, protocol }) => {
      if (protocol !== PROTOCOL) return void (mismatch = '; a worker of another release was passed over');
      if (this.#ids.size >= count || this.#ids.has(id) || !/^\w{1,32}$/.test(id) || this.#dismissed.signal.aborted)
        return;
      this.#ids.add(id);
      await this.#order(id, { do: 'hire', run: this.run }).then(
        () => this.workers.push(this.#controlOf(id, String(name).slice(0, 100))),
        () => this.#ids.delete(id),
      );
    });
    void this.#keep();
    if (await waitUntil(this.clock, () => this.workers.length === count, waitMs, signal)) return;
    signal.throwIfAborted();
    throw new Error(
      `${this.workers.length} of ${count} workers turned up; start them with poolkeeper load worker, on the same NATS and --group${mismatch}`,
    );
  }

  /** Lets the workers reach an API that exists only in this process. */
  shareApi(api: KubernetesApi): void {
    this.channel.serve<ClaimRequest>(`desk.${this.run}`, async (request) => {
      const { id } = request;
      if (!this.#ids.has(id)) throw new Error('That worker is not part of the run');
      if (request.do !== 'open') return this.#clients.get(id)![request.do](request.key);
      this.#clients.set(
        id,
        await claimsOn(api)(request.plan, (sighting) => this.channel.tell(`sighting.${id}`, sighting)),
      );
    });
  }

  dismiss(): void {
    this.#dismissed.abort();
    for (const client of this.#clients.values()) client.close();
    this.#tellAll('dismiss');
  }

  /** A worker that hears nothing leaves, and setting up or clearing can take long. */
  async #keep(): Promise<void> {
    const { signal } = this.#dismissed;
    for (; !signal.aborted; await sleep(this.clock, KEEP_MS, signal)) this.#tellAll('keep');
  }

  #tellAll(what: 'keep' | 'dismiss'): void {
    for (const id of this.#ids) this.channel.tell(`worker.${id}`, { do: what, run: this.run } satisfies Order);
  }

  #controlOf(id: string, name: string): WorkerControl {
    const { run } = this;
    const insist = async <T>(order: Order): Promise<T> => {
      const deadline = this.clock.monotonic() + PATIENCE_MS;
      for (;;) {
        try {
          return await this.#order<T>(id, order);
        } catch (error) {
          if (!(error instanceof Unanswered) || this.clock.monotonic() > deadline)
            throw new Error(`worker ${name}: ${messageOf(error)}`);
          await sleep(this.clock, 250);
        }
      }
    };
    return {
      name,
      prepare: (plan) => insist({ do: 'prepare', run, plan }),
      start: () => insist({ do: 'start', run }),
      progress: (from) => insist<Progress>({ do: 'progress', run, from }),
      halt: () => insist({ do: 'halt', run }),
      stop: () => insist({ do: 'stop', run }),
    };
  }

  #order<T>(id: string, order: Order): Promise<T> {
    return this.channel.ask<T>(`worker.${id}`, order, ANSWER_MS);
  }
}
