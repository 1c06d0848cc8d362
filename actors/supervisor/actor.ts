// The one actor that matches claims to unbound handles. It awaits no I/O, so binds run in parallel behind it.
import { equal } from '../../protocols/json/value.js';
import { nameOf } from '../../protocols/kubernetes/object.js';
import { Offered } from '../../protocols/messages/claim.js';
import { Refusal } from '../../protocols/messages/message.js';
import { claimShardKey, SUPERVISOR_SHARD_KEY } from '../../protocols/messages/shard-keys.js';
import { Match, Withdraw, type MatchReply, type MatchRequest } from '../../protocols/messages/supervisor.js';
import { inSlices, waitUntil, type Timer } from '../../protocols/runtime/clock.js';
import type { Mailbox, ReplyTo } from '../kernel/mailbox.js';
import { watch } from '../kernel/watch.js';
import { holderOf, type CachedHandle } from '../replica/digests.js';
import type { Replica } from '../replica/replica.js';
import { isRolling } from '../rules/pool/limits.js';
import { Matcher } from './matcher.js';
import { exportQueues } from './queue-metrics.js';
import { QueueWatch, type ClaimView } from './queue-watch.js';
import { Rollouts } from './rollouts.js';
type Message =
  | { readonly type: 'match'; readonly request: MatchRequest; readonly replyTo: ReplyTo<MatchReply> }
  | { readonly type: 'withdraw'; readonly uid: string }
  | { readonly type: 'handle-changed'; readonly key: string; readonly hasLeft?: boolean }
  /** The spec of that pool has changed, or without one, that of a provider. */
  | { readonly type: 'build-changed'; readonly pool?: string }
  | { readonly type: 'ownership-changed'; readonly isHere: boolean }
  | { readonly type: 'claim-changed'; readonly before?: ClaimView; readonly after?: ClaimView }
  /** The handle of that claim has gone. */
  | { readonly type: 'handle-released'; readonly claim: string }
  | { readonly type: 'reservation-lapsed' | 'notices-due' };

/** Only matches are refused beyond it. A change to a handle must not be lost. */
const MAILBOX_CAPACITY = 10_000;
/** The queue goes by what each namespace holds, so all handles are received while claims wait, and for this long after. */
const WIDE_FOR_MS = 3_600_000;
/** How long a new supervisor that finds a queue waits for those, before it goes by what it has. */
const WIDENING_PATIENCE_MS = 1500;

export function addSupervisor(replica: Replica): void {
  const { kernel, claims, handles, pools, providers } = replica;
  const { group, runtime } = kernel;
  const isHere = (): boolean => group.owns(SUPERVISOR_SHARD_KEY);
  const supervisor = new Supervisor(replica, (message) => mailbox.send(message));

  const mailbox: Mailbox<Message> = kernel.actor<Message>({
    watches: [
      watch(kernel.ownership, () => ({ type: 'ownership-changed', isHere: isHere() })),
      watch(
        handles,
        ({ key, before, after, hasLeft }) =>
          (isUnbound(before) || isUnbound(after)) && isHere() && { type: 'handle-changed', key, hasLeft },
      ),
      watch(handles, ({ before, after, hasLeft }) => {
        const isReleased = !hasLeft && holderOf(before) !== undefined && holderOf(after) === undefined;
        return (
          isReleased &&
          Boolean(supervisor.matcher?.waiting) && { type: 'handle-released', claim: before!.digest.claim! }
        );
      }),
      watch(claims, ({ before, after, hasLeft }) => {
        // A new claim leaves for its share just as it asks for a place.
        if (hasLeft && !before!.digest.ticket) return false;
        const isQueued = before?.digest.ticket ?? after?.digest.ticket;
        const isDone = before?.digest.wantsHandle && !after?.digest.wantsHandle && supervisor.matcher?.waiting;
        return Boolean(isQueued ?? isDone) && isHere() && { type: 'claim-changed', before, after };
      }),
      watch(pools, ({ before, after }) => {
        const [was, is] = [before?.object, after?.object];
        const hasRollout = [was, is].some((pool) => pool && isRolling(pool.spec));
        return hasRollout && !equal(was?.spec, is?.spec) && { type: 'build-changed', pool: (is ?? was)!.metadata.name };
      }),
      watch(
        providers,
        ({ before, after }) => !equal(before?.object.spec, after?.object.spec) && { type: 'build-changed' },
      ),
    ],
    receive: (message) => {
      // Changes that came together are all taken in first, so that a waiting claim gets the best of them.
      const serve = (): void => void (mailbox.depth === 1 && supervisor.serveQueue());
      const takingOver = supervisor.receive(message);
      return takingOver ? takingOver.then(serve) : serve();
    },
    stopped: () => void supervisor.receive({ type: 'ownership-changed', isHere: false }),
  });
  group.serve(Withdraw, ({ uid }) => void mailbox.send({ type: 'withdraw', uid }));
  group.serve(Match, (request) => {
    if (mailbox.depth >= MAILBOX_CAPACITY) throw new Refusal('busy', "The supervisor's mailbox is full");
    return new Promise<MatchReply>((resolve, reject) => {
      if (!mailbox.send({ type: 'match', request, replyTo: { resolve, reject } })) reject(notHere());
    });
  });

  exportQueues(replica);
  const gauge = (name: string, help: string, read: (matcher: Matcher) => number): void =>
    runtime.metrics.gauge({ name, help, labels: [] }, () =>
      supervisor.matcher ? [[{}, read(supervisor.matcher)]] : [],
    );
  gauge('poolkeeper_claims_waiting', 'Claims in the queue for an unbound handle', ({ waiting }) => waiting);
  gauge('poolkeeper_unbound_handles', "Handles in the supervisor's index", ({ index }) => index.size);
}

