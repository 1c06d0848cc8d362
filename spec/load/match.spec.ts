// The other benchmarks drive the operator from outside. This one reaches into it, so a change there could break it.
import { expect, it } from 'vitest';
import { Trial } from '../bootstrap/load/fixtures.js';
import { stock } from './match.js';

it("matches every wish of the benchmark to a handle of the sample's pool, batch after batch", async () => {
  const { world } = await Trial.start(1);
  const [handle] = world.warm();
  const { lifespan, ...spec } = handle.spec;
  const timeBatch = stock(world.settings.names, world.get('provider', 'machine'), { ...handle, spec }, 100);
  expect(() => [timeBatch(), timeBatch()]).not.toThrow();
});
