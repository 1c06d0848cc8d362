import { describe, expect, it } from 'vitest';
import { STRAY_GRACE_MS } from '../../../actors/rules/brake.js';
import { DOMAIN, MINUTE, THING, thingProvider, World } from '../../support/world.js';

const failed = { when: "status.resources[0].state.status.phase | default('') == 'Failed'\n" };
const ignore = { metadata: { labels: { [`${DOMAIN}/ignore`]: '' } } };

async function bound(spec?: object, changes?: object) {
  const world = await World.start();
  const provider = await world.create('provider', 'thing', thingProvider(changes));
  const claim = await world.create('claim', 'a', { provider: { name: 'thing' }, ...spec });
  const left = () => [...world.list('claim'), ...world.list('handle'), ...world.list(THING)].map(({ kind }) => kind);
  return { world, provider, claim, handle: world.handleOf(claim), left };
}

describe('deletion', () => {
  it('of a claim takes its handle and objects, with five writes and no provider (C41, H31, H34, P1)', async () => {
    const { world, provider, claim, left } = await bound();
    await world.delete(provider);
    const requests = await world.requestsDuring(() => world.delete(claim));
    expect(left()).toEqual([]);
    expect(requests.sort()).toEqual([
      'delete resourcehandles',
      'delete things',
      'get discovery',
      'get discovery',
      'patch resourceclaims',
      'patch resourcehandles',
      'patch things',
    ]);
  });

  it('of a claim does not wait for an ignored handle, whose finalizer stays until the label goes (C41, O19)', async () => {
    const { world, claim, handle, left } = await bound();
    await world.patch(handle, ignore);
    await world.delete(claim);
    expect(left()).toEqual(['ResourceHandle', 'Thing']);
    expect(world.fresh(handle).metadata.deletionTimestamp).toBeDefined();
    await world.patch(handle, { metadata: { labels: { [`${DOMAIN}/ignore`]: null } } });
    expect(left()).toEqual([]);
  });

  it('of a handle takes the claim, which gets no second handle (C27, H32, D7)', async () => {
    const { world, handle, left } = await bound();
    await world.patch(handle, { metadata: { finalizers: [DOMAIN, 'other.example/slow'] } });
    await world.delete(handle);
    expect(left()).toEqual(['ResourceHandle']);
    expect(world.fresh(handle).metadata.finalizers).toEqual(['other.example/slow']);
  });

  it('of a claim behind its back takes the handle, but only after a live read (H15, I4)', async () => {
    const { world, claim, left } = await bound();
    await world.stop();
    await world.patch(claim, { metadata: { finalizers: null } });
    await world.delete(claim);
    await world.start(({ transport }) => transport.fail({ verb: 'get', resource: 'resourceclaims' }, { refuse: 403 }));
    expect(left()).toEqual(['ResourceHandle', 'Thing']);
    await world.advance(1000 + STRAY_GRACE_MS);
    expect(left()).toEqual([]);
  });

  it('leaves both alone when the handle names another claim (C27)', async () => {
    const { world, claim, handle, left } = await bound();
    await world.patch(handle, { ...ignore, spec: { resourceClaim: { name: 'b' } } });
    await world.advance(2 * MINUTE);
    expect(left()).toEqual(['ResourceClaim', 'ResourceHandle', 'Thing']);
    expect(world.eventsOf(claim)).toContainEqual(expect.stringContaining('does not name this claim'));
  });
});

describe('conditions', () => {
  it('autoDelete fires when it turns true, and not because it spans lines (C38, D18)', async () => {
    const { world, left } = await bound({ autoDelete: failed });
    await world.setPhase('Ready');
    expect(left()).toHaveLength(3);
    await world.setPhase('Failed');
    expect(left()).toEqual([]);
  });

  it('autoDetach leaves a frozen record that lasts until the lifespan ends (C39, C40)', async () => {
    const { world, claim, left } = await bound({ autoDetach: failed }, { lifespan: { default: '5m' } });
    await world.setPhase('Failed');
    const { status } = world.fresh(claim);
    expect(left()).toEqual(['ResourceClaim']);
    expect(status.resourceHandle).toEqual({ ...claim.status.resourceHandle, detached: true });
    expect(status.resources[0].state.status.phase).toBe('Failed');
    expect(world.eventsOf(claim)).toContainEqual(expect.stringMatching(/^Normal Detached/));
    expect((await world.patch(claim, { spec: { autoDelete: { when: 'true' } } })).status).toEqual(status);
    await world.advance(5 * MINUTE + 1);
    expect(left()).toEqual([]);
  });

  it('a detachment is finished after a crash, and spares a namesake of the handle (C40, D45)', async () => {
    const { world, claim, handle, left } = await bound();
    await world.stop();
    await world.patch(claim, { status: { resourceHandle: { detached: true } } });
    await world.start();
    expect(left()).toEqual(['ResourceClaim']);
    await world.create('handle', handle.metadata.name, { resources: handle.spec.resources });
    await world.advance(2 * MINUTE);
    expect(left()).toEqual(['ResourceClaim', 'ResourceHandle', 'Thing']);
  });
});
