// Reads and writes a set's claims. Each write names the uid or version that it was decided on.
import { MAX_SEATS, seatName, type ClaimSet } from '../../protocols/api/claim-set.js';
import type { Names } from '../../protocols/api/names.js';
import type { Claim } from '../../protocols/api/resources.js';
import { conflict, isAlreadyExists } from '../../protocols/kubernetes/errors.js';
import { withMetadata } from '../../protocols/kubernetes/metadata.js';
import { isTerminating, referenceTo } from '../../protocols/kubernetes/object.js';
import type { Cache } from '../framework/definition/context.js';
import { indexesIn } from '../rules/set/indexes.js';
import { seatIndexOf } from '../rules/set/ownership.js';
import { hasEnded, seatOutline, seatsOf, type Seat } from '../rules/set/seats.js';
import { isOutdated, seatDraft, updatedSeat } from '../rules/set/template.js';
import { callOf, type SetCycle } from './context.js';

const AT_ONCE = 16;
/** So that a large set shows its progress, heeds an edit, and lets other sets have a turn. Each write wakes it again. */
const MOST_IN_A_CYCLE = 128;
/** A claim without the set's label is not watched, so one that has a seat's name is read again after this. */
export const RECHECK_MS = 10_000;

/** Stops at the first batch in which one fails. */
async function inBatches<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
  for (let from = 0; from < items.length; from += AT_ONCE) {
    const outcomes = await Promise.allSettled(items.slice(from, from + AT_ONCE).map(work));
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }
}

export class Seats {
  readonly #claims: Cache<Claim>;

  constructor(
    private readonly names: Names,
    private readonly cycle: SetCycle,
  ) {
    this.#claims = cycle.cache<Claim>(names.kinds.claim);
  }

  /** A cache miss is no proof that a seat which was made has gone, so each is confirmed once. */
  async read(now: number): Promise<Seat[]> {
    const { body: set, name, namespace, memo } = this.cycle;
    for (const seat of memo.checked.keys()) if (this.#claims.get(seat, namespace)) memo.checked.delete(seat);
    const stale = [...memo.checked].flatMap(([seat, { until }]) => (until <= now ? seat : []));
    const find = (seat: string): Claim | undefined =>
      this.#claims.get(seat, namespace) ?? memo.checked.get(seat)?.claim;
    const made = [...indexesIn(set.status?.made)].map((index) => seatName(name, index));
    const unseen = made.filter((seat) => !find(seat) && !memo.checked.has(seat));
    if (!hasEnded(set, now)) await inBatches([...unseen, ...stale], (seat) => this.#check(seat));
    return seatsOf(this.names, set, find, now);
  }

  /** The admission policy lets the operator name any claimant, so only one that it has vouched for may be given. */
  create(seats: readonly Seat[], claimant: string | undefined): Promise<void> {
    const annotations = { [this.names.keys.claimant]: claimant };
    return inBatches(seats.slice(0, MOST_IN_A_CYCLE), async ({ index, name }) => {
      const { metadata, ...draft } = withMetadata(seatDraft(this.names, this.cycle.body, index), { annotations });
      const { creationTimestamp, ...given } = metadata;
      this.cycle.memo.checked.delete(name);
      await this.#claims.create({ ...draft, metadata: given }, callOf(this.cycle)).catch((error: unknown) => {
        if (!isAlreadyExists(error)) throw error;
        return this.#check(name);
      });
    });
  }

  /** Passes an edit of the set on. */
  update(seats: readonly Seat[]): Promise<void> {
    const { names, cycle } = this;
    const { body: set, namespace } = cycle;
    const isDue = (claim: Claim | undefined): claim is Claim =>
      claim !== undefined && !names.isIgnored(claim) && isOutdated(names, set, claim);
    return this.#ifCurrent(
      seats.filter(({ claim }) => isDue(claim)).slice(0, MOST_IN_A_CYCLE),
      async ({ name, index }) => {
        const live = await this.#claims.read(name, namespace, callOf(cycle));
        if (isDue(live) && seatIndexOf(names, set, live) === index)
          await this.#claims.update(live, updatedSeat(names, set, live, index), callOf(cycle));
      },
    );
  }

  /** Deletes those seats, and any that are past the count of a set that is not ignored. */
  delete(seats: readonly Seat[]): Promise<void> {
    const { names, cycle } = this;
    const { body: set, name, namespace } = cycle;
    const doomed = seats.flatMap(({ claim }) => claim ?? []);
    // One that is still recorded as made would not come back if the set grew again.
    const made = indexesIn(set.status?.made);
    for (let index = set.spec.count; index < MAX_SEATS && !names.isIgnored(set); index++) {
      const claim = made.has(index) ? undefined : this.#claims.get(seatName(name, index), namespace);
      if (claim && !isTerminating(claim) && seatIndexOf(names, set, claim) === index) doomed.push(claim);
    }
    return this.#ifCurrent(
      doomed.filter((claim) => !names.isIgnored(claim)),
      (claim) => this.#claims.delete(claim, { ...callOf(cycle), resourceVersion: claim.metadata.resourceVersion }),
    );
  }

  /** A claim's version cannot guard against a stale set, whose older count or end would take an environment away. */
  async #ifCurrent<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
    if (items.length === 0) return;
    const { api, body } = this.cycle;
    const live = await api.get<ClaimSet>(referenceTo(body), callOf(this.cycle));
    if (live?.metadata.resourceVersion !== body.metadata.resourceVersion) throw conflict('The set has changed');
    await inBatches(items, work);
  }

  /** Reads it live, and puts the label back on a seat that has lost it. */
  async #check(seat: string): Promise<void> {
    const { names, cycle } = this;
    const live = await this.#claims.read(seat, cycle.namespace, callOf(cycle));
    if (live && seatIndexOf(names, cycle.body, live) !== undefined) {
      const labelled = withMetadata(live, { labels: { [names.keys.claimSet]: cycle.name } });
      return void (await this.#claims.update(live, labelled, callOf(cycle)));
    }
    const until = live ? cycle.clock.now() + RECHECK_MS : Infinity;
    cycle.memo.checked.set(seat, { claim: live && seatOutline(names, live), until });
  }
}

/** Deleting the CRD deletes every set, which nobody meant for their environments. Those seats become plain claims (B10). */
export async function releaseSeats(names: Names, cycle: SetCycle): Promise<void> {
  const { api, body: set, name, namespace } = cycle;
  if (set.metadata.finalizers?.includes('orphan')) return;
  const [claims, call] = [cycle.cache<Claim>(names.kinds.claim), callOf(cycle)];
  const isGoing = await api.isGoing(names.kinds.claimSet, call);
  const labelled = await api.list<Claim>(
    names.kinds.claim,
    { namespace, labelSelector: `${names.keys.claimSet}=${name}` },
    call,
  );
  const seats = labelled.filter((claim) => !isTerminating(claim) && seatIndexOf(names, set, claim) !== undefined);
  await inBatches(seats, (claim) => {
    if (!isGoing || !claim.status?.resourceHandle) return claims.delete(claim, call);
    const ownerReferences = claim.metadata.ownerReferences?.filter(({ uid }) => uid !== set.metadata.uid);
    return claims.update(claim, { ...claim, metadata: { ...claim.metadata, ownerReferences } }, call);
  });
}
