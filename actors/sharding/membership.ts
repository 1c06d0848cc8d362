// This replica among the others: it listens, announces, and works out which shards it may own.
import type { Bus, Roster } from '../../protocols/bus/bus.js';
import type { Timer } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import { freeShards, isVouchedFor, overdueShards, updateWaits, type Wait } from './handover.js';
import { Link } from './link.js';
import { decodeAnnouncement, encodeMember, type Holdings, type Member } from './member.js';
import { Peers } from './peers.js';
import { View, type Placement } from './placement.js';
import { NO_SHARDS, shardsIn, type Shards } from './shards.js';
import type { Timing } from './timing.js';

export interface MembershipOptions {
  readonly runtime: Runtime;
  readonly bus: Bus;
  readonly identity: string;
  readonly priority: number;
  readonly timing: Timing;
  readonly stopWhenCutOff: boolean;
  /** Something happened. The owner calls `decide`, and then `publish`. */
  readonly changed: () => void;
  readonly unreadable: () => void;
}

/** A time in which this member cannot be sure that it knows every live member: after joining, and after a lapse. */
interface Doubt {
  readonly since: number;
  /** It ends once everything up to this time has been heard, or earlier if a peer vouches. */
  until: number;
  /** What was owned before a freeze, to carry on with if the bus turns out to be unreachable. */
  fallback: Shards;
}

const COMPLAIN_EVERY_MS = 30_000;

export class Membership {
  readonly #options: MembershipOptions;
  readonly #peers: Peers;
  readonly #link: Link;
  readonly #view = new View();
  readonly #unwatch: () => void;
  #doubt: Doubt | undefined;
  #lapsed = false;
  #waits: Wait[] = [];
  #term = 1;
  #serial = 0;
  #reunions = 0;
  #published = '';
  #timer: Timer | undefined;
  #complainAt: number;

