// Bounds work in flight. Someone waiting for a bind goes ahead of housekeeping, and within one priority
// the flows (namespaces, pools) take turns, so that a flood on one does not starve another.
import type { Bursts } from './bursts.js';
import type { Clock, Timer } from './clock.js';
import { NO_PARTIES, partiesOf, Shares, type Belonging, type Parties } from './shares.js';

export type Priority = 'urgent' | 'normal' | 'background';

export const PRIORITIES: readonly Priority[] = ['urgent', 'normal', 'background'];

/** Where a piece of work stands in the queue. */
export interface Lane extends Belonging {
  readonly priority?: Priority;
  readonly boost?: PriorityBoost;
}

/** Makes work urgent after the fact, when something urgent turns out to be waiting for it. */
export class PriorityBoost {
  isOn = false;
  /** Each moves one piece of waiting work up. */
  waiting?: Set<() => void>;

  turnOn(): void {
    this.isOn = true;
    this.waiting?.forEach((moveUp) => moveUp());
  }
}

export interface Ticket {
  /** Gives up the place in the queue, or the slot if the work has started. Repeating it does nothing. */
  release(): void;
}

interface Waiter {
  readonly start: () => void;
  readonly parties: Parties;
  level: Level;
  readonly flow: string;
  readonly queuedAt: number;
  forgetBoost?: () => void;
  state: 'waiting' | 'running' | 'done';
}

interface Level {
  /** By flow, then by likeness. Insertion order is the order of turns. */
  readonly flows: Map<string, Map<string, Set<Waiter>>>;
  /** The same waiters by likeness alone, which tells quickly that a long queue has nothing that may start. */
  readonly alike: Map<string, { readonly sample: Parties; count: number }>;
  waiting: number;
  running: number;
  /** How many of the running have stalled. */
  stalled: number;
}

/** A trickle of urgent work leaves the others most of their room, and a burst takes nearly all of it. */
const SLOTS_YIELDED_EACH = 3;
/** Work that takes longer keeps its slot, but other work no longer yields to it. */
export const STALLED_AFTER_MS = 3000;

/** For the urgent work of all the flows that are held back. */
const SLOTS_WHILE_BEHIND = 2;

const busy = ({ running, stalled }: Level): number => running - stalled;

