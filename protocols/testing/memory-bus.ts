// One member's end of a MemoryNetwork.
import type { Clock } from '../runtime/clock.js';
import { type Bus, checkSize, notConnected, type Receiver, type Roster, type RosterWatcher } from '../bus/bus.js';
import { OpenRequests } from '../bus/open-requests.js';

/** What a bus needs from its network. */
export interface Wire {
  readonly buses: ReadonlyMap<string, MemoryBus>;
  /** Runs `arrive` at the receiver: later, never or twice. */
  carry(from: MemoryBus, to: MemoryBus, arrive: () => void): void;
  store(from: MemoryBus, record: string | undefined): void;
  /** Nothing if the roster is out of reach. */
  read(from: MemoryBus): Roster | undefined;
  detach(bus: MemoryBus): void;
}

/** Text as it comes out of UTF-8, which has no lone surrogates. */
const overTheWire = (text: string): string => Buffer.from(text).toString();

export class MemoryBus implements Bus {
  readonly #wire: Wire;
  readonly #clock: Clock;
  readonly #requests: OpenRequests;
  readonly #watchers = new Set<RosterWatcher>();
  #receiver: Receiver | undefined;
  #record: string | undefined;
  #connected = false;
  #dead = false;
  /** What has arrived for a frozen member. */
  #held: (() => void)[] | undefined;

  constructor(
    readonly member: string,
    readonly address: string,
    wire: Wire,
    clock: Clock,
  ) {
    this.#wire = wire;
    this.#clock = clock;
    this.#requests = new OpenRequests({ after: (ms, callback) => clock.after(ms, () => this.run(callback)) });
  }

  get connected(): boolean {
    return this.#connected;
  }

  listen(receiver: Receiver): void {
    this.#receiver = receiver;
  }

  request(to: string, payload: string, timeoutMs: number): Promise<string> {
    return this.#requests.start(timeoutMs, (id) => {
      const target = this.#target(to, payload);
      if (!target) return this.#wire.carry(this, this, () => this.#requests.nobodyListens(id));
      const reply = (answer: string): void => {
        checkSize(answer);
        this.#wire.carry(target, this, () => this.#requests.answered(id, overTheWire(answer)));
      };
      this.#wire.carry(this, target, () => target.#receiver?.(overTheWire(payload), reply));
    });
  }

  send(to: string, payload: string): void {
    const target = this.#target(to, payload);
    if (target) this.#wire.carry(this, target, () => target.#receiver?.(overTheWire(payload)));
  }

  announce(record: string): void {
    this.#broadcast(overTheWire(record));
  }

  withdraw(): Promise<void> {
    this.#broadcast(undefined);
    return Promise.resolve();
  }

  watch(watcher: RosterWatcher): () => void {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  roster(): Promise<Roster> {
    if (this.#record !== undefined) this.#wire.store(this, this.#record);
    const roster = this.#wire.read(this);
    return new Promise((resolve, reject) => {
      const finish = (): void => (roster ? resolve(roster) : reject(new Error('The roster is out of reach')));
      this.#clock.after(0, () => this.run(finish));
    });
  }

  close(): Promise<void> {
    this.setConnected(false);
    this.kill();
    return Promise.resolve();
  }

  // The rest is for the network.

  /** Runs something in this member's process, if and when that runs. */
  run(work: () => void): void {
    if (this.#dead) return;
    if (this.#held) this.#held.push(work);
    else work();
  }

  setConnected(connected: boolean): void {
    if (this.#dead || connected === this.#connected) return;
    this.#connected = connected;
    this.run(() => {
      if (!connected) this.#requests.connectionLost();
      for (const watcher of [...this.#watchers]) watcher.connectionChanged(connected);
    });
  }

  freeze(): void {
    this.#held ??= [];
  }

  thaw(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const work of held) this.run(work);
  }

  kill(): void {
    this.#dead = true;
    this.#connected = false;
    this.#wire.detach(this);
  }

  #target(to: string, payload: string): MemoryBus | undefined {
    if (!this.#connected) throw notConnected();
    checkSize(payload);
    const target = this.#wire.buses.get(to);
    return target && target.#connected && target.#receiver ? target : undefined;
  }

  #broadcast(record: string | undefined): void {
    this.#record = record;
    this.#wire.store(this, record);
    for (const bus of this.#wire.buses.values()) {
      if (bus.#watchers.size === 0) continue;
      this.#wire.carry(this, bus, () => {
        for (const watcher of [...bus.#watchers]) watcher.heard(this.address, record);
      });
    }
  }
}
