// Elects one working replica by a Lease, for installations without a bus.
//
// Guarantee: without faults there is one leader at a time. A leader that cannot renew stops before the others may start.
// Caveat: a frozen leader's requests can still arrive late. As with shards, guarded writes keep that harmless.
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import { isAlreadyExists, isConflict } from '../../protocols/kubernetes/errors.js';
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import { settlesWithin, sleep, type Timer } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import { LASTING_TROUBLE_MS } from './stand-aside.js';

/** Replicas that name the same Lease elect one leader. They need `get`, `create` and `update` on it. */
export interface LeaseName {
  readonly namespace: string;
  readonly name: string;
}

export interface Lease extends KubernetesObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

export interface Candidate {
  /** Why it would rather not lead. */
  reluctance(): string | undefined;
  /** `isLeader` may have changed. */
  changed(): void;
}

export const LEASE = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' };
/** Set by a leader that cannot work. It invites a standby that can to take the Lease. */
export const TROUBLE_ANNOTATION = 'poolkeeper/trouble';

const ROUND_MS = 2000;
const ATTEMPT_MS = 3000;
/** A leader stops this long after it sent the last renewal that succeeded. */
const VALID_MS = 7000;
const DURATION_SECONDS = 10;
/** What a live leader gets to see that it was relieved, and to finish its work. */
const RELIEF_MS = 5000;

export class Election {
  /** Resolves when this replica first knows who leads, or stops. */
  readonly decided: Promise<void>;
  readonly #holder: string;
  readonly #stopping = new AbortController();
  #markDecided!: () => void;
  #running: Promise<void> | undefined;
  #lease: Lease | undefined;
  /** Since when the Lease has been seen unchanged. Its own times are by other clocks, so they are not used. */
  #unchangedSince: number | undefined;
  #reluctantSince: number | undefined;
  #leadsFrom = Infinity;
  #leadsUntil = -Infinity;
  #timer: Timer | undefined;
  #lastSaid = '';

