// The one actor that matches claims to unbound handles. It awaits no I/O, so binds run in parallel behind it.
import { nameOf } from '../../protocols/kubernetes/object.js';
import { Offered } from '../../protocols/messages/claim.js';
import { Refusal } from '../../protocols/messages/message.js';
import { claimShardKey, SUPERVISOR_SHARD_KEY } from '../../protocols/messages/shard-keys.js';
import { Match, Withdraw } from '../../protocols/messages/supervisor.js';
import type { Timer } from '../../protocols/runtime/clock.js';
import type { Mailbox } from '../kernel/mailbox.js';
import type { CachedHandle, Replica } from '../replica/replica.js';
import { Matcher, type KnownClaims } from './matcher.js';
import { Rollouts } from './rollouts.js';

type Job = (matcher: Matcher | undefined) => void;

const MAILBOX_CAPACITY = 10_000;

export class Supervisor {
  readonly #replica: Replica;
  readonly #mailbox: Mailbox<undefined>;
  /** Taken a batch at a time, since a turn of the mailbox costs more than a match. */
  #jobs: Job[] = [];
  /** Keys of handles that have changed since the last turn. */
  readonly #changed = new Set<string>();
  readonly #rollouts: Rollouts;
  #isWoken = false;
  /** Only on the replica that hosts the supervisor. */
  #matcher?: Matcher;
  #timer?: Timer;

  constructor(replica: Replica) {
    const { kernel, handles } = (this.#replica = replica);
    const { group, runtime } = kernel;
    this.#mailbox = kernel.system.spawn(2, () => this.#turn());
    group.serve(Match, (request) => this.#ask((matcher) => matcher.match(request)));
    group.serve(Withdraw, ({ uid }) => this.#ask((matcher) => matcher.withdraw(uid)));
    group.subscribe({ ownershipChanged: async () => this.#takeOrYield() });
    handles.subscribe(({ key, before, after }) => {
      if (!this.#matcher || !(isUnbound(before) || isUnbound(after))) return;
      this.#changed.add(key);
      this.#wake();
    });
    this.#rollouts = new Rollouts(replica, (pool) => {
      if (!this.#matcher) return;
      for (const { key } of replica.membersByPool.find(pool)) this.#changed.add(key);
      this.#wake();
    });
    kernel.add({ stop: () => this.#stop() });
    const gauge = (name: string, help: string, read: (matcher: Matcher) => number): void =>
      runtime.metrics.gauge({ name, help, labels: [] }, () => (this.#matcher ? [[{}, read(this.#matcher)]] : []));
    gauge('poolkeeper_claims_waiting', 'Claims in line for an unbound handle', ({ waiting }) => waiting);
    gauge('poolkeeper_unbound_handles', "Handles in the supervisor's index", ({ index }) => index.size);
  }

  #takeOrYield(): void {
    const { kernel, handles, names, settings } = this.#replica;
    if (!kernel.group.owns(SUPERVISOR_SHARD_KEY)) {
      this.#matcher = undefined;
      this.#changed.clear();
    } else if (!this.#matcher) {
      const { provider } = this.#replica.context();
      this.#matcher = new Matcher(
        names,
        provider,
        kernel.runtime.clock,
        3 * settings.claimsIntervalMs,
        knownClaims(this.#replica),
      );
      for (const cached of handles.entries()) if (isUnbound(cached)) this.#changed.add(cached.key);
    }
    this.#wake();
  }

  #ask<Reply>(work: (matcher: Matcher) => Reply): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (this.#jobs.length >= MAILBOX_CAPACITY) throw new Refusal('busy', "The supervisor's mailbox is full");
      if (!this.#wake()) throw new Refusal('not-here', 'The supervisor has stopped');
      this.#jobs.push((matcher) => {
        try {
          if (!matcher) throw new Refusal('not-here', 'The supervisor has moved');
          resolve(work(matcher));
        } catch (error) {
          reject(error);
        }
      });
    });
  }

  #wake(): boolean {
    return (this.#isWoken ||= this.#mailbox.send(undefined));
  }

  #turn(): void {
    const [matcher, jobs] = [this.#matcher, this.#jobs];
    const { handles, kernel } = this.#replica;
    const { clock } = kernel.runtime;
    this.#isWoken = false;
    this.#jobs = [];
    for (const key of this.#changed) {
      const handle = handles.get(key);
      matcher?.observe(nameOf(key).name, handle, handle && this.#rollouts.isSuperseded(handle));
    }
    this.#changed.clear();
    for (const job of jobs) {
      this.#serveQueue();
      job(matcher);
    }
    this.#serveQueue();
    this.#timer?.cancel();
    const lapse = matcher?.nextLapse;
    if (lapse !== undefined) this.#timer = clock.after(lapse - clock.monotonic(), () => this.#wake());
  }

  #serveQueue(): void {
    const { group } = this.#replica.kernel;
    for (const { claim } of this.#matcher?.serveQueue() ?? []) group.tell(Offered, claimShardKey(claim), { claim });
  }

  async #stop(): Promise<void> {
    this.#matcher = undefined;
    await this.#mailbox.close();
    this.#timer?.cancel();
  }
}

function knownClaims({ claims }: Replica): KnownClaims {
  return {
    waiting: [...claims.entries()].flatMap(({ uid, createdAt, digest: { awaitedPool: pool } }) =>
      pool === undefined ? [] : { uid, createdAt, pool },
    ),
    wantsHandle: ({ claim, uid }) => claims.entry(claim)?.uid === uid && claims.entry(claim)!.digest.wantsHandle,
  };
}

const isUnbound = (cached: CachedHandle | undefined): boolean => cached !== undefined && !cached.digest.claim;
