import { describe, expect, it, vi } from 'vitest';
import { CHECKS_PER_RECONCILE } from '../../../actors/kernel/object-actor.js';
import { MINUTE, THING, thingProvider, World } from '../../support/world.js';

/** A ready claim and a spare member, after a periodic reconcile that found nothing to do. */
async function rested(provider: object = {}, spec: object = {}) {
  const world = await World.start();
  await world.create('provider', 'thing', thingProvider(provider));
  await world.create('pool', 'warm', { minAvailable: 1, provider: { name: 'thing' } });
  const claim = await world.create('claim', 'a', { provider: { name: 'thing' }, ...spec });
  await world.advance(MINUTE);
  await world.setPhase('Ready');
  await world.advance(2 * MINUTE);
  const reconcilesDuring = async (ms: number): Promise<string[]> => {
    const timed = vi.spyOn(world.replica.shared.instruments, 'timed');
    await world.advance(ms);
    return timed.mock.calls.map(([kind]) => kind).filter((kind) => /Claim|Handle/.test(kind));
  };
  return { world, claim, reconcilesDuring };
}

const noting = (note: string) => ({
  override: { ...THING, metadata: { namespace: 'things' }, spec: { note } },
  updateFilters: [{ pathMatch: '/spec/.*' }],
});

describe('a claim at rest (O11)', () => {
  it('is not reconciled every minute, and nor are the handles', async () => {
    const { reconcilesDuring } = await rested({ lifespan: { default: '4h' } });
    expect(await reconcilesDuring(5 * MINUTE)).toEqual([]);
  });

  it('is reconciled now and then all the same', async () => {
    const { reconcilesDuring } = await rested();
    const kinds = await reconcilesDuring((CHECKS_PER_RECONCILE + 1) * MINUTE);
    expect(kinds.filter((kind) => kind === 'ResourceClaim')).toHaveLength(1);
  });

  it('follows a condition that reads the clock', async () => {
    const { world, claim } = await rested({}, { autoDelete: { when: "(timestamp | string)[11:16] >= '09:06'" } });
    await world.advance(2 * MINUTE);
    expect(world.fresh(claim)).toBeDefined();
    await world.advance(2 * MINUTE);
    expect(world.fresh(claim)).toBeUndefined();
  });

  it("follows its provider's labels, which wake nobody", async () => {
    const { world, claim } = await rested(noting("{{ resource_provider.metadata.labels.tier | default('none') }}"));
    await world.patch(world.get('provider', 'thing'), { metadata: { labels: { tier: 'gold' } } });
    await world.advance(MINUTE);
    expect(world.objectOf(claim).spec.note).toBe('gold');
  });

  it('sees its object change within a minute of losing the watch on it', async () => {
    const { world, claim } = await rested();
    world.replica.transport.fail({ resource: 'things', verb: 'watch' }, { refuse: 403 }, Infinity);
    world.replica.transport.fail({ resource: 'things', verb: 'list' }, { refuse: 403 }, Infinity);
    world.replica.transport.closeWatches({ resource: 'things' });
    await world.advance(5000);
    await world.setPhase('Failed', [world.objectOf(claim)]);
    await world.advance(MINUTE);
    expect(world.fresh(claim).status.healthy).toBe(false);
  });

  it("ends on time when the API server's clock is set forward", async () => {
    const { world, claim } = await rested({ lifespan: { default: '4h' } });
    const now = world.clock.now.bind(world.clock);
    world.clock.now = () => now() + 300 * MINUTE;
    // The operator learns the time from the API server's answers.
    await world.patch(world.get('pool', 'warm'), { spec: { minAvailable: 2 } });
    await world.advance(MINUTE);
    expect(world.fresh(claim)).toBeUndefined();
  });
});