export class Limiter {
  readonly #slots: number;
  readonly #yieldingSlots: number;
  readonly #reservedSlots: number;
  readonly #levels: Level[] = PRIORITIES.map(() => ({
    flows: new Map(),
    alike: new Map(),
    waiting: 0,
    running: 0,
    stalled: 0,
  }));
  readonly #clock?: Clock;
  readonly #shares?: Shares;
  readonly #bursts?: Bursts;
  /** When each piece of running work will count as stalled, the earliest first. */
  readonly #stallsAt = new Map<Waiter, number>();
  /** The urgent work that is running for flows which are held back. */
  readonly #heldBack = new Set<Waiter>();
  #stallTimer?: Timer;
  #dispatching = false;
  #isBurstElsewhere = false;

  /**
   * @param slots how much work may run at once
   * @param yieldingSlots what a priority keeps while a higher one is busy; it is never starved of these
   * @param reservedSlots what only urgent work may use, so that slow housekeeping cannot fill every slot
   * @param isolating given for slots that strangers share: work that hangs then gets only its share of them
   */
  constructor(
    slots: number,
    yieldingSlots = 1,
    reservedSlots = 0,
    isolating?: { readonly clock: Clock; readonly bursts?: Bursts },
  ) {
    this.#slots = slots;
    this.#yieldingSlots = yieldingSlots;
    this.#reservedSlots = reservedSlots;
    this.#clock = isolating?.clock;
    this.#shares = isolating && new Shares();
    this.#bursts = isolating?.bursts;
  }

  get waiting(): number {
    return this.#levels.reduce((sum, level) => sum + level.waiting, 0);
  }

  get running(): number {
    return this.#levels.reduce((sum, level) => sum + level.running, 0);
  }

  /** Calls `start` when a slot is free, which may be before this returns. */
  enter(lane: Lane, start: () => void): Ticket {
    const { priority = 'normal', flow = '', boost } = lane;
    const urgent = this.#levels[0]!;
    const queuedAt = this.#bursts ? this.#clock!.monotonic() : 0;
    const level = boost?.isOn ? urgent : this.#levels[PRIORITIES.indexOf(priority)]!;
    const parties = this.#shares ? partiesOf(lane) : NO_PARTIES;
    const waiter: Waiter = { start, parties, level, flow, queuedAt, state: 'waiting' };
    this.#queue(waiter);
    if (boost && level !== urgent && waiter.state === 'waiting') {
      const moveUp = (): void => {
        this.#unqueue(waiter);
        waiter.level = urgent;
        this.#queue(waiter);
      };
      (boost.waiting ??= new Set()).add(moveUp);
      waiter.forgetBoost = () => boost.waiting?.delete(moveUp);
    }
    return { release: () => this.#release(waiter) };
  }

  async run<T>(lane: Lane, work: () => Promise<T>): Promise<T> {
    let ticket!: Ticket;
    await new Promise<void>((resolve) => (ticket = this.enter(lane, resolve)));
    try {
      return await work();
    } finally {
      ticket.release();
    }
  }

  /** While this is on, the lower priorities yield as they would to a burst of urgent work here. */
  setBurstElsewhere(isOn: boolean): void {
    if (isOn === this.#isBurstElsewhere) return;
    this.#isBurstElsewhere = isOn;
    this.#dispatch();
  }

  #release(waiter: Waiter): void {
    if (waiter.state === 'running') {
      waiter.level.running--;
      this.#heldBack.delete(waiter);
      if (this.#clock && !this.#stallsAt.delete(waiter)) waiter.level.stalled--;
      this.#shares?.count(waiter.parties, -1);
    } else if (waiter.state === 'waiting') this.#unqueue(waiter);
    waiter.state = 'done';
    this.#dispatch();
  }

  #queue(waiter: Waiter): void {
    const { level, flow, parties } = waiter;
    const { likeness } = parties;
    const queues = level.flows.get(flow) ?? new Map<string, Set<Waiter>>();
    level.flows.set(flow, queues.set(likeness, (queues.get(likeness) ?? new Set<Waiter>()).add(waiter)));
    const alike = level.alike.get(likeness) ?? { sample: parties, count: 0 };
    level.alike.set(likeness, alike);
    alike.count++;
    level.waiting++;
    this.#dispatch();
  }

  #unqueue(waiter: Waiter): void {
    const { level, flow } = waiter;
    const { likeness } = waiter.parties;
    waiter.forgetBoost?.();
    const queues = level.flows.get(flow)!;
    const queue = queues.get(likeness)!;
    queue.delete(waiter);
    level.waiting--;
    if (queue.size === 0) queues.delete(likeness);
    if (queues.size === 0) level.flows.delete(flow);
    if (--level.alike.get(likeness)!.count === 0) level.alike.delete(likeness);
  }

  #dispatch(): void {
    if (this.#dispatching) return;
    this.#dispatching = true;
    try {
      this.#noteStalls();
      for (let waiter = this.#next(); waiter; waiter = this.#next()) this.#start(waiter);
    } finally {
      this.#dispatching = false;
    }
    this.#bursts?.note(busy(this.#levels[0]!), (this.#slots - this.#reservedSlots) / SLOTS_YIELDED_EACH);
    this.#awaitStall();
  }

  #start(waiter: Waiter): void {
    const { level, flow } = waiter;
    this.#unqueue(waiter);
    moveToBack(level.flows, flow);
    moveToBack(level.flows.get(flow), waiter.parties.likeness);
    waiter.state = 'running';
    level.running++;
    if (this.#holdsBack(level, flow)) this.#heldBack.add(waiter);
    this.#shares?.count(waiter.parties, 1);
    if (this.#clock) this.#stallsAt.set(waiter, this.#clock.monotonic() + STALLED_AFTER_MS);
    waiter.start();
  }

  #holdsBack(level: Level, flow: string): boolean {
    if (!this.#bursts || level !== this.#levels[0]) return false;
    return this.#bursts.holdsBack(flow, this.#levels[1]!.flows.get(flow), this.#clock!.monotonic());
  }

  #noteStalls(): void {
    for (const [waiter, at] of this.#stallsAt) {
      if (at > this.#clock!.monotonic()) return;
      this.#stallsAt.delete(waiter);
      waiter.level.stalled++;
    }
  }

  #awaitStall(): void {
    const at = this.waiting > 0 || this.#bursts?.isOn ? this.#stallsAt.values().next().value : undefined;
    if (at === undefined) return (this.#stallTimer = void this.#stallTimer?.cancel());
    this.#stallTimer ??= this.#clock!.after(at - this.#clock!.monotonic() + 1, () => {
      this.#stallTimer = undefined;
      this.#dispatch();
    });
  }

  #next(): Waiter | undefined {
    const [levels, running] = [this.#levels, this.running];
    const free = this.#slots - running;
    if (free <= 0 || this.waiting === 0) return undefined;
    const unreserved = Math.min(free, this.#slots - this.#reservedSlots - (running - levels[0]!.running));
    const firsts = levels.map((level, index) => this.#firstOf(level, index === 0 ? free : unreserved));
    const top = levels.findIndex((level, index) => firsts[index] || busy(level) > 0);
    if (firsts[top] && busy(levels[top]!) === 0) return firsts[top];
    const starved = firsts.find((first) => first && busy(first.level) < this.#yieldingSlots);
    if (starved) return starved;
    if (this.#isBurstElsewhere) return firsts[0];
    let ahead = 0;
    for (const [index, level] of levels.entries()) {
      const room = ahead === 0 ? Infinity : this.#slots - this.#reservedSlots - SLOTS_YIELDED_EACH * ahead;
      if (firsts[index]) return busy(level) < room ? firsts[index] : undefined;
      ahead += busy(level);
    }
    return undefined;
  }

  /** The waiter whose turn it is, among those that have not used up their share. */
  #firstOf(level: Level, free: number): Waiter | undefined {
    const { flows, alike, waiting } = level;
    const shares = this.#shares;
    if (free <= 0 || waiting === 0) return undefined;
    for (const { sample } of alike.values()) {
      if (shares?.allowsInSomeFlow(sample, free) === false) continue;
      for (const [flow, queues] of flows) {
        if (this.#heldBack.size >= SLOTS_WHILE_BEHIND && this.#holdsBack(level, flow)) continue;
        for (const [first] of queues.values()) if (shares?.allows(first!.parties, free) !== false) return first;
      }
      break;
    }
    return undefined;
  }
}

function moveToBack<Value>(map: Map<string, Value> | undefined, key: string): void {
  const value = map?.get(key);
  if (value !== undefined && map!.delete(key)) map!.set(key, value);
}