  constructor(options: MembershipOptions) {
    const now = options.runtime.clock.monotonic();
    this.#options = options;
    this.#peers = new Peers(options.identity, options.timing);
    this.#link = new Link(options.timing, now);
    this.#doubt = { since: now, until: Infinity, fallback: NO_SHARDS };
    this.#complainAt = now + options.timing.deadAfterMs;
    this.#unwatch = options.bus.watch({
      heard: (address, record) => this.#handle((at) => this.#heard(address, record, at)),
      connectionChanged: () => this.#handle((at) => this.#breakLink(at)),
    });
  }

  get peers(): Member[] {
    return this.#peers.live;
  }

  get routes(): Placement {
    return this.#view.routes(this.peers);
  }

  /** Rises when this member, or a peer, is within reach again after an outage or a freeze. */
  get reunions(): number {
    return this.#reunions;
  }

  get connected(): boolean {
    return this.#link.isUp(this.#options.runtime.clock.monotonic());
  }

  /** What is owned is void from this monotonic time on, whether or not a timer has fired to say so. */
  get validUntil(): number {
    if (this.#lapsed) return -Infinity;
    const { frozenAt, cutOffAt } = this.#link;
    return this.#options.stopWhenCutOff && !this.#doubt ? cutOffAt : frozenAt;
  }

  self(holdings: Holdings): Member {
    const { bus, identity, priority } = this.#options;
    const seen = new Map(this.peers.map(({ address, term }) => [address, term]));
    return { address: bus.address, identity, priority, term: this.#term, settled: !this.#doubt, seen, ...holdings };
  }

  /** Call it before wanting shards that were not wanted. */
  newTerm(): void {
    this.#term++;
  }

  /** The shards to own from now on. */
  decide(holdings: Holdings): Shards {
    const { runtime, timing, stopWhenCutOff } = this.#options;
    const now = runtime.clock.monotonic();
    this.#noticeLapse(now);
    const isUp = this.#link.isUp(now);
    if (isUp) this.#bury();

    const [self, peers] = [this.self(holdings), this.peers];
    const share = this.#view.share(self, peers);
    if (this.#lapsed) {
      this.#lapsed = false;
      if (!stopWhenCutOff) this.#doubt!.fallback |= holdings.owned;
      return NO_SHARDS;
    }
    if (isUp && this.#doubt) {
      const waitedOut = this.#doubt.until <= this.#link.heardUpTo;
      if (waitedOut || isVouchedFor(self, peers, (address) => this.#peers.isKnown(address))) this.#doubt = undefined;
    }

    const kept = holdings.owned & share;
    if (!isUp || this.#doubt) {
      this.#waits = [];
      if (!isUp) this.#complain(now, kept);
      const unreachable = this.#doubt && !isUp && now >= this.#doubt.since + timing.deadAfterMs;
      return unreachable ? kept | (this.#doubt!.fallback & share) : kept;
    }
    const free = freeShards(share & ~kept, self, peers);
    const overdue = overdueShards(this.#waits, now) & share & ~free;
    if (overdue !== NO_SHARDS)
      runtime.log.warn({ shards: shardsIn(overdue).length }, 'Starting shards that a peer did not let go in time');
    this.#waits = updateWaits(this.#waits, share & ~(kept | free | overdue), now + timing.handoverMs);
    return kept | free | overdue;
  }

  /** Announces if there is news or it is time to, and sets the timer for whatever is due next. */
  publish(holdings: Holdings): void {
    const { runtime, bus, timing, changed } = this.#options;
    const now = runtime.clock.monotonic();
    this.#noticeLapse(now);
    const self = this.self(holdings);
    const content = encodeMember(self);
    if (content !== this.#published || now >= this.#nextAnnouncement()) {
      this.#published = content;
      this.#link.sent(now);
      bus.announce(encodeMember({ ...self, serial: ++this.#serial, sentAt: now }));
    }
    const fallbackAt = this.#doubt ? this.#doubt.since + timing.deadAfterMs : Infinity;
    const deadlines = [this.validUntil, fallbackAt, ...this.#waits.map(({ until }) => until)].filter((at) => at > now);
    const wakeAt = this.#lapsed ? now : Math.min(this.#nextAnnouncement(), ...deadlines);
    this.#timer?.cancel();
    this.#timer = runtime.clock.after(Math.ceil(wakeAt - now), changed);
  }

  withdraw(): Promise<void> {
    this.#timer?.cancel();
    this.#unwatch();
    return this.#options.bus.withdraw();
  }

  /** A verdict needs the echo of an announcement made at or after its time, so each one due brings the next forward. */
  #nextAnnouncement(): number {
    const { sentAt } = this.#link;
    const verdicts = [...this.#peers.dueTimes, this.#doubt?.until ?? Infinity].filter((at) => at > sentAt);
    return Math.min(sentAt + this.#options.timing.heartbeatMs, ...verdicts);
  }

  #handle(event: (now: number) => void): void {
    const now = this.#options.runtime.clock.monotonic();
    this.#noticeLapse(now);
    event(now);
    this.#options.changed();
  }

  #noticeLapse(now: number): void {
    if (this.#lapsed || now < this.validUntil) return;
    const silentMs = Math.round(now - this.#link.sentAt);
    if (now < this.#link.frozenAt) this.#options.runtime.log.warn({}, 'Cut off from the bus; giving up all shards');
    else this.#options.runtime.log.warn({ silentMs }, 'This replica was frozen; giving up all shards to rejoin');
    this.#lapsed = true;
    this.#doubt = { since: now, until: Infinity, fallback: this.#doubt?.fallback ?? NO_SHARDS };
    this.#term++;
    this.#breakLink(now);
  }

  #breakLink(now: number): void {
    this.#link.broke(now);
    this.#published = '';
  }

  #heard(address: string, text: string | undefined, now: number): void {
    const { runtime, bus, identity, unreadable } = this.#options;
    if (text === undefined) return this.#peers.withdrew(address, now);
    const record = decodeAnnouncement(address, text);
    if (!record) return unreadable();
    if (address === bus.address) return this.#link.echoed(record.sentAt, now) ? this.#regroup(now) : undefined;
    const last = this.peers.find((peer) => peer.address === address);
    if (last?.owned && record.term > last.term) this.#reunions++;
    if (!last && record.identity === identity)
      runtime.log.warn({ identity }, 'Another live replica has this identity; they split its share');
    this.#peers.heard(record, now);
  }

  /** The link is back. What is known of the others may be stale, and they may not be back yet. */
  #regroup(now: number): void {
    const { runtime, bus, timing } = this.#options;
    this.#peers.reprieve(now);
    this.#term++;
    this.#complainAt = now + timing.deadAfterMs;
    const doubt = this.#doubt;
    if (!doubt) return void this.#reunions++;
    // Listening for that long finds every live member. The roster is the short cut.
    doubt.until = now + timing.deadAfterMs;
    doubt.fallback = NO_SHARDS;
    const earliest = now - doubt.since > timing.heartbeatMs ? now + timing.regroupMs : -Infinity;
    bus.roster().then(
      (roster) => this.#handle((at) => this.#readRoster(roster, doubt, earliest, at)),
      (error) => runtime.log.info({ error: messageOf(error) }, 'Cannot read the roster; listening for members instead'),
    );
  }

  #readRoster({ entries, ageMs }: Roster, doubt: Doubt, earliest: number, now: number): void {
    const { bus, timing } = this.#options;
    let until = ageMs < timing.newRosterMs ? Math.max(earliest, now + timing.newRosterMs - ageMs) : earliest;
    for (const entry of entries) {
      const record = decodeAnnouncement(entry.address, entry.record);
      if (!record || entry.address === bus.address) continue;
      if (entry.ageMs < timing.deadAfterMs) this.#peers.found(record, entry.ageMs, now);
      // Its author is dead, unless the roster could not be written for a while.
      else until = Math.max(until, now + timing.lastCallMs);
    }
    doubt.until = Math.min(doubt.until, until);
  }

  #bury(): void {
    for (const { identity } of this.#peers.bury(this.#link.heardUpTo))
      this.#options.runtime.log.warn({ member: identity }, 'A member fell silent and counts as dead');
  }

  #complain(now: number, owned: Shards): void {
    if (now < this.#complainAt) return;
    this.#complainAt = now + COMPLAIN_EVERY_MS;
    const consequence = owned === NO_SHARDS ? 'owns nothing until it does' : 'keeps its shards and takes no others';
    this.#options.runtime.log.warn({}, `The bus does not answer; this replica ${consequence}`);
  }
}
