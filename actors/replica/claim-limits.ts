// Keeps `maxClaims` exact. Owning a claim proves nothing while NATS is partitioned, so a claim has room only once a
// guarded write has put it in its namespace's ledger. The caches can say "full" without a request, but never "free".
import type { Names } from '../../protocols/api/names.js';
import type { QueuePosition } from '../../protocols/api/queue.js';
import type { Claim, Handle } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import { conflict, isAlreadyExists, isConflict, isNotFound } from '../../protocols/kubernetes/errors.js';
import { keyOf, nameOf, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import { NAMESPACE } from '../../protocols/quota/names.js';
import { Limiter } from '../../protocols/runtime/limiter.js';
import type { Kernel } from '../kernel/kernel.js';
import { StoreIndex } from '../kernel/store-index.js';
import type { Store } from '../kernel/store.js';
import type { Turn } from '../kernel/turn.js';
import { Feed } from '../kernel/watch.js';
import {
  addHolder,
  annotationsOf,
  fullLimit,
  isInForce,
  ledgerOf,
  ledgerReference,
  reservationFor,
  roomUnder,
  subjectsInForce,
  type Holders,
  type Ledger,
} from '../rules/access/ledger.js';
import { LimitReached, subjectsOf, type ClaimLimit } from '../rules/access/terms.js';
import { recordedClaimUid } from '../rules/handle/pairing.js';
import { cached } from '../rules/provider/context.js';
import { LimitLines } from '../rules/queue/limit-lines.js';
import type { StoredTicket, Ticket } from '../rules/queue/ticket.js';
import type { CachedHandle, ClaimDigest, HandleDigest } from './digests.js';
import type { Namespaces } from './namespaces.js';
import type { Share } from './share.js';

export interface LimitsHost {
  readonly kernel: Kernel;
  readonly names: Names;
  readonly claims: Store<Claim, ClaimDigest>;
  readonly handles: Store<Handle, HandleDigest>;
  readonly share: Share;
}

export type Caller = Pick<Turn<KubernetesObject>, 'call' | 'dependOn' | 'wakeIn'>;

/** Each conflict means that another replica has got on. After this many the reconcile starts again. */
const MAX_ATTEMPTS = 8;

export class ClaimLimits {
  /** Namespaces in which a claim that was in another's way has gone. */
  readonly freed = new Feed<string>();
  /** The keys of claims that may have room now: those whose turn it is, and those that were refused and are in no line. */
  readonly admitted = new Feed<string>();
  readonly #host: LimitsHost;
  readonly #namespaces: Namespaces;
  /** By namespace. One reservation at a time, so that a burst does not conflict with itself. */
  readonly #queues = new Map<string, Limiter>();
  /** By namespace, the names of the claims for which others wait. */
  readonly #awaited = new Map<string, Set<string>>();
  /** By namespace, the keys of the claims that were refused and show no place in a line. */
  readonly #refused = new Map<string, Set<string>>();
  readonly #lines = new LimitLines();
  /** Another replica's handle is compressed, and is counted for every claim that waits. */
  readonly #factsOf = cached(({ object }: CachedHandle) => ({
    subjects: subjectsOf(object),
    claimUid: recordedClaimUid(this.#host.names, object),
  }));
  #byNamespace?: StoreIndex<Handle, HandleDigest>;

  constructor(host: LimitsHost, namespaces: Namespaces) {
    this.#host = host;
    this.#namespaces = namespaces;
  }

  /** Throws LimitReached if the caches show that there is no room. */
  check(claim: Claim, limits: readonly ClaimLimit[]): void {
    if (limits.length > 0) this.#requireRoom(claim, limits, this.#cachedHolders(claim, false));
  }

  /** The same, and also if the room that there is belongs to claims that are ahead of it (C62). */
  checkTurn(claim: Claim, ticket: Ticket, limits: readonly ClaimLimit[]): void {
    if (limits.length === 0) return;
    const { name, namespace = '' } = claim.metadata;
    const holders = this.#cachedHolders(claim, false);
    this.#requireRoom(claim, limits, holders);
    // A name that counts already, through a namesake's handle, takes no room that another claim could have.
    const taken = limits.find(
      (limit) =>
        !holders.get(name)?.has(limit.subject) && !this.#lines.admits(ticket, limit.subject, roomUnder(limit, holders)),
    );
    if (taken) throw new LimitReached([taken], namespace);
  }

  positionOf(ticket: Ticket): QueuePosition {
    this.#index();
    return this.#lines.positionOf(ticket);
  }

  /** Throws LimitReached, or gives the claim room. An unbound one keeps it only by committing from this very version. */
  async reserve(turn: Caller, claim: Claim, limits: readonly ClaimLimit[]): Promise<void> {
    if (limits.length === 0) return;
    const { share, claims, handles } = this.#host;
    if (share.isDivided) await share.untilWide([claims, handles], Infinity, turn.call.signal);
    const namespace = claim.metadata.namespace!;
    const queue = this.#queues.get(namespace) ?? new Limiter(1);
    this.#queues.set(namespace, queue);
    try {
      await queue.run({}, async () => {
        for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) if (await this.#try(turn, claim, limits)) return;
        throw conflict(`The ledger of the namespace ${namespace} keeps changing`);
      });
    } finally {
      if (queue.running === 0) this.#queues.delete(namespace);
    }
  }

  async #try(turn: Caller, claim: Claim, limits: readonly ClaimLimit[]): Promise<boolean> {
    const { kernel, names, claims, handles } = this.#host;
    const { name, namespace = '', uid, resourceVersion } = claim.metadata;
    this.check(claim, limits);
    const lease = await kernel.api.get(ledgerReference(names, namespace), turn.call);
    const ledger = ledgerOf(names, lease);
    const earlier = ledger.get(name);
    const wanted = reservationFor(claim, limits, earlier);
    if (equal(earlier, wanted)) return true;
    // A replica with an old version of the claim must not undo the reservation of a newer one.
    if (earlier && (claim.status?.resourceHandle ? earlier.uid !== uid : earlier.version !== resourceVersion)) {
      const live = await kernel.api.get<Claim>(names.reference('claim', name, namespace), turn.call);
      if (live?.metadata.uid !== uid || live.metadata.resourceVersion !== resourceVersion)
        throw conflict('The claim has changed');
    }

    ledger.delete(name);
    const keys = [...ledger.keys()].map((other) => keyOf({ name: other, namespace }));
    const seen = keys.map((key) => claims.entry(key));
    const holders = this.#cachedHolders(claim, true);
    const judged = [...ledger].map(async ([other, reservation], index) => {
      const known = seen[index]?.object;
      const holder = isInForce(names, reservation, known)
        ? known
        : await kernel.api.get<Claim>(names.reference('claim', other, namespace), turn.call);
      if (!isInForce(names, reservation, holder)) return void ledger.delete(other);
      const handle = handles.get(
        keyOf({ name: holder.status?.resourceHandle?.name ?? '', namespace: names.namespace }),
      );
      addHolder(holders, other, subjectsInForce(names, reservation, holder, handle));
    });
    await Promise.all(judged);
    // What changed during those reads woke nobody.
    if (fullLimit(limits, holders, name) && keys.some((key, index) => claims.entry(key) !== seen[index]))
      turn.wakeIn(0);
    this.#requireRoom(claim, limits, holders);
    return this.#store(turn, namespace, lease, ledger.set(name, wanted));
  }

  /** False if someone else wrote first. */
  async #store(turn: Caller, tenant: string, lease: KubernetesObject | undefined, ledger: Ledger): Promise<boolean> {
    const { kernel, names } = this.#host;
    const reference = ledgerReference(names, tenant);
    const { apiVersion, kind, name, namespace } = reference;
    const owner = await this.#namespaces.get(tenant, turn.call);
    const metadata = {
      annotations: annotationsOf(names, ledger),
      ownerReferences: owner ? [{ ...NAMESPACE, name: tenant, uid: owner.uid }] : [],
    };
    try {
      if (lease) {
        const { resourceVersion } = lease.metadata;
        await kernel.api.patch(reference, { metadata: { ...metadata, resourceVersion } }, turn.call);
      } else await kernel.api.create({ apiVersion, kind, metadata: { ...metadata, name, namespace } }, turn.call);
      return true;
    } catch (error) {
      if (isConflict(error) || isAlreadyExists(error) || (lease && isNotFound(error))) return false;
      throw error;
    }
  }

  /**
   * Bound handles count, so claims that are older than their limit or their ledger do too. One whose commit is still to
   * come goes before a newcomer. It must not block a claim with a reservation or a handle of its own, or each could wait
   * for the other.
   */
  #cachedHolders(
    { metadata: { name, namespace = '' } }: { metadata: { name: string; namespace?: string } },
    isUnreserved: boolean,
  ): Holders {
    const { claims } = this.#host;
    const bound = this.#index().find(namespace);
    const isNewcomer = isUnreserved && !bound.some(({ digest }) => digest.claim === keyOf({ name, namespace }));
    const holders: Holders = new Map();
    for (const handle of bound) {
      const { subjects, claimUid } = this.#factsOf(handle);
      const claim = claims.entry(handle.digest.claim!);
      const awaitsCommit = claim?.digest.wantsHandle && claim.uid === claimUid;
      if (isNewcomer || !awaitsCommit) addHolder(holders, nameOf(handle.digest.claim!).name, subjects);
    }
    return holders;
  }

  #requireRoom({ metadata: { name, namespace = '' } }: Claim, limits: readonly ClaimLimit[], holders: Holders): void {
    const full = fullLimit(limits, holders, name);
    if (!full) return;
    this.#awaited.set(namespace, new Set([...(this.#awaited.get(namespace) ?? []), ...full.others]));
    const key = keyOf({ name, namespace });
    if (!this.#host.claims.entry(key)?.digest.ticket?.terms.limits)
      this.#refused.set(namespace, (this.#refused.get(namespace) ?? new Set()).add(key));
    throw new LimitReached([full.limit], namespace);
  }

  /** Made on first use, so that an installation without limits neither indexes nor listens. */
  #index(): StoreIndex<Handle, HandleDigest> {
    if (this.#byNamespace) return this.#byNamespace;
    const { claims, handles, share } = this.#host;
    // A namespace's claims are spread over all shares.
    for (const store of [claims, handles]) share.widen(store, Infinity);
    this.#byNamespace = new StoreIndex(handles, ({ digest: { claim, isTerminating } }) =>
      claim === undefined || isTerminating ? undefined : nameOf(claim).namespace,
    );
    for (const { digest } of claims.entries()) if (digest.ticket) this.#lines.add(digest.ticket);
    claims.subscribe(({ key, before, after }) => {
      this.#follow(key, before?.digest.ticket, after?.digest.ticket);
      if (!after || after.digest.wantsHandle) this.#mayHaveLeft(key);
    });
    handles.subscribe(({ before, after }) => {
      if (!before?.digest.claim || (after && !after.digest.isTerminating)) return;
      this.#mayHaveLeft(before.digest.claim);
      this.#admit(nameOf(before.digest.claim).namespace!);
    });
    return this.#byNamespace;
  }

  #mayHaveLeft(claim: string): void {
    const { name, namespace = '' } = nameOf(claim);
    if (!this.#awaited.get(namespace)?.has(name)) return;
    const refused = this.#refused.get(namespace) ?? [];
    this.#awaited.delete(namespace);
    this.#refused.delete(namespace);
    this.freed.publish(namespace);
    for (const key of refused) this.admitted.publish(key);
    this.#admit(namespace);
  }

  #follow(claim: string, was: StoredTicket | undefined, is: StoredTicket | undefined): void {
    if (equal(was, is)) return;
    const namespace = nameOf(claim).namespace!;
    if (was) this.#lines.delete(was);
    if (is) this.#lines.add(is);
    if (is?.terms.limits) this.#refused.get(namespace)?.delete(claim);
    this.#admit(namespace);
  }

  /** Wakes only as many of a line as there is room for. */
  #admit(namespace: string): void {
    const limits = this.#lines.limitsOf(namespace);
    if (limits.length === 0) return;
    const holders = this.#cachedHolders({ metadata: { name: '', namespace } }, false);
    for (const limit of limits)
      for (const { claim } of this.#lines.admitted(namespace, limit.subject, roomUnder(limit, holders)))
        this.admitted.publish(claim);
  }
}
