// The bus inside one process. It runs on the injected clock and chance alone, and can fail in the ways that NATS
// does, so a seed replays a run with all its faults.
import type { Runtime } from '../runtime/runtime.js';
import { type Bus, type Roster, ROSTER_TTL_MS } from '../bus/bus.js';
import { MemoryBus, type Wire } from './memory-bus.js';
import { newAddress } from '../bus/names.js';

/** What befalls each message, reply and announcement. */
export interface MessageFaults {
  /** The least and the most delay. If they differ, messages overtake each other. */
  readonly delayMs?: readonly [number, number];
  /** The chance of being lost, from 0 to 1. */
  readonly drop?: number;
  /** The chance of arriving twice, from 0 to 1. */
  readonly double?: number;
}

/** Members do not all find a server again at the same instant. */
const MAX_RECONNECT_MS = 250;

/** Faults take the name given to `connect`, or the address of one bus. */
export class MemoryNetwork {
  faults: MessageFaults = {};
  /** Set to false for a server that carries messages while its key-value store is out. */
  rosterAvailable = true;

  readonly #runtime: Pick<Runtime, 'clock' | 'random'>;
  readonly #buses = new Map<string, MemoryBus>();
  readonly #records = new Map<string, { record: string; at: number }>();
  readonly #disconnected = new Set<string>();
  readonly #muted = new Set<string>();
  readonly #apart = new Set<string>();
  #rosterCreatedAt: number | undefined;
  #up = true;

  readonly #wire: Wire = {
    buses: this.#buses,
    carry: (from, to, arrive) => this.#carry(from, to, arrive),
    store: (from, record) => this.#store(from, record),
    read: (from) => this.#read(from),
    detach: (bus) => void this.#buses.delete(bus.address),
  };

  constructor(runtime: Pick<Runtime, 'clock' | 'random'>) {
    this.#runtime = runtime;
  }

  connect(member: string): Bus {
    const bus = new MemoryBus(member, newAddress(member, this.#runtime.random), this.#wire, this.#runtime.clock);
    this.#buses.set(bus.address, bus);
    bus.setConnected(this.#canConnect(bus));
    return bus;
  }

  /** The server stops. Follow it with `wipe` for one that comes back empty. */
  down(): void {
    this.#up = false;
    for (const bus of [...this.#buses.values()]) bus.setConnected(false);
  }

  up(): void {
    this.#up = true;
    for (const bus of this.#buses.values()) {
      if (bus.connected) continue;
      const wait = this.#runtime.random.fraction() * MAX_RECONNECT_MS;
      this.#runtime.clock.after(wait, () => bus.setConnected(this.#canConnect(bus)));
    }
  }

  wipe(): void {
    this.#records.clear();
    this.#rosterCreatedAt = undefined;
  }

  /** The member loses its connection, and knows it. */
  disconnect(member: string): void {
    this.#disconnected.add(member);
    for (const bus of this.#named(member)) bus.setConnected(false);
  }

  /** The member's connection stays open and carries nothing. */
  mute(member: string): void {
    this.#muted.add(member);
  }

  /** These members hear each other, but neither the rest nor the roster: a split cluster of servers. */
  partition(members: Iterable<string>): void {
    this.#apart.clear();
    for (const member of members) this.#apart.add(member);
  }

  /** Ends every fault of the network. Frozen members stay frozen. */
  heal(): void {
    for (const set of [this.#disconnected, this.#muted, this.#apart]) set.clear();
    this.faults = {};
    this.rosterAvailable = true;
    this.up();
  }

  /** The member's process is gone: its bus calls nothing again, and its record stays behind. */
  crash(member: string): void {
    for (const bus of this.#named(member)) bus.kill();
  }

  /** Holds back what arrives for the member until `thaw`. Holding its timers is up to the caller. */
  freeze(member: string): void {
    for (const bus of this.#named(member)) bus.freeze();
  }

  thaw(member: string): void {
    for (const bus of this.#named(member)) bus.thaw();
  }

  #named(name: string): MemoryBus[] {
    return [...this.#buses.values()].filter(({ member, address }) => name === member || name === address);
  }

  #canConnect(bus: MemoryBus): boolean {
    return this.#up && !isIn(this.#disconnected, bus);
  }

  #isOnline(bus: MemoryBus): boolean {
    return bus.connected && !isIn(this.#muted, bus);
  }

  #carry(from: MemoryBus, to: MemoryBus, arrive: () => void): void {
    if (!this.#isOnline(from) || !this.#isOnline(to) || isIn(this.#apart, from) !== isIn(this.#apart, to)) return;
    const { clock, random } = this.#runtime;
    const { delayMs: [least, most] = [0, 0], drop = 0, double = 0 } = this.faults;
    if (drop > 0 && random.fraction() < drop) return;
    for (let copies = double > 0 && random.fraction() < double ? 2 : 1; copies > 0; copies--) {
      const delay = most > least ? least + random.fraction() * (most - least) : least;
      clock.after(delay, () => to.connected && to.run(arrive));
    }
  }

  #reachesRoster(bus: MemoryBus): boolean {
    return this.rosterAvailable && this.#isOnline(bus) && !isIn(this.#apart, bus);
  }

  #store(from: MemoryBus, record: string | undefined): void {
    if (!this.#reachesRoster(from)) return;
    const now = this.#runtime.clock.monotonic();
    this.#rosterCreatedAt ??= now;
    if (record === undefined) this.#records.delete(from.address);
    else this.#records.set(from.address, { record, at: now });
  }

  #read(from: MemoryBus): Roster | undefined {
    if (!this.#reachesRoster(from)) return undefined;
    const now = this.#runtime.clock.monotonic();
    for (const [address, { at }] of this.#records) if (now - at >= ROSTER_TTL_MS) this.#records.delete(address);
    const createdAt = this.#rosterCreatedAt ?? now;
    const newest = Math.max(createdAt, ...[...this.#records.values()].map(({ at }) => at));
    const entries = [...this.#records].map(([address, { record, at }]) => ({ address, record, ageMs: newest - at }));
    return { entries, ageMs: newest - createdAt };
  }
}

const isIn = (names: ReadonlySet<string>, bus: MemoryBus): boolean => names.has(bus.member) || names.has(bus.address);
