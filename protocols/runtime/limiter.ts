// Bounds work in flight. Someone waiting for a bind goes ahead of housekeeping, and within one priority
// the flows (namespaces, pools) take turns, so that a flood on one does not starve another.

export type Priority = 'urgent' | 'normal' | 'background';

export const PRIORITIES: readonly Priority[] = ['urgent', 'normal', 'background'];

/** Where a piece of work stands in the queue. */
export interface Lane {
  readonly priority?: Priority;
  readonly flow?: string;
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
  level: Level;
  readonly flow: string;
  forgetBoost?: () => void;
  state: 'waiting' | 'running' | 'done';
}

interface Level {
  /** Insertion order is the order of turns. */
  readonly flows: Map<string, Set<Waiter>>;
  waiting: number;
  running: number;
}

/** A trickle of urgent work leaves the others most of their room, and a burst takes nearly all of it. */
const SLOTS_YIELDED_EACH = 3;

export class Limiter {
  readonly #slots: number;
  readonly #yieldingSlots: number;
  readonly #reservedSlots: number;
  readonly #levels: Level[] = PRIORITIES.map(() => ({ flows: new Map(), waiting: 0, running: 0 }));
  #dispatching = false;

  /**
   * @param slots how much work may run at once
   * @param yieldingSlots what a priority keeps while a higher one is busy; it is never starved of these
   * @param reservedSlots what only urgent work may use, so that slow housekeeping cannot fill every slot
   */
  constructor(slots: number, yieldingSlots = 1, reservedSlots = 0) {
    this.#slots = slots;
    this.#yieldingSlots = yieldingSlots;
    this.#reservedSlots = reservedSlots;
  }

  get waiting(): number {
    return this.#levels.reduce((sum, level) => sum + level.waiting, 0);
  }

  get running(): number {
    return this.#levels.reduce((sum, level) => sum + level.running, 0);
  }

  /** Calls `start` when a slot is free, which may be before this returns. */
  enter({ priority = 'normal', flow = '', boost }: Lane, start: () => void): Ticket {
    const urgent = this.#levels[0]!;
    const level = boost?.isOn ? urgent : this.#levels[PRIORITIES.indexOf(priority)]!;
    const waiter: Waiter = { start, level, flow, state: 'waiting' };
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

  #release(waiter: Waiter): void {
    if (waiter.state === 'running') waiter.level.running--;
    else if (waiter.state === 'waiting') this.#unqueue(waiter);
    waiter.state = 'done';
    this.#dispatch();
  }

  #queue(waiter: Waiter): void {
    const { level, flow } = waiter;
    level.flows.set(flow, (level.flows.get(flow) ?? new Set<Waiter>()).add(waiter));
    level.waiting++;
    this.#dispatch();
  }

  #unqueue(waiter: Waiter): void {
    waiter.forgetBoost?.();
    const queue = waiter.level.flows.get(waiter.flow)!;
    queue.delete(waiter);
    waiter.level.waiting--;
    if (queue.size === 0) waiter.level.flows.delete(waiter.flow);
  }

  #dispatch(): void {
    if (this.#dispatching) return;
    this.#dispatching = true;
    try {
      for (let level = this.#nextLevel(); level; level = this.#nextLevel()) {
        const [flow, queue] = level.flows.entries().next().value!;
        const waiter = queue.values().next().value!;
        this.#unqueue(waiter);
        if (level.flows.delete(flow)) level.flows.set(flow, queue);
        waiter.state = 'running';
        level.running++;
        waiter.start();
      }
    } finally {
      this.#dispatching = false;
    }
  }

  #nextLevel(): Level | undefined {
    const running = this.running;
    if (running >= this.#slots) return undefined;
    const urgent = this.#levels[0]!;
    if (running - urgent.running >= this.#slots - this.#reservedSlots) return urgent.waiting > 0 ? urgent : undefined;
    const top = this.#levels.find((level) => level.waiting + level.running > 0);
    if (top && top.waiting > 0 && top.running === 0) return top;
    const starved = this.#levels.find((level) => level.waiting > 0 && level.running < this.#yieldingSlots);
    if (starved) return starved;
    let ahead = 0;
    for (const level of this.#levels) {
      const room = ahead === 0 ? Infinity : this.#slots - this.#reservedSlots - SLOTS_YIELDED_EACH * ahead;
      if (level.waiting > 0) return level.running < room ? level : undefined;
      ahead += level.running;
    }
    return undefined;
  }
}
