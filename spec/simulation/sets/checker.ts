// What sets promise, judged from the stored objects alone.
import type { Change } from '../../../protocols/testing/api/server.js';
import { isLive, KINDS, View } from '../claims/catalogue.js';
import { endsIt } from '../claims/checker.js';
import type { Stage } from '../scenario.js';

type CapName = 'lab' | 'seat';

interface SetLife {
  /** The indexes that have been bound since it last gave its seats back. */
  readonly bound: Set<number>;
  /** The least count that it has had since each index was made. */
  readonly leastCounts: Map<number, number>;
  /** Indexes whose seat went after the start. */
  readonly spent: Set<number>;
  /** A user has scaled it or deleted a seat, so that fewer seats than its count may be all that it is due. */
  isAltered?: boolean;
}

/** A request may be held up for this long, by an ambush and by a freeze. */
const LATEST_MS = 80_000;

const capOf = ({ provider }: any): CapName => (provider.name === 'box' ? 'lab' : 'seat');
const capOfSet = (set: any): CapName => capOf(set.spec.template.spec);
const indexOf = ({ metadata }: any): number => Number(metadata.name.split('-')[1]);
const isBound = (claim: any): boolean => claim?.status?.resourceHandle !== undefined;
const startOf = ({ spec, metadata }: any): number => Date.parse(spec.start ?? metadata.creationTimestamp);

export class SetChecker {
  readonly #stage: Stage;
  readonly #view: View;
  readonly #caps: Record<CapName, number>;
  readonly #lives = new Map<string, SetLife>();

  constructor(stage: Stage, caps: Record<CapName, number>) {
    this.#stage = stage;
    this.#view = new View(stage.server);
    this.#caps = caps;
  }

  check(change: Change): string[] {
    const { kind } = change.object;
    if (kind === KINDS.claimSet.kind) return this.#setChanged(change.object, change.previous);
    return kind === KINDS.claim.kind ? this.#claimChanged(change, change.object, change.previous) : [];
  }

  #lifeOf({ metadata: { uid } }: any): SetLife {
    if (!this.#lives.has(uid)) this.#lives.set(uid, { bound: new Set(), leastCounts: new Map(), spent: new Set() });
    return this.#lives.get(uid)!;
  }

