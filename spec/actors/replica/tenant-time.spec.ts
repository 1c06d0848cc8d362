import { expect, it, vi } from 'vitest';
import { thingProvider, World } from '../../support/world.js';

it('puts off the claims of a namespace that has had its share of time, and of no other', async () => {
  const world = await World.start();
  world.server.addNamespace('other');
  await world.create('provider', 'thing', thingProvider());
  // On the manual clock nothing takes time, so every condition is made to take 100 ms.
  let spent = 0;
  const monotonic = world.clock.monotonic.bind(world.clock);
  vi.spyOn(world.clock, 'monotonic').mockImplementation(() => monotonic() + spent);
  const { instruments } = world.replica.shared;
  vi.spyOn(instruments, 'onString').mockImplementation((_, ok) => void (spent += ok ? 0 : 100));

  const costly = { provider: { name: 'thing' }, autoDelete: { when: 'range(10 ** 9) | list' } };
  for (let index = 0; index < 20; index++) await world.create('claim', `costly-${index}`, costly);
  expect(spent).toBeLessThanOrEqual(400);
  const bystander = await world.create('claim', 'a', { provider: { name: 'thing' } }, { namespace: 'other' });
  expect(bystander.status.resources[0].state).toBeDefined();

  await world.advance(2000);
  expect(spent).toBeLessThanOrEqual(400 + 2000 / 3);
  await world.advance(30_000);
  expect(world.list('claim').filter(({ status }) => status?.resources?.[0].state)).toHaveLength(21);
});