  constructor(
    private readonly api: KubernetesApi,
    private readonly runtime: Runtime,
    private readonly name: LeaseName,
    identity: string,
  ) {
    // A restarted container, or a second copy on one machine, has the same identity.
    this.#holder = `${identity}_${Math.floor(runtime.random.fraction() * 2 ** 32).toString(16)}`;
    this.decided = new Promise((resolve) => (this.#markDecided = resolve));
  }

  /** It turns false on time even in a process that was frozen, and whose timers have not fired yet. */
  get isLeader(): boolean {
    const now = this.runtime.clock.monotonic();
    return this.#leadsFrom <= now && now < this.#leadsUntil;
  }

  start(candidate: Candidate): void {
    this.#running ??= this.#run(candidate);
  }

  /** Call it once work has drained. It frees the Lease, so that a standby need not wait for it to run out. */
  async resign(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
    this.#timer?.cancel();
    this.#leadsUntil = -Infinity;
    this.#markDecided();
    const lease = this.#lease;
    if (lease?.spec?.holderIdentity !== this.#holder) return;
    const freed = { ...lease, spec: { ...lease.spec, holderIdentity: undefined } };
    await this.#attempt((signal) => this.api.replace(freed, { signal, priority: 'urgent' })).catch(() => undefined);
  }

  async #run(candidate: Candidate): Promise<void> {
    const { clock } = this.runtime;
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      try {
        await this.#round(candidate.reluctance());
        this.#markDecided();
      } catch (error) {
        // Someone else wrote first, or our own write landed late. The next round reads which.
        this.#lease = undefined;
        if (!isConflict(error) && !isAlreadyExists(error)) {
          // The leader may have been cut off too, and gets its full time once the API server is back.
          this.#unchangedSince = undefined;
          this.#say('warn', `Cannot take part in the leader election: ${messageOf(error)}`);
        } else if (this.isLeader && !signal.aborted) continue;
      }
      this.#tell(candidate);
      await sleep(clock, ROUND_MS, signal);
    }
  }

  async #round(reluctance: string | undefined): Promise<void> {
    const { clock } = this.runtime;
    const lease = this.#lease?.spec?.holderIdentity === this.#holder ? this.#lease : await this.#read();
    const now = clock.monotonic();
    this.#reluctantSince = reluctance === undefined ? undefined : (this.#reluctantSince ?? now);
    const { holderIdentity: holder, leaseDurationSeconds = DURATION_SECONDS } = lease?.spec ?? {};
    const isOurs = holder === this.#holder;
    const isHeldByOther = !isOurs && Boolean(holder) && now - this.#unchangedSince! < leaseDurationSeconds * 1000;
    if (!isOurs) [this.#leadsFrom, this.#leadsUntil] = [Infinity, -Infinity];
    if (isHeldByOther && (reluctance !== undefined || !lease!.metadata.annotations?.[TROUBLE_ANNOTATION]))
      return this.#say('info', `Standing by: ${holder} leads`);

    const trouble = now - (this.#reluctantSince ?? now) >= LASTING_TROUBLE_MS ? reluctance : undefined;
    // Noted before the write, whose answer may be lost.
    if (!isOurs) this.#leadsFrom = isHeldByOther ? now + RELIEF_MS : now;
    this.#lease = await this.#write(lease, trouble);
    this.#leadsFrom = Math.min(this.#leadsFrom, now + RELIEF_MS);
    this.#leadsUntil = now + VALID_MS;
    this.#say('info', 'This replica leads');
  }

  async #read(): Promise<Lease | undefined> {
    const last = this.#lease?.metadata.resourceVersion;
    const reference = { ...LEASE, ...this.name };
    const lease = await this.#attempt((signal) => this.api.get<Lease>(reference, { signal, priority: 'urgent' }));
    if (this.#unchangedSince === undefined || lease?.metadata.resourceVersion !== last)
      this.#unchangedSince = this.runtime.clock.monotonic();
    return (this.#lease = lease);
  }

  #write(lease: Lease | undefined, trouble: string | undefined): Promise<Lease> {
    // The API server insists on microseconds.
    const time = new Date(this.runtime.clock.now()).toISOString().replace('Z', '000Z');
    const { holderIdentity, leaseTransitions = 0 } = lease?.spec ?? {};
    const spec = {
      ...lease?.spec,
      ...(holderIdentity !== this.#holder && { acquireTime: time, leaseTransitions: lease ? leaseTransitions + 1 : 0 }),
      holderIdentity: this.#holder,
      leaseDurationSeconds: DURATION_SECONDS,
      renewTime: time,
    };
    const { [TROUBLE_ANNOTATION]: _, ...others } = lease?.metadata.annotations ?? {};
    const annotations = { ...others, ...(trouble && { [TROUBLE_ANNOTATION]: trouble }) };
    return this.#attempt((signal) => {
      const options = { signal, priority: 'urgent', flow: 'lease' } as const;
      return lease
        ? this.api.replace<Lease>({ ...lease, metadata: { ...lease.metadata, annotations }, spec }, options)
        : this.api.create<Lease>({ ...LEASE, metadata: { ...this.name, annotations }, spec }, options);
    });
  }

  /** The client would wait and retry for far longer than the Lease lasts. */
  async #attempt<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const attempt = new AbortController();
    const answer = call(attempt.signal);
    if (await settlesWithin(this.runtime.clock, ATTEMPT_MS, answer)) return answer;
    attempt.abort();
    throw new Error(`the API server did not serve the Lease within ${ATTEMPT_MS / 1000} s`);
  }

  /** Now, and again when the lead is due to start or to run out. */
  #tell(candidate: Candidate): void {
    const { clock } = this.runtime;
    const now = clock.monotonic();
    const dueAt = now < this.#leadsFrom ? this.#leadsFrom : this.#leadsUntil;
    this.#timer?.cancel();
    if (dueAt > now && dueAt < Infinity) this.#timer = clock.after(Math.ceil(dueAt - now), () => this.#tell(candidate));
    candidate.changed();
  }

  #say(level: 'info' | 'warn', message: string): void {
    if (message !== this.#lastSaid) this.runtime.log[level]({ lease: this.name }, message);
    this.#lastSaid = message;
  }
}