  #ownerOf(claim: any): any {
    return this.#view.all('claimSet').find(({ metadata }) => metadata.uid === claim.metadata.ownerReferences?.[0].uid);
  }

  #seatsOf({ metadata: { uid } }: any): any[] {
    return this.#view.all('claim').filter((claim) => isLive(claim) && claim.metadata.ownerReferences?.[0].uid === uid);
  }

  #under(cap: CapName): any[] {
    return this.#view.all('claimSet').filter((set) => isLive(set) && capOfSet(set) === cap);
  }

  #setChanged(set: any, before: any): string[] {
    const life = this.#lifeOf(set);
    const { count } = set.spec;
    if (before && before.spec.count !== count) life.isAltered = true;
    for (const [index, least] of life.leastCounts) life.leastCounts.set(index, Math.min(least, count));
    for (const index of life.spent) if (index >= count) life.spent.delete(index);
    if (before?.status?.admission?.phase === 'GivingBack' && !set.status.admission) life.bound.clear();
    const busy = this.#under(capOfSet(set)).filter(({ status }) => /Taking|GivingBack/.test(status?.admission?.phase));
    return busy.length > 1 ? [`B6: sets ${busy.map(({ metadata }) => metadata.name)} have a turn at once`] : [];
  }

  #claimChanged(change: Change, claim: any, before: any): string[] {
    const { clock, skewMs, hasFaults } = this.#stage;
    const { name, ownerReferences } = claim.metadata;
    if (before && before.metadata.ownerReferences?.[0].uid !== ownerReferences?.[0].uid)
      return [`B1: claim ${name} has changed hands`];
    if (!ownerReferences) return change.client && endsIt(change) ? [`B1: plain claim ${name} was deleted`] : [];
    const set = this.#ownerOf(claim);
    if (!isLive(set)) return [];
    const [life, index] = [this.#lifeOf(set), indexOf(claim)];
    const hasStarted = clock.now() > startOf(set) + skewMs + (hasFaults ? LATEST_MS : 1000);

    if (change.type === 'ADDED') {
      life.leastCounts.set(index, set.spec.count);
      return life.spent.has(index) && !hasFaults ? [`B7: seat ${name} was made again after the start`] : [];
    }
    if (endsIt(change)) {
      const isSurplus = index >= life.leastCounts.get(index)!;
      const isGivenBack = set.status?.admission?.phase === 'GivingBack' || set.status?.givenBack;
      if (!change.client) life.isAltered = true;
      if (hasStarted && isBound(claim) && !isSurplus && !isGivenBack) life.spent.add(index);
      const mayBeReplaced = claim.status?.healthy === false && !hasStarted;
      const hasCause = !change.client || isSurplus || isGivenBack || mayBeReplaced;
      return hasCause ? [] : [`B7: seat ${name} was deleted without cause`];
    }
    if (!isBound(claim) || isBound(before)) return [];
    life.bound.add(index);
    const holdFrom = startOf(set) - (set.spec.leadTime === '10s' ? 10_000 : 60_000);
    if (set.spec.start && clock.now() < holdFrom - skewMs) return [`B4: seat ${name} was bound before its lead time`];
    const halves = this.#under(capOfSet(set)).filter((one) => this.#hasPart(one));
    return halves.length > 1 ? [`B6: sets ${halves.map(({ metadata }) => metadata.name)} have a part each`] : [];
  }

  #hasPart(set: any): boolean {
    const { bound, isAltered } = this.#lifeOf(set);
    return set.spec.allOrNothing && !isAltered && bound.size < set.spec.count && this.#seatsOf(set).some(isBound);
  }

  unsettled(): string[] {
    const claims = this.#view.all('claim');
    const strays = [
      ...claims.filter((claim) => !isLive(claim) || (claim.metadata.ownerReferences && !this.#ownerOf(claim))),
      ...this.#view.all('thing').filter((thing) => !thing.status),
    ];
    return [
      ...strays.map(({ metadata }) => `I5: ${metadata.name} is left over, or still on its way`),
      ...this.#view.all('claimSet').flatMap((set) => {
        const finding = this.#judge(set, claims);
        return finding ? `I5: set ${set.metadata.name} ${finding}` : [];
      }),
    ];
  }

  #judge(set: any, claims: any[]): string | undefined {
    const { spec, status } = set;
    if (!isLive(set) || !status) return 'is terminating, or has no status';
    if (this.#stage.clock.now() < startOf(set) + 5000) return 'has not started';
    const seats = this.#seatsOf(set);
    const bound = seats.filter(isBound);
    const ready = seats.filter((seat) => seat.status?.ready && seat.status.healthy);
    if (seats.some((seat) => indexOf(seat) >= spec.count)) return 'has too many seats';
    if (status.seats !== seats.length || status.bound !== bound.length || status.ready !== ready.length)
      return 'shows wrong counts';
    if (status.ready + status.waiting + status.failed + status.ended !== spec.count)
      return 'has counts that do not add up';

    const cap = capOfSet(set);
    const unbound = seats.length - bound.length;
    const isBlocked = status.failed > bound.filter((seat) => seat.status.healthy === false).length;
    if (spec.allOrNothing && spec.count > this.#caps[cap]) return undefined;
    if (status.waiting !== unbound) return 'lacks a seat, or waits for one that is bound';
    const room = this.#caps[cap] - claims.filter((claim) => isBound(claim) && capOf(claim.spec) === cap).length;
    if (unbound === 0) return status.admission && 'keeps its turn';
    if (!spec.allOrNothing || status.admission?.phase === 'Taking')
      return room > 0 ? 'waits while there is room' : undefined;
    if (status.admission) return `is still ${status.admission.phase}`;
    const isOthersTurn = this.#under(cap).some((other) => other.status?.admission);
    return room >= unbound && !isBlocked && !isOthersTurn ? 'waits while there is room for all' : undefined;
  }
}
