import { describe, expect, it } from 'vitest';
import { DOMAIN, MINUTE, THING, thingProvider, World } from '../../support/world.js';

async function warmPool(minAvailable: number) {
  const world = await World.start({ expiryWarningMs: 0 });
  await world.create('provider', 'thing', thingProvider({ lifespan: { default: '10m', unclaimed: '2d' } }));
  const pool = await world.create('pool', 'warm', { minAvailable, provider: { name: 'thing' } });
  await world.setPhase('Ready');
  await world.advance(2000);
  return { world, pool };
}

const spec = { provider: { name: 'thing', parameterValues: { owner: 'ada' } } };

describe("a claim's whole life", () => {
  it('binds a warm handle with 6 writes and 2 reads, the finalizer first and the commit third (O21, C23, H9)', async () => {
    const { world, pool } = await warmPool(1);
    await world.patch(pool, { spec: { minAvailable: 0 } });
    await world.advance(2000);
    const requests = await world.requestsDuring(async () => {
      await world.create('claim', 'a', spec);
      await world.advance(5000);
    });
    expect(requests.filter((request) => request !== 'patch resourcepools/status')).toEqual([
      'patch resourceclaims',
      'update resourcehandles',
      'update resourceclaims/status',
      'get discovery',
      'get namespaces',
      'patch things',
      'patch resourceclaims/status',
    ]);
    expect(requests).toHaveLength(8);
    const claim = world.get('claim', 'a');
    expect(claim.metadata.finalizers).toEqual([DOMAIN]);
    expect(claim.status).toMatchObject({ ready: true, resourcePool: { name: 'warm' } });
    expect(claim.status.resources[0].state.spec).toEqual({ size: 1, owner: 'ada' });
    expect(world.condition(claim, 'Ready').status).toBe('True');
  });

  it('makes no request at rest, and no write on a restart (O6, O11, O24)', async () => {
    const { world } = await warmPool(2);
    await world.create('claim', 'a', spec);
    await world.setPhase('Ready');
    await world.advance(2000);
    expect(await world.requestsDuring(() => world.advance(8 * MINUTE))).toEqual([]);
    const requests = await world.requestsDuring(() => world.restart().then(() => world.advance(90_000)));
    expect(requests.filter((request) => !/^(get|list) /.test(request))).toEqual([]);
  });

  it('ends with its lifespan, and takes its handle and objects along (H14, H31, H32, C42)', async () => {
    const { world } = await warmPool(1);
    const claim = await world.create('claim', 'a', spec);
    const [handle, thing] = [world.handleOf(claim), world.objectOf(claim)];
    await world.advance(10 * MINUTE - 1000);
    expect(world.fresh(claim)).toBeDefined();
    await world.advance(1001);
    expect([claim, handle, thing].map((object) => world.fresh(object))).toEqual([undefined, undefined, undefined]);
    expect(world.eventsOf(claim)).toContainEqual(expect.stringMatching(/^Normal Expired: The lifespan of/));
    expect(world.list(THING)).toHaveLength(1);
  });
});
