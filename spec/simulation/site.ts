// The cluster of one run: an API server, a bus, and the replicas that come and go on them.
import type { Transport } from '../../protocols/kubernetes/transport.js';
import { MemoryApiServer } from '../../protocols/testing/api/server.js';
import { ManualClock } from '../../protocols/testing/manual-clock.js';
import { MemoryNetwork } from '../../protocols/testing/memory-network.js';
import type { Dice } from './dice.js';
import type { Plan } from './plan.js';
import { Process } from './process.js';
import { RunRecord } from './record.js';

/** Stands between a replica and the API server, to take a guard out. */
export type Tamper = (far: Transport) => Transport;

const MOST_REPLICAS = 4;

export class Site {
  readonly clock = new ManualClock();
  readonly server: MemoryApiServer;
  readonly network: MemoryNetwork;
  readonly record: RunRecord;
  /** Each is called with every new process, before it starts. */
  readonly preparations: ((process: Process) => void)[] = [];
  readonly #everyone: Process[] = [];
  /** Replacements that are still to start. */
  #expected = 0;

  constructor(
    readonly dice: Dice,
    readonly plan: Plan,
    trace?: (line: string) => void,
    readonly tamper?: Tamper,
  ) {
    const { clock } = this;
    this.server = new MemoryApiServer({ clock, random: dice.fork(), recordRequests: false });
    this.network = new MemoryNetwork({ clock, random: dice.fork() });
    this.record = new RunRecord(clock, trace);
    this.calmBus();
  }

  /** Frozen and leaving ones included. */
  get processes(): Process[] {
    return this.#everyone.filter(({ state }) => state !== 'ended');
  }

  /** Those that can be sent a signal. */
  get running(): Process[] {
    return this.#everyone.filter(({ state, isFrozen }) => state === 'running' && !isFrozen);
  }

  get isSteady(): boolean {
    return this.#expected === 0 && this.processes.every(({ state, kernel }) => state === 'running' && kernel.isReady);
  }

  calmBus(): void {
    this.network.faults = { delayMs: [1, 4] };
  }

  /** A delay each way. Whole milliseconds let things happen at the same instant. */
  readonly latency = (): number => this.dice.int(1, this.plan.latencyMs);

  start(identity?: string): void {
    const name = `r${this.#everyone.length + 1}`;
    const process = new Process(this, name, identity ?? name);
    process.transport.latencyMs = this.latency;
    process.skewMs = this.dice.int(-this.plan.clockErrorMs, this.plan.clockErrorMs);
    this.#everyone.push(process);
    for (const prepare of this.preparations) prepare(process);
    this.record.note(`${name} starts${identity ? ` as ${identity}` : ''}`);
    process.kernel.start().catch((error) => this.record.breach(`Crash: ${name} did not start: ${error}`));
  }

  /** Its container is restarted, or its Pod replaced. */
  crash(process: Process): void {
    const wasLeaving = process.state === 'leaving';
    this.record.note(`${process.name} crashes`);
    process.kill();
    if (wasLeaving) return;
    const identity = this.dice.chance(0.5) ? process.identity : undefined;
    this.#expected++;
    this.clock.after(this.dice.span(100, 10_000), () => (this.#expected--, this.start(identity)));
  }

  /** A replica joins, leaves or is replaced. Two at once without a bus are a fault. */
  rescale(): void {
    const mayOverlap = this.plan.hasBus || this.plan.hasFaults;
    if (mayOverlap && this.processes.length < (this.plan.hasBus ? MOST_REPLICAS : 2) && this.dice.chance(0.5))
      return this.start();
    const process = this.dice.pick(this.running);
    if (!process) return;
    const isReplaced = this.running.length === 1 || this.dice.chance(0.3);
    if (isReplaced) this.#expected++;
    void this.leave(process).then(() => isReplaced && (this.#expected--, this.start()));
  }

  async leave(process: Process): Promise<void> {
    this.record.note(`${process.name} is asked to leave`);
    const isClean = await process.leave();
    this.record.note(`${process.name} has left`);
    if (!isClean && !this.plan.hasFaults) this.record.breach(`Shutdown: ${process.name} did not stop in time`);
  }

  whileStopped(action: () => void, downMs = 0): void {
    const count = this.processes.filter(({ state }) => state === 'running').length;
    this.record.note('every replica is stopped');
    for (const process of this.processes) process.kill();
    action();
    const restart = (): void => {
      this.#expected--;
      for (let started = 0; started < count; started++) this.start();
    };
    this.#expected++;
    if (downMs > 0) this.clock.after(downMs, restart);
    else restart();
  }

  /** nact holds on to every system that has not been stopped. */
  async dispose(): Promise<void> {
    for (const process of this.processes) process.kill();
    await this.clock.settle();
    for (const { kernel } of this.#everyone) kernel.system.stop();
  }
}
