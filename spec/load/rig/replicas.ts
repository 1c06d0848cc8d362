// Real `poolkeeper run` processes, each with a probe inside.
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { place } from '../../../actors/sharding/placement.js';
import { NO_SHARDS, SHARD_COUNT, shardOf } from '../../../actors/sharding/shards.js';
import { eventually, freePorts } from '../../support/control-plane/index.js';
import { MAIN } from '../../support/site.js';
import { sum, times } from './figures.js';

export interface Reading {
  readonly rss: number;
  /** The most that it has had. */
  readonly peakRss: number;
  /** With external memory. */
  readonly heap: number;
  readonly cpuSeconds: number;
  readonly timers: number;
  readonly sockets: number;
}

/** A folder for each replica's log and CPU profile. */
const EVIDENCE = process.env.BENCH_PROFILE;
const PROBE = new URL('probe.mjs', import.meta.url).href;

export const nameOf = (index: number): string => `replica-${index}`;

export class Replicas {
  readonly #running = new Map<number, { child: ChildProcess; port: number }>();
  #crash?: Error;

  constructor(
    public count: number,
    private readonly env: Record<string, string | undefined>,
    private readonly flags: readonly string[] = [],
  ) {}

  /** Throws if one has exited by itself. */
  check(): void {
    if (this.#crash) throw this.#crash;
  }

  /** Starts those that are not running, and does not wait for them. */
  async launch(): Promise<void> {
    for (const [index, port] of (await freePorts(this.count)).entries()) {
      if (this.#running.has(index)) continue;
      const child = fork(MAIN, ['run', ...this.flags], {
        execArgv: ['--expose-gc', '--import', PROBE, ...(EVIDENCE ? ['--cpu-prof', `--cpu-prof-dir=${EVIDENCE}`] : [])],
        // Nothing inherited can point it at another cluster or NATS.
        env: { ...this.env, HOSTNAME: nameOf(index), METRICS_PORT: String(port) },
        stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      });
      let lastWords = '';
      child.stderr!.on('data', (chunk) => {
        lastWords = (lastWords + chunk).slice(-2000);
        if (EVIDENCE) appendFileSync(join(EVIDENCE, `${nameOf(index)}.${child.pid}.log`), chunk);
      });
      child.once('exit', () => child.killed || (this.#crash = new Error(`${nameOf(index)} exited: ${lastWords}`)));
      this.#running.set(index, { child, port });
    }
  }

  /** Starts those that are not running, and waits until each has its share of the shards. */
  async start(): Promise<void> {
    await this.launch();
    await this.settled();
  }

  async settled(): Promise<void> {
    const owners = this.#placement();
    const shares = times(this.count, (index) => owners.filter((owner) => owner === nameOf(index)).length);
    const hasShares = async () => {
      const owned = await this.metric('poolkeeper_shards_owned');
      return sum(owned) === SHARD_COUNT && owned.every((count, index) => count === shares[index]);
    };
    await eventually(async () => this.#crash ?? (await hasShares()), { timeoutMs: 300_000, intervalMs: 200 });
    this.check();
  }

  /** Resolves when they have exited. */
  async stop(signal: NodeJS.Signals, indexes = [...this.#running.keys()]): Promise<void> {
    await Promise.all(
      indexes.map(async (index) => {
        const { child } = this.#running.get(index)!;
        this.#running.delete(index);
        if (child.kill(signal)) await once(child, 'exit');
      }),
    );
  }

  /** A profile is written only on a clean exit. */
  close(): Promise<void> {
    return this.stop(EVIDENCE ? 'SIGTERM' : 'SIGKILL');
  }

  /** Says whether a shard key is that replica's when all are running. */
  hosts(index: number): (shardKey: string) => boolean {
    const owners = this.#placement();
    return (shardKey) => owners[shardOf(shardKey)] === nameOf(index);
  }

  /**
   * One replica at a time, because large heaps that are collected together stall for long enough to lose their shards.
   * @param collect whether to collect garbage before reading the heap
   */
  async read(collect = false): Promise<Reading[]> {
    this.check();
    const readings: Reading[] = [];
    for (const { child } of this.#each()) {
      child.send({ collect });
      readings.push((await once(child, 'message'))[0]);
    }
    return readings;
  }

  async cpuSeconds(): Promise<number> {
    return sum((await this.read()).map(({ cpuSeconds }) => cpuSeconds));
  }

  /** For each replica, the sum of a series over its labels. */
  metric(name: string): Promise<number[]> {
    return Promise.all(
      this.#each().map(async ({ port }) => {
        const text = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
        return sum([...text.matchAll(new RegExp(`^${name}(?:\\{.*\\})? (\\S+)$`, 'gm'))].map(([, n]) => Number(n)));
      }),
    );
  }

  #each() {
    return [...this.#running].sort(([a], [b]) => a - b).map(([, replica]) => replica);
  }

  #placement() {
    const member = (name: string) => ({
      address: name,
      identity: name,
      priority: 0,
      paused: NO_SHARDS,
      leaving: false,
    });
    return place(times(this.count, nameOf).map(member));
  }
}
