import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE, SECOND, thingProvider } from '../../support/world.js';
import { namesOf, NAMING_POOL, Stock } from './stock.js';

describe('a paused pool (PL20)', () => {
  it.each([
    ['ResourcePool warm', (world, paused) => world.edit({ paused })],
    ['ResourceProvider thing', (world, paused) => world.editProvider({ paused })],
  ])('builds and deletes nothing while %s is paused, says so, and still hands out its members', async (who, set) => {
    const world = await Stock.filled({ minAvailable: 4, deleteUnhealthyResourceHandles: true });
    const before = namesOf(world.warm());
    await set(world, true);
    await world.mark('Failed', world.warm()[0]);
    await world.scale('more', 1);
    expect((await world.claim('a')).status.resourcePool.name).toBe('warm');
    await world.edit({ minAvailable: 1, maxAvailable: 1, readinessTimeout: '1m' });
    await world.advance(HOUR);
    expect(namesOf(world.list('handle'))).toEqual(before);
    expect(world.condition(world.pool, 'Paused')).toMatchObject({ status: 'True', message: `${who} is paused` });
    expect(world.condition(world.pool, 'Ready')).toMatchObject({ status: 'True', reason: 'Paused' });
    await set(world, null);
    expect((await world.status()).resourceHandleCount).toEqual({ available: 1, ready: 1 });
    expect(world.condition(world.pool, 'Paused')).toMatchObject({ status: 'False', reason: 'Resumed' });
  });

  it('is paused by a provider that its own links to', async () => {
    const world = await Stock.open({}, { linkedResourceProviders: [{ name: 'base' }] });
    await world.create('provider', 'base', thingProvider({ paused: true }));
    await world.edit({ minAvailable: 1 });
    await world.status();
    expect(world.warm()).toEqual([]);
    expect(world.condition(world.pool, 'Ready')).toMatchObject({
      status: 'False',
      message: '0 of 1 handles are ready; ResourceProvider base is paused',
    });
    await world.patch(world.get('provider', 'base'), { spec: { paused: false } });
    expect(world.warm()).toHaveLength(1);
  });

  it('gives its members the whole readinessTimeout again when it is resumed', async () => {
    const world = await Stock.open({ minAvailable: 1, readinessTimeout: '10m' });
    const [member] = world.warm();
    await world.editProvider({ paused: true });
    await world.advance(HOUR);
    await world.editProvider({ paused: false });
    await world.advance(10 * MINUTE - SECOND);
    expect(world.fresh(member)).toBeDefined();
    await world.advance(SECOND);
    expect(world.fresh(member)).toBeUndefined();
  });

  it('is to a claim that names it what an empty pool is: it builds its own, unless there is a cap', async () => {
    const world = await Stock.open({ paused: true });
    expect(world.handleOf(await world.claim('a', NAMING_POOL)).spec.resourcePool).toBeUndefined();
    await world.edit({ maxTotal: 5 });
    const claim = await world.claim('b', NAMING_POOL);
    expect(world.condition(claim, 'Bound')).toMatchObject({
      reason: 'WaitingForPool',
      message: expect.stringContaining('builds nothing while it is paused'),
    });
    await world.edit({ paused: false });
    expect(world.fresh(claim).status.resourcePool.name).toBe('warm');
  });
});
