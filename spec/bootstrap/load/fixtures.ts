import { Coordinator } from '../../../bootstrap/load/coordinator.js';
import { deskOn } from '../../../bootstrap/load/desk.js';
import { Ground } from '../../../bootstrap/load/ground.js';
import type { Hand } from '../../../bootstrap/load/plan.js';
import type { Result } from '../../../bootstrap/load/result.js';
import * as sample from '../../../bootstrap/load/sample.js';
import type { Scenario } from '../../../bootstrap/load/scenario.js';
import type { Target } from '../../../bootstrap/load/target.js';
import { Worker } from '../../../bootstrap/load/worker.js';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { noMetrics } from '../../../protocols/runtime/metrics.js';
import { World } from '../../support/world.js';

export const scenario = (changes: object = {}): Scenario => ({
  ...{ shape: 'steady', seed: 1, rate: 4, seconds: 5, count: 10, holdSeconds: 1, until: 'ready', timeoutSeconds: 20 },
  ...changes,
});

/** A whole run against the real actors, in virtual time. */
export class Trial {
  readonly world = new World();
  readonly transport = this.world.server.transport({ name: 'load' });
  readonly interruption = new AbortController();
  readonly api: KubernetesClient;
  readonly target: Target;

  constructor(poolSize = 10) {
    const { clock, random, server, settings } = this.world;
    const { names } = settings;
    this.api = new KubernetesClient(this.transport, { clock, random, log: silentLogger, metrics: noMetrics });
    server.define(sample.MACHINE);
    server.addNamespace(sample.MACHINE_NAMESPACE);
    server.create(sample.sampleProvider(names));
    server.create(sample.samplePool(names, poolSize));
    sample.provisionMachines(this.api);
    const [provider, close] = [sample.sampleChoice(), async () => undefined];
    this.target = { kind: 'bus', description: 'a trial', api: this.api, names, provider, poolSize, close };
  }

  static async start(poolSize?: number): Promise<Trial> {
    const trial = new Trial(poolSize);
    await trial.world.start();
    return trial;
  }

  get namespaces(): string[] {
    const all = this.world.list({ apiVersion: 'v1', kind: 'Namespace' });
    return all.map(({ metadata }) => metadata.name).filter((name) => name.startsWith('poolkeeper-load'));
  }

  worker(name = 'worker'): Worker {
    return new Worker(name, deskOn(this.api), this.world.clock);
  }

  async run(changes: object = {}, hands: Hand[] = [this.worker()]): Promise<Result> {
    const { target, world } = this;
    const ignore = () => undefined;
    const running = new Coordinator({
      ...{ run: 'test', scenario: scenario(changes), target, ground: new Ground(target, 'test', 2), hands },
      ...{ patienceSeconds: 1, settleSeconds: 5, clock: world.clock, signal: this.interruption.signal },
      ...{ onSecond: ignore, say: ignore },
    }).run();
    let isOver = false;
    const end = () => (isOver = true);
    running.then(end, end);
    while (!isOver) await world.advance(500);
    return running;
  }
}
