// What `status` and `explain` say of a World.
import { explanationOf } from '../../../actors/rules/explain/explanation.js';
import { readFacts } from '../../../bootstrap/commands/explain/run.js';
import { explanationText } from '../../../bootstrap/commands/explain/text.js';
import { screenOf } from '../../../bootstrap/commands/layout.js';
import { readHoldings } from '../../../bootstrap/commands/status/holdings.js';
import { overviewOf } from '../../../bootstrap/commands/status/overview.js';
import { unknownReplicas } from '../../../bootstrap/commands/status/replicas.js';
import { statusText } from '../../../bootstrap/commands/status/text.js';
import { Names } from '../../../protocols/api/names.js';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { noMetrics } from '../../../protocols/runtime/metrics.js';
import type { RequestInfo } from '../../../protocols/testing/api/server.js';
import type { World } from '../../support/world.js';

export const PIPE = screenOf({});

/** A user who has not said where the operator is, and may make the requests that pass the test. */
export function readerOf({ server, clock, random }: World, may: (request: RequestInfo) => boolean = () => true) {
  const transport = server.transport({
    name: 'user',
    intercept: (request) => (request.resource === 'discovery' || may(request) ? undefined : { refuse: 403 }),
  });
  const api = new KubernetesClient(transport, { clock, random, log: silentLogger, metrics: noMetrics }, { retries: 0 });
  return { api, transport, names: new Names('elsewhere'), namespace: 'team', isOperatorNamespaceGiven: false };
}

/** It waits for the clock even if the work fails, since two clocks that settle at once wait for each other for ever. */
export async function settled<T>(world: World, work: Promise<T>): Promise<T> {
  const settling = world.clock.settle();
  return work.finally(() => settling);
}

export async function status(world: World, reader = readerOf(world)) {
  const holdings = await settled(world, readHoldings(reader, undefined));
  const overview = overviewOf(holdings, unknownReplicas('Not known.'), world.clock.now());
  return { ...overview, overview, text: statusText(PIPE, overview, world.clock.now()).join('\n') };
}

export async function explain(world: World, name: string, reader = readerOf(world)) {
  const explanation = explanationOf(await settled(world, readFacts(reader, 'team', name)), world.clock.now());
  const text = explanationText(PIPE, explanation, world.clock.now()).join('\n');
  return { ...explanation, matching: explanation.matching as any, text };
}
