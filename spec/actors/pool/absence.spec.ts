import { describe, expect, it } from 'vitest';
import { POOL_GRACE_MS } from '../../../actors/rules/claim/capped.js';
import { DOMAIN, HOUR, MINUTE, SECOND, thingProvider } from '../../support/world.js';
import { NAMING_POOL, PROVIDER, Stock } from './stock.js';

describe('claims that wait for a capped pool that is deleted (PL21)', () => {
  const NAMES = ['d', 'c', 'b', 'a'];
  const bound = (world: Stock) => NAMES.filter((name) => world.get('claim', name).status.resourceHandle);
  const restore = (world: Stock, spec: object = { maxTotal: 1 }) =>
    world.create('pool', 'warm', { ...PROVIDER, ...spec });

  /** The first claim has the pool's one handle. */
  async function queued(): Promise<Stock> {
    const world = await Stock.open({ maxTotal: 1 });
    for (const name of NAMES) {
      await world.claim(name, NAMING_POOL);
      await world.advance(SECOND);
    }
    return world;
  }

  it('keep waiting, and the pool counts its handles and serves them in order when it is back', async () => {
    const world = await queued();
    await world.delete(world.pool);
    expect(world.condition(world.get('claim', 'a'), 'Bound')).toMatchObject({
      reason: 'WaitingForPool',
      message: expect.stringContaining(`has been deleted. Unless it is back by ${world.in(POOL_GRACE_MS)}`),
    });
    await world.advance(POOL_GRACE_MS - MINUTE);
    await restore(world, { maxTotal: 2 });
    await world.advance(HOUR);
    expect([bound(world), world.list('handle').length]).toEqual([['d', 'c'], 2]);
    expect(world.pool.status).toMatchObject({ total: 2, waitingClaims: 2 });
    expect(['c', 'b'].map((name) => world.get('claim', name).status.cappedPool)).toEqual([undefined, { name: 'warm' }]);
  });

  it('get their own handles when the grace period ends, which a restart does not move', async () => {
    const world = await queued();
    await world.delete(world.pool);
    await world.advance(POOL_GRACE_MS - SECOND);
    await world.restart();
    expect(bound(world)).toEqual(['d']);
    await world.advance(SECOND);
    expect(bound(world)).toEqual(NAMES);
  });

  it('keep waiting if it went while no operator ran, also when an earlier release had queued them', async () => {
    const world = await queued();
    await world.stop();
    await world.patch(world.get('claim', 'a'), { status: { cappedPool: null } });
    await world.delete(await world.patch(world.pool, { metadata: { finalizers: null } }));
    await world.advance(HOUR);
    await world.start();
    await world.advance(MINUTE);
    expect(world.list('handle')).toHaveLength(1);
  });

  it('keep waiting when the provider goes too, and comes back first, however late', async () => {
    const world = await queued();
    await world.delete(world.pool);
    await world.delete(world.get('provider', 'thing'));
    await world.advance(HOUR);
    await world.create('provider', 'thing', thingProvider());
    await world.advance(MINUTE);
    await restore(world);
    expect(world.list('handle')).toHaveLength(1);
  });

  it('are joined by a claim that comes while it is terminating', async () => {
    const world = await queued();
    await world.delete(await world.patch(world.pool, { metadata: { finalizers: [DOMAIN, 'example.com/slow'] } }));
    await world.claim('late', NAMING_POOL);
    await world.patch(world.pool, { metadata: { finalizers: null } });
    await world.advance(MINUTE);
    expect(world.list('handle')).toHaveLength(1);
  });

  it('are released at once by a pool without a cap, or by naming none', async () => {
    const world = await queued();
    await world.delete(world.pool);
    await world.patch(world.get('claim', 'a'), {
      metadata: { annotations: { [`${DOMAIN}/resource-pool-name`]: null } },
    });
    expect(bound(world)).toEqual(['d', 'a']);
    await restore(world, {});
    expect(bound(world)).toEqual(NAMES);
  });
});
