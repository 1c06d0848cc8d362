import { describe, expect, it } from 'vitest';
import { awaitsTheUnwatched, reasonOf } from '../../../actors/kernel/errors.js';
import { problemOf } from '../../../actors/rules/problems.js';
import { ApiError } from '../../../protocols/kubernetes/errors.js';
import { Match } from '../../../protocols/messages/supervisor.js';
import { Fleet } from '../../support/sharding/fleet.js';
import { MINUTE, SECOND, thingProvider, World } from '../../support/world.js';
import { Stock } from '../pool/stock.js';

const WORK = { name: 'work', version: 1, accepts: (_: unknown): _ is object => true };

describe('an error in a message handler', () => {
  it.each(['here', 'there'])('keeps its reason, %s', async (where) => {
    const fleet = new Fleet();
    const [a, b] = await fleet.startThree();
    for (const { group } of [a, b]) group.serve(WORK, () => Promise.reject(new ApiError('No', 403, 'Forbidden')));
    const asked = a.group.ask(WORK, (where === 'here' ? a : b).owned[0]!, {}).catch((error) => error);
    await fleet.clock.advance(50);
    const error = await asked;
    expect([reasonOf(error), problemOf(error).reason, awaitsTheUnwatched(error)]).toEqual([
      'Forbidden',
      'Forbidden',
      true,
    ]);
  });

  it('is logged with its stack, and not blamed on NATS', async () => {
    const world = await new World().start();
    await world.create('provider', 'thing', thingProvider());
    const { group } = world.replica;
    const ask = group.ask.bind(group);
    group.serve(WORK, () => Promise.reject(new TypeError('a bug')));
    group.ask = (type: any, ...rest) => ask(type === Match ? WORK : type, ...(rest as [string, any]));
    const claim = await world.create('claim', 'mine', { provider: { name: 'thing' } });
    await world.advance(20 * SECOND);
    expect(world.condition(claim, 'Bound')).toMatchObject({
      reason: 'Failed',
      message: expect.stringContaining('log'),
    });
    const logged = world.logs.find(({ msg }) => msg === 'Handling the message work failed: a bug');
    expect(JSON.stringify(logged.err)).toContain('failures.spec');

    group.ask = ask;
    await world.advance(MINUTE);
    expect(world.handleOf(claim)).toBeDefined();
  });

  it("for a scaling's count shows as forbidden, holds that scaling back, and lets the pool refill", async () => {
    const world = await Stock.filled({ minAvailable: 2 });
    const match = { resource: 'resourcepoolscalings', subresource: 'status' };
    const mend = world.replica.transport.fail(match, { refuse: 403 }, Infinity);
    const scaling = await world.scale('more', 29);
    // The first batch of 25 is made before its count is refused.
    for (let index = 0; index < 28; index++) await world.claim(`c${index}`);
    await world.advance(MINUTE);
    expect(world.warm()).toHaveLength(2);
    expect(world.condition(world.pool, 'Degraded')).toMatchObject({
      reason: 'Forbidden',
      message: expect.stringContaining('ResourcePoolScaling more'),
    });

    mend();
    await world.advance(MINUTE);
    expect(world.fresh(scaling).status).toEqual({ count: 29, state: 'done' });
    expect([world.warm().length, world.condition(world.pool, 'Degraded')]).toEqual([6, undefined]);
  });
});
