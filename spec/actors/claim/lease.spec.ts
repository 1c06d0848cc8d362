import { describe, expect, it } from 'vitest';
import { DOMAIN, MINUTE, SECOND, thingProvider, World } from '../../support/world.js';

async function leased(provider: object = {}, duration = '20s') {
  const world = await World.start();
  await world.create('provider', 'thing', thingProvider(provider));
  const claim = await world.create('claim', 'a', { provider: { name: 'thing' }, lease: { duration } });
  const renew = (value: string) =>
    world.patch(claim, { metadata: { annotations: { [`${DOMAIN}/lease-renewed`]: value } } });
  /** It is there after the first span of seconds, and gone within the second. */
  const lasts = async (atLeast: number, atMost = atLeast + 3) => {
    await world.advance(atLeast * SECOND);
    expect(world.fresh(claim)).toBeDefined();
    await world.advance((atMost - atLeast) * SECOND);
    expect(world.fresh(claim)).toBeUndefined();
  };
  return { world, claim, renew, lasts };
}

describe('a lease', () => {
  it('lasts while the annotation changes, whatever it says, at no write (C76)', async () => {
    const { world, claim, renew, lasts } = await leased();
    await world.advance(SECOND);
    const requests = await world.requestsDuring(async () => {
      for (const value of ['1970-01-01T00:00:00Z', 'x', '1970-01-01T00:00:00Z', '2999-01-01T00:00:00Z']) {
        await world.advance(15 * SECOND);
        await renew(value);
      }
    });
    expect(requests.filter((one) => !one.startsWith('get '))).toEqual([]);
    await lasts(19);
    expect(world.list('handle')).toEqual([]);
    expect(world.eventsOf(claim).join()).toContain('its lease was not renewed for 20s');
    expect(await world.requestsDuring(() => world.advance(MINUTE))).not.toContain('get resourceclaims');
  });

  it('ends a claim that waits, and is never shorter than 5 s (C76)', async () => {
    await (await leased({ disableCreation: true }, '0s')).lasts(4.9);
  });

  it.each([{}, { disableCreation: true }])('ends a claim at rest on time, with %j (C76)', async (provider) => {
    await (await leased(provider, '4m10s')).lasts(249);
  });

  it('starts afresh when its duration changes, and after a restart (C76, C77)', async () => {
    const { world, claim, lasts } = await leased({}, '1m');
    await world.advance(50 * SECOND);
    await world.patch(claim, { spec: { lease: { duration: '20s' } } });
    await world.advance(15 * SECOND);
    await world.restart();
    await lasts(19);
  });

  it('does not count an outage, even one that leaves the watch open (C77)', async () => {
    const { world, lasts } = await leased({}, '2m');
    await world.advance(20 * SECOND);
    const mend = world.replica.transport.fail({ verb: 'get' }, { refuse: 500 }, Infinity);
    await world.advance(5 * MINUTE);
    mend();
    await lasts(99, 115);
  });

  it('leaves the holder time to come back after an outage (C77)', async () => {
    const { world, lasts } = await leased();
    await world.advance(18 * SECOND);
    world.replica.transport.disconnect();
    await world.advance(MINUTE);
    world.replica.transport.reconnect();
    await lasts(19, 45);
  });

  it('is saved by a renewal that the watch has not brought (C77)', async () => {
    const { world, claim, renew } = await leased();
    world.replica.transport.silenceWatches();
    for (let count = 0; count < 6; count++) await world.advance(10 * SECOND).then(() => renew(String(count)));
    expect(world.fresh(claim).metadata.deletionTimestamp).toBeUndefined();
  });

  it('ends nothing while the provider is paused (C76)', async () => {
    const { world, claim } = await leased();
    await world.patch(world.get('provider', 'thing'), { spec: { paused: true } });
    await world.advance(MINUTE);
    expect(world.fresh(claim)).toBeDefined();
    await world.patch(world.get('provider', 'thing'), { spec: { paused: false } });
    expect(world.fresh(claim)).toBeUndefined();
  });
});
