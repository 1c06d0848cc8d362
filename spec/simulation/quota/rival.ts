// A replica that believes it owns every pool, as after a partition or a long freeze, with some watches far behind and
// some writes landing late. A pool has one shard key, so the engine's own faults seldom give it two writers at once.
import { silentLogger } from '../../../protocols/runtime/log.js';
import { noMetrics } from '../../../protocols/runtime/metrics.js';
import { quotaReplica } from '../../support/quota/replica.js';
import type { Stage } from '../scenario.js';

const WATCHED = ['resourcepools', 'resourcepoolclaims', 'resourcequotas', 'namespaces'];

export class Rival {
  #replica?: ReturnType<typeof quotaReplica>;

  constructor(private readonly stage: Stage) {}

  /** Takes the place of the last one, with other weaknesses. */
  start(): void {
    const { server, clock } = this.stage;
    const dice = this.stage.dice.fork();
    const lags = new Map(WATCHED.map((resource) => [resource, dice.chance(0.5) ? dice.span(500, 10_000) : 0]));
    const transport = server.transport({
      name: 'rival',
      latencyMs: () => dice.span(1, 10),
      watchLagMs: ({ resource }) => lags.get(resource) ?? 0,
      intercept: ({ verb }) =>
        ['create', 'patch', 'delete'].includes(verb) && dice.chance(0.4)
          ? { delayMs: dice.span(300, 10_000) }
          : undefined,
    });
    this.stop();
    this.#replica = quotaReplica('rival', transport, { clock, random: dice, log: silentLogger, metrics: noMetrics });
  }

  stop(): void {
    void this.#replica?.stop();
    this.#replica = undefined;
  }
}