class Supervisor {
  /** Only on the replica that hosts the supervisor. */
  matcher?: Matcher;
  readonly #replica: Replica;
  readonly #rollouts: Rollouts;
  readonly #send: (message: Message) => void;
  #queueWatch?: QueueWatch;
  #timer?: Timer;

  constructor(replica: Replica, send: (message: Message) => void) {
    this.#replica = replica;
    this.#rollouts = new Rollouts(replica);
    this.#send = send;
  }

  /** Only taking over outlasts the call. */
  receive(message: Message): Promise<void> | void {
    switch (message.type) {
      case 'match':
        return this.#match(message.request, message.replyTo);
      case 'withdraw':
        return this.matcher?.withdraw(message.uid);
      case 'handle-changed':
        return this.#observe(message.key, message.hasLeft);
      case 'claim-changed':
        return this.#queueWatch?.observe(message.before, message.after);
      case 'handle-released':
        return this.#queueWatch?.released(message.claim);
      case 'notices-due':
        return this.#queueWatch?.notify();
      case 'build-changed':
        for (const pool of this.#rollouts.forget(message.pool))
          for (const { key } of this.#replica.membersByPool.find(pool)) this.#observe(key);
        return;
      case 'ownership-changed':
        if (message.isHere) return this.matcher ? undefined : this.#takeOver();
        this.#timer?.cancel();
        this.#queueWatch?.stop();
        this.matcher = this.#queueWatch = undefined;
    }
  }

  serveQueue(): void {
    const { group, runtime } = this.#replica.kernel;
    this.#knowsHoldings();
    for (const { claim } of this.matcher?.serveQueue() ?? []) group.tell(Offered, claimShardKey(claim), { claim });
    this.#timer?.cancel();
    const lapse = this.matcher?.nextLapse;
    if (lapse !== undefined)
      this.#timer = runtime.clock.after(lapse - runtime.clock.monotonic(), () =>
        this.#send({ type: 'reservation-lapsed' }),
      );
  }

  #match(request: MatchRequest, { resolve, reject }: ReplyTo<MatchReply>): void {
    try {
      if (!this.matcher) throw notHere();
      this.serveQueue();
      resolve(this.matcher.match(request));
    } catch (error) {
      reject(error);
    }
  }

  /** In slices, since the replica would otherwise miss its heartbeats. Matches wait in the mailbox meanwhile. */
  async #takeOver(): Promise<void> {
    const { kernel, handles, claims, names, settings, access } = this.#replica;
    const { provider } = this.#replica.context();
    this.matcher = new Matcher(names, provider, kernel.runtime.clock, 3 * settings.claimsIntervalMs, access.holdings);
    this.#queueWatch = new QueueWatch(this.#replica, this.matcher, () => this.#send({ type: 'notices-due' }));
    const waiting = [...claims.entries()].filter(({ digest }) => digest.ticket);
    await inSlices(waiting, (cached) => this.#queueWatch?.observe(undefined, cached));
    await inSlices([...handles.entries()].filter(isUnbound), ({ key }) => this.#observe(key));
    await waitUntil(kernel.runtime.clock, () => this.#knowsHoldings(), WIDENING_PATIENCE_MS);
  }

  /** Has the handles of other shares listed, if a queue needs them. */
  #knowsHoldings(): boolean {
    return !this.matcher?.waiting || this.#replica.share.widen(this.#replica.handles, WIDE_FOR_MS);
  }

  #observe(key: string, hasLeft = false): void {
    if (!this.matcher) return;
    if (hasLeft) this.matcher.noteBound(nameOf(key).name);
    const handle = this.#replica.handles.get(key);
    this.matcher.observe(nameOf(key).name, handle, handle && this.#rollouts.isSuperseded(handle));
  }
}

const isUnbound = (cached: CachedHandle | undefined): boolean => cached !== undefined && !cached.digest.claim;
const notHere = (): Refusal => new Refusal('not-here', 'The supervisor has moved or stopped');
