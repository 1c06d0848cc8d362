import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { guarded } from '../../../actors/kernel/patch.js';
import { Store } from '../../../actors/kernel/store.js';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import { MemoryApiServer } from '../../../protocols/testing/api/server.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import { noMetrics } from '../../../protocols/runtime/metrics.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { Widgets, type Widget } from '../../support/widgets.js';

const step = fc.record({
  action: fc.constantFrom(
    'create',
    'write',
    'write',
    'blind write',
    'delete',
    'read',
    'their create',
    'their write',
    'their write',
    'their delete',
    'relist',
  ),
  name: fc.constantFrom('a', 'a', 'b'),
  pauseMs: fc.constantFrom(0, 0, 5, 40, 300, 6000),
});
const weather = fc.record({
  seed: fc.nat(),
  lagMs: fc.constantFrom(0, 50, 1000, 8000),
  latencyMs: fc.constantFrom(0, 20, 200),
});

describe('Store', { timeout: 120_000 }, () => {
  it('R34 R35 never goes back, shows what it has confirmed, and ends up level with the server, however the watch lags, overtakes or lists again', async () => {
    const property = fc.asyncProperty(
      weather,
      fc.array(step, { minLength: 10, maxLength: 40 }),
      async (given, steps) => {
        const [clock, random] = [new ManualClock(), seededRandom(given.seed)];
        const runtime = { clock, random, log: silentLogger, metrics: noMetrics };
        const server = new MemoryApiServer(runtime);
        server.define(Widgets);
        const transport = server.transport({
          latencyMs: () => given.latencyMs * random.fraction() ** 2,
          watchLagMs: () => given.lagMs * random.fraction(),
        });
        const api = new KubernetesClient(transport, runtime);
        const store = new Store<Widget>(api, runtime, { kind: Widgets });

        // The server's own order of events, which the store may not use (R68) but the spec may.
        const order = new Map<string, number>();
        server.observe(({ type, object: { metadata } }) => {
          order.set(type === 'DELETED' ? `end of ${metadata.uid}` : metadata.resourceVersion, order.size + 1);
        });
        const faults: string[] = [];
        const shown = new Map<string, number>();
        store.subscribe(({ key, before, after }) => {
          const at = order.get(after ? after.version : `end of ${before!.uid}`);
          if (at === undefined) faults.push(`${key} was reported gone while it exists`);
          else if (at <= (shown.get(key) ?? 0)) faults.push(`${key} went back from ${shown.get(key)} to ${at}`);
          else shown.set(key, at);
        });
        const confirmed = (key: string) => (answer: Widget | undefined | void) => {
          const version = answer ? answer.metadata.resourceVersion : undefined;
          if (version && (shown.get(key) ?? 0) < order.get(version)!) faults.push(`${key} is behind its own write`);
        };
        store.start();
        await clock.advance(2000);

        let serial = 0;
        for (const { action, name, pauseMs } of steps) {
          const metadata = { name, namespace: 'default' };
          const [key, reference, spec] = [`default/${name}`, { ...Widgets, ...metadata }, { serial: ++serial }];
          const [ours, theirs] = [store.get(key), server.get(reference)];
          let call: Promise<Widget | undefined | void> | undefined;
          if (action === 'create') call = store.create({ ...Widgets, metadata, spec });
          if (action === 'write' && ours) call = store.patch(ours, guarded({ spec }, ours.metadata.resourceVersion));
          if (action === 'blind write' && ours) call = store.patch(ours, { spec });
          if (action === 'delete' && ours) call = store.delete(ours.metadata);
          if (action === 'read') call = store.read(metadata).then(() => undefined);
          if (action === 'their create' && !theirs) server.create({ ...Widgets, metadata, spec });
          if (action === 'their write' && theirs) server.patch(reference, { spec });
          if (action === 'their delete') server.delete(reference);
          if (action === 'relist') transport.expireWatches();
          call?.then(confirmed(key), () => undefined);
          await clock.advance(pauseMs);
        }
        await clock.advance(40_000);
        const isLevel = () =>
          expect(['a', 'b'].flatMap((name) => store.get(`default/${name}`) ?? [])).toEqual(server.list(Widgets));
        isLevel();

        // Nothing is left waiting: a further change comes through the watch alone.
        [transport.latencyMs, transport.watchLagMs] = [0, 0];
        await clock.advance(9000);
        for (const name of ['a', 'b']) {
          const metadata = { name, namespace: 'default' };
          if (server.get({ ...Widgets, ...metadata }))
            server.patch({ ...Widgets, ...metadata }, { spec: { last: true } });
          else server.create({ ...Widgets, metadata });
        }
        await clock.advance(5500);
        isLevel();
        store.stop();
        api.close();
        expect(faults).toEqual([]);
      },
    );
    await fc.assert(property, { seed: 34, numRuns: 300 });
  });
});
