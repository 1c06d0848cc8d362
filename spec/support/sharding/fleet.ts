// Replicas on a MemoryNetwork and a ManualClock, whose processes can be crashed and frozen.
import type { ShardedGroupOptions } from '../../../actors/sharding/sharded-group.js';
import type { Clock } from '../../../protocols/runtime/clock.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import { MemoryNetwork } from '../../../protocols/testing/memory-network.js';
import { recordingRuntime } from './recorder.js';
import { Replica } from './replica.js';

export type Process = ReturnType<Fleet['create']>;

export class Fleet {
  readonly clock = new ManualClock();
  readonly random;
  readonly network;
  readonly #everyone: Replica[] = [];
  live: Process[] = [];

  constructor(seed = 1) {
    this.random = seededRandom(seed);
    this.network = new MemoryNetwork(this);
    this.network.faults = { delayMs: [1, 5] };
  }

  get overlaps(): number {
    return this.#everyone.reduce((sum, { overlaps }) => sum + overlaps, 0);
  }

  /** A replica that has not joined yet. */
  create(identity: string, options: Partial<ShardedGroupOptions> = {}) {
    let held: (() => void)[] | undefined;
    const run = (work: () => void) => void (held ? held.push(work) : work());
    const offset = Math.floor(this.random.fraction() * 1e6);
    const clock: Clock = {
      now: () => this.clock.now() + offset,
      monotonic: () => this.clock.monotonic() + offset,
      after: (ms, callback) => {
        let cancelled = false;
        const timer = this.clock.after(ms, () => run(() => cancelled || callback()));
        return { cancel: () => ((cancelled = true), timer.cancel()) };
      },
    };
    const runtime = recordingRuntime(clock, this.random);
    const bus = this.network.connect(identity);
    const replica: Replica = new Replica({ runtime, bus, identity, ...options }, () => this.#everyone);
    const retire = () => void (this.live = this.live.filter((other) => other !== replica));
    this.#everyone.push(replica);
    return Object.assign(replica, {
      runtime,
      bus,
      leave: async () => {
        retire();
        await replica.group.leave();
        await bus.close();
      },
      crash: () => {
        retire();
        held = [];
        replica.working.clear();
        this.network.crash(bus.address);
      },
      freeze: () => {
        held ??= [];
        this.network.freeze(bus.address);
      },
      /** As in Node, timers fire before anything is read from the network. */
      thaw: () => {
        const due = held ?? [];
        held = undefined;
        due.forEach(run);
        this.network.thaw(bus.address);
      },
    });
  }

  start(identity: string, options: Partial<ShardedGroupOptions> = {}): Process {
    const replica = this.create(identity, options);
    this.live.push(replica);
    replica.group.join();
    return replica;
  }

  /** Starts replicas `a`, `b` and `c`, and lets them come to rest. */
  async startThree(options: Partial<ShardedGroupOptions> = {}): Promise<[Process, Process, Process]> {
    const three = ['a', 'b', 'c'].map((identity) => this.start(identity, options));
    await this.clock.advance(5000);
    return three as [Process, Process, Process];
  }

  /** The virtual time until the condition holds, in steps of 25 ms. */
  async timeUntil(condition: () => boolean, limitMs = 20_000): Promise<number> {
    for (let ms = 0; ms <= limitMs; ms += 25) {
      if (condition()) return ms;
      await this.clock.advance(25);
    }
    return Infinity;
  }
}
