import { describe, expect, it } from 'vitest';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { HOUR, MINUTE, SECOND, THING } from '../../support/world.js';
import { Stock } from './stock.js';

describe('replacing unhealthy members (PL5)', () => {
  const open = (minAvailable: number, provider = {}) =>
    Stock.open({ minAvailable, deleteUnhealthyResourceHandles: true }, provider, { poolsIntervalMs: 10 * SECOND });
  const LEMON = { healthCheck: 'false' };

  /** The seconds at which handles are created from now on. */
  function rounds(world: Stock): Set<number> {
    const seconds = new Set<number>();
    world.server.observe(({ type, object }) => {
      if (type === 'ADDED' && object.kind === 'ResourceHandle') seconds.add(world.clock.monotonic() / SECOND);
    });
    return seconds;
  }

  it('waits twice as long after each round, up to an hour, says so, and remembers that through restarts', async () => {
    const world = await open(5, LEMON);
    const seconds = rounds(world);
    await world.advance(100 * SECOND);
    const cause = /was deleted as unhealthy: thing fails its healthCheck/;
    expect(world.condition(world.pool, 'Ready')).toMatchObject({
      reason: 'Unhealthy',
      message: expect.stringMatching(cause),
    });
    expect(world.condition(world.pool, 'Degraded').message).toContain(
      `5 rounds in a row, so the next begins at ${world.in(MINUTE)}`,
    );
    expect(world.eventsOf(world.pool)).toContainEqual(expect.stringMatching(cause));
    await world.restart();
    await world.advance(3 * HOUR);
    expect([...seconds]).toEqual([20, 40, 80, 160, 320, 640, 1280, 2560, 5120, 8720]);
  });

  it('backs off also when the members are ready before they fail', async () => {
    const world = await open(3);
    world.server.observe(({ type, object }) => {
      if (type !== 'ADDED' || object.kind !== THING.kind) return;
      const set = (phase: string) => () =>
        world.fresh(object) &&
        world.server.patch(referenceTo(object), { status: { phase } }, { subresource: 'status' });
      world.clock.after(SECOND, set('Ready'));
      world.clock.after(30 * SECOND, set('Failed'));
    });
    await world.mark('Failed', ...world.warm());
    const seconds = rounds(world);
    await world.advance(HOUR);
    expect(seconds.size).toBeLessThan(12);
    expect(world.pool.status.healthFailures.count).toBeGreaterThan(7);
  });

  it('tries again at once when the provider is mended', async () => {
    const world = await open(2, LEMON);
    await world.advance(100 * SECOND);
    expect(world.warm()).toEqual([]);
    await world.editProvider({ healthCheck: 'true' });
    expect(world.warm()).toHaveLength(2);
    expect((await world.status()).healthFailures).toBeUndefined();
  });

  it('replaces a lone failure at once without calling it a fault, and forgets it when a handle outlasts it', async () => {
    const world = await open(1);
    for (let failures = 0; failures < 3; failures++) {
      await world.mark('Failed', world.warm()[0]);
      expect((await world.status()).healthFailures.count).toBe(1);
      expect(world.condition(world.pool, 'Degraded')).toBeUndefined();
      await world.finish();
      // A handle that is claimed is proof as well.
      await world.claim(`claim-${failures}`);
      await world.advance(3 * MINUTE * 3 ** failures);
      expect(world.pool.status.healthFailures).toBeUndefined();
    }
  });
});
