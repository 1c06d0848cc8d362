import { describe, expect, it } from 'vitest';
import { MINUTE, SECOND } from '../../support/world.js';
import { namesOf, NAMING_POOL, Stock } from './stock.js';

describe('a member that cannot be bound (H37)', () => {
  const BAD = { lifespan: { default: 'four hours' } };
  const MENDED = { lifespan: { default: '4h' } };

  /** The bad members are the oldest. */
  async function open(bad: number, good: number, spec: object = {}) {
    const world = await Stock.filled({ minAvailable: bad, ...BAD, ...spec }, {}, { handlesIntervalMs: MINUTE });
    const spoilt = world.warm();
    await world.advance(SECOND);
    await world.edit({ minAvailable: bad + good, ...MENDED });
    await world.finish();
    return { world, spoilt };
  }

  it('is passed over, reported on the pool, and cleared once it is mended', async () => {
    const { world, spoilt } = await open(1, 2);
    for (const name of ['a', 'b']) expect((await world.claim(name)).status.ready).toBe(true);
    await world.finish();
    expect((await world.status()).readyHandles).toBe(2);
    expect(world.condition(world.pool, 'Ready')).toMatchObject({
      status: 'False',
      reason: 'Unbindable',
      message: expect.stringMatching(new RegExp(`${spoilt[0].metadata.name}.*four hours`)),
    });
    await world.restart();
    await world.advance(5 * MINUTE);
    expect(world.condition(world.pool, 'Degraded').reason).toBe('Unbindable');
    await world.patch(spoilt[0], { spec: MENDED });
    expect((await world.status()).readyHandles).toBe(3);
    expect(world.condition(world.pool, 'Degraded')).toBeUndefined();
  });

  it('does not keep a claim from a handle of its own, however many there are', async () => {
    const { world } = await open(40, 0);
    const claim = await world.claim('a');
    await world.advance(2 * SECOND);
    expect(world.handleOf(claim).spec.resourcePool).toBeUndefined();
    expect(world.eventsOf(claim).join()).toContain('failed to bind');
  });

  it('does not keep a capped pool from building for a waiting claim', async () => {
    const { world } = await open(1, 0, { maxTotal: 2 });
    const claim = await world.claim('a', NAMING_POOL);
    expect(world.handleOf(claim).spec.lifespan.default).toBe('4h');
  });

  it.each([403, 422, 500])('is passed over when the API server answers its writes with %i', async (code) => {
    const world = await Stock.open({});
    const [refused, sound] = await world.grow(2);
    for (const verb of ['update', 'patch'] as const)
      world.replica.transport.fail(
        { verb, name: refused.metadata.name, subresource: undefined },
        { refuse: code },
        Infinity,
      );
    const claim = await world.claim('a');
    await world.advance(5 * MINUTE);
    expect(world.handleOf(claim).metadata.name).toBe(sound.metadata.name);
    expect(world.condition(world.pool, 'Degraded').reason).toBe('Unbindable');
  });

  it("is not what a claim's own fault makes of the members", async () => {
    const lifespan = { default: "{{ resource_claim.annotations.ttl | default('4h') }}" };
    const world = await Stock.filled({ minAvailable: 5, lifespan });
    const before = namesOf(world.warm());
    const odd = await world.claim('odd', { annotations: { ttl: 'soon' } });
    expect(world.condition(odd, 'Bound').reason).toBe('InvalidDuration');
    expect((await world.status()).readyHandles).toBe(5);
    expect(world.condition(world.pool, 'Degraded')).toBeUndefined();
    for (const name of 'abcde') expect(before).toContain((await world.claim(name)).status.resourceHandle.name);
  });
});
