import { claimsOn } from '../../../bootstrap/load/claim-client.js';
import { Coordinator } from '../../../bootstrap/load/coordinator.js';
import { RunNamespaces, type Target } from '../../../bootstrap/load/namespaces.js';
import type { WorkerControl } from '../../../bootstrap/load/plan.js';
import type { Result } from '../../../bootstrap/load/result.js';
import type { Scenario } from '../../../bootstrap/load/scenario.js';
import { Worker } from '../../../bootstrap/load/worker.js';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { noMetrics } from '../../../protocols/runtime/metrics.js';
import { World } from '../../support/world.js';
import * as sample from '../../../bootstrap/load/sample.js';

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
    return new Worker(name, claimsOn(this.api), this.world.clock);
  }

  async run(changes: object = {}, workers: WorkerControl[] = [this.worker()]): Promise<Result> {
    const { target, world } = this;
    const ignore = () => undefined;
    const running = new Coordinator({
      ...{
        run: 'test',
        scenario: scenario(changes),
        target,
        namespaces: new RunNamespaces(target, 'test', 2),
        workers,
      },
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
