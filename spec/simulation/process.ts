// One replica's process: the real kernel, behind a clock and a line to the API server that can be stopped from outside.
import { Kernel } from '../../actors/kernel/kernel.js';
import { ShardedGroup } from '../../actors/sharding/sharded-group.js';
import type { Bus } from '../../protocols/bus/bus.js';
import { KubernetesClient } from '../../protocols/kubernetes/client.js';
import { withServerTime } from '../../protocols/kubernetes/server-clock.js';
import type { Exchange, HttpRequest, StreamListener, Transport } from '../../protocols/kubernetes/transport.js';
import { settlesWithin, type Clock } from '../../protocols/runtime/clock.js';
import { noMetrics } from '../../protocols/runtime/metrics.js';
import type { MemoryTransport } from '../../protocols/testing/api/server.js';
import type { Site } from './site.js';

/** As `exitOnSignals` allows. */
const SHUTDOWN_MS = 20_000;

export class Process {
  readonly kernel: Kernel;
  readonly bus: Bus | undefined;
  /** The far end of its line, where the faults of the API server and the network go. */
  readonly transport: MemoryTransport;
  state: 'running' | 'leaving' | 'ended' = 'running';
  skewMs = 0;
  /** Hears of each request just before it leaves. Its answer, if any, is called just after. */
  sending?: (request: HttpRequest) => (() => void) | undefined;
  readonly #site: Site;
  /** What has fallen due while it is frozen. */
  #held: (() => void)[] | undefined;

  constructor(
    site: Site,
    readonly name: string,
    /** A restarted container keeps its Pod's name, so two processes can share this. */
    readonly identity: string,
  ) {
    const { server, network, plan, record } = (this.#site = site);
    const random = site.dice.fork();
    this.transport = server.transport({ name });
    this.bus = plan.hasBus ? network.connect(identity) : undefined;
    const clock = this.#clock(random.int(0, 1e6));
    const runtime = withServerTime({ clock, random, log: record.logger(name), metrics: noMetrics });
    const line = this.#line(site.tamper?.(this.transport) ?? this.transport);
    this.kernel = new Kernel({
      api: new KubernetesClient(line, runtime),
      group: new ShardedGroup({ runtime, bus: this.bus, identity, timing: plan.timing }),
      runtime,
      reporter: { component: 'poolkeeper', instance: identity },
    });
  }

  get isFrozen(): boolean {
    return this.#held !== undefined;
  }

  freeze(): void {
    this.#held ??= [];
    if (this.bus) this.#site.network.freeze(this.bus.address);
  }

  thaw(): void {
    const due = this.#held ?? [];
    this.#held = undefined;
    for (const work of due) this.#run(work);
    if (this.bus && !this.isFrozen) this.#site.network.thaw(this.bus.address);
  }

  /** As SIGKILL. Requests that are on their way still arrive. */
  kill(): void {
    this.state = 'ended';
    this.transport.disconnect();
    if (this.bus) this.#site.network.crash(this.bus.address);
  }

  /** As SIGTERM. Resolves with whether it stopped in time. */
  async leave(): Promise<boolean> {
    this.state = 'leaving';
    const stopped = this.kernel.stop().then(() => this.bus?.close());
    const isClean = await settlesWithin(this.#site.clock, SHUTDOWN_MS, stopped);
    this.kill();
    return isClean;
  }

  #run(work: () => void): void {
    if (this.state === 'ended') return;
    if (this.#held) this.#held.push(work);
    else work();
  }

  #clock(origin: number): Clock {
    const { clock } = this.#site;
    return {
      now: () => clock.now() + this.skewMs,
      monotonic: () => clock.monotonic() + origin,
      after: (ms, callback) => {
        let isCancelled = false;
        const timer = clock.after(ms, () => this.#run(() => isCancelled || callback()));
        return { cancel: () => ((isCancelled = true), timer.cancel()) };
      },
    };
  }

  /** Nothing leaves a frozen process, and it hears nothing. */
  #line(far: Transport): Transport {
    const open = (method: 'request' | 'stream', request: HttpRequest, listener: Partial<StreamListener>): Exchange => {
      let exchange: Exchange | undefined;
      let isCancelled = false;
      const inTurn = (work: () => void): void => this.#run(() => isCancelled || work());
      const sent = method === 'request' && this.state !== 'ended' ? this.sending?.(request) : undefined;
      inTurn(() => {
        exchange = far[method](request, {
          answered: (response) => inTurn(() => listener.answered!(response)),
          failed: (error) => inTurn(() => listener.failed!(error)),
          opened: (date) => inTurn(() => listener.opened!(date)),
          data: (text) => inTurn(() => listener.data!(text)),
          ended: () => inTurn(() => listener.ended!()),
        });
      });
      sent?.();
      return { cancel: () => ((isCancelled = true), exchange?.cancel()) };
    };
    return {
      request: (request, listener) => open('request', request, listener),
      stream: (request, listener) => open('stream', request, listener),
      ping: (ended) => this.transport.ping((isAnswered) => this.#run(() => ended(isAnswered))),
      closeIdle: () => far.closeIdle(),
    };
  }
}
