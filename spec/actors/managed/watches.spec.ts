import { describe, expect, it } from 'vitest';
import { watchName } from '../../../actors/replica/reference-keys.js';
import { MAX_NAMESPACES_PER_KIND } from '../../../actors/replica/managed-watches.js';
import { DOMAIN, MINUTE, THING, thingProvider, World } from '../../support/world.js';

const spec = { provider: { name: 'thing' } };

async function withNamespaces(count: number, prepare?: Parameters<World['start']>[0]) {
  const world = await new World().start(prepare);
  await world.create(
    'provider',
    'thing',
    thingProvider({ override: { ...THING, metadata: { name: 'x', namespace: 'ns-{{ guid }}' } } }),
  );
  for (let index = 0; index < count; index++) {
    world.server.addNamespace(`ns-${index}`);
    await world.create('handle', `guid-${index}`, spec);
  }
  const watches = async () =>
    Number(/^poolkeeper_managed_watches (\d+)/m.exec(await world.replica.metrics.scrape())![1]);
  return { world, watches };
}

describe('a ResourceWatch', () => {
  it('is named by its scope (W2)', () => {
    expect(watchName({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'apps' })).toBe('apps-jwpevrixljhy');
    expect(watchName({ apiVersion: 'v1', kind: 'Namespace' })).toBe('cluster-ojzrtlkaozec');
  });

  it('exists while a handle needs it, and goes a refresh interval later (W1, D47)', async () => {
    const { world, watches } = await withNamespaces(1);
    await world.delete(world.list('watch')[0]);
    expect(world.list('watch').map(({ spec, status }) => ({ spec, status }))).toEqual([
      { spec: { ...THING, namespace: 'ns-0' } },
    ]);
    await world.delete(world.get('handle', 'guid-0'));
    await world.advance(9 * MINUTE);
    expect(world.list('watch')).toHaveLength(1);
    await world.advance(MINUTE + 1);
    expect([world.list('watch'), await watches()]).toEqual([[], 0]);
  });

  it('that Poolboy left for a vanished kind loses its finalizer and does no harm (W3, O22)', async () => {
    const world = await World.start();
    const watch = await world.create(
      'watch',
      'gone-abc',
      { apiVersion: 'gone.example/v1', kind: 'Gone' },
      { finalizers: [`${DOMAIN}/watch-gone-abc`] },
    );
    expect(watch.metadata.finalizers).toBeUndefined();
    expect(await world.requestsDuring(() => world.advance(11 * MINUTE))).toEqual(['delete resourcewatches']);
  });
});

describe('managed objects', () => {
  const many = MAX_NAMESPACES_PER_KIND + 4;

  it('of a kind in many namespaces share one watch, after a restart too (W3)', async () => {
    const { world, watches } = await withNamespaces(many);
    expect(await watches()).toBe(1);
    expect(
      (await world.requestsDuring(() => world.restart())).filter((request) => request.endsWith(' things')),
    ).toEqual(['list things']);
    await world.setPhase('Ready');
    expect(world.list('handle').filter(({ status }) => status.ready)).toHaveLength(many);
  });

  it('are watched by namespace where the whole cluster is not granted (W3, O30)', async () => {
    const { world } = await withNamespaces(many, ({ transport }) => {
      transport.intercept = ({ resource, namespace }) =>
        resource === 'things' && !namespace ? { refuse: 403 } : undefined;
    });
    await world.setPhase('Ready');
    expect(world.list('handle').filter(({ status }) => status.ready)).toHaveLength(many);
  });

  it('are read live on each pass while their watch is refused (W3, W4, D27)', async () => {
    const { world } = await withNamespaces(1, ({ transport }) => {
      transport.intercept = ({ resource, verb }) =>
        resource === 'things' && verb === 'list' ? { refuse: 403 } : undefined;
    });
    await world.setPhase('Ready');
    await world.advance(MINUTE);
    expect(world.get('handle', 'guid-0').status.ready).toBe(true);
    await world.delete(world.list(THING)[0]);
    await world.advance(MINUTE);
    expect(world.list(THING)).toHaveLength(1);
  });
});

describe('the sweep', () => {
  it('removes an object that a frozen replica creates after its handle has gone (I5)', async () => {
    const { world } = await withNamespaces(1);
    const { name, namespace, annotations } = world.list(THING)[0].metadata;
    await world.delete(world.get('handle', 'guid-0'));
    await world.advance(MINUTE);
    world.server.create({ ...THING, metadata: { name, namespace, annotations } });
    await world.advance(29_000);
    expect(world.list(THING)).toHaveLength(1);
    await world.advance(2000);
    expect(world.list(THING)).toEqual([]);
  });

  it('leaves an object that was kept on purpose, or restored ahead of its handle (I4)', async () => {
    const { world } = await withNamespaces(1);
    await world.advance(5000);
    const handle = await world.patch(world.get('handle', 'guid-0'), {
      metadata: { labels: { [`${DOMAIN}/ignore`]: '' } },
    });
    await world.delete(handle);
    await world.patch(handle, { metadata: { finalizers: null } });
    const annotations = {
      ...world.list(THING)[0].metadata.annotations,
      [`${DOMAIN}/resource-handle-uid`]: 'from-a-backup',
    };
    world.server.create({ ...THING, metadata: { name: 'restored', namespace: 'ns-0', annotations } });
    await world.advance(5 * MINUTE);
    expect(world.list(THING)).toHaveLength(2);
    expect(world.logs).toContainEqual(
      expect.objectContaining({ level: 'warn', object: expect.objectContaining({ name: 'restored' }) }),
    );
  });
});
