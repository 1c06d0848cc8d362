import { describe, expect, it, vi } from 'vitest';
import { DAMPED_INTERVAL_MS, UNDAMPED_CHANGES } from '../../../actors/rules/claim/damping.js';
import { isOutline, withinLimit } from '../../../actors/rules/claim/size.js';
import { Names } from '../../../protocols/api/names.js';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import { DOMAIN, MINUTE, thingProvider, World } from '../../support/world.js';

const empties = (length: number) => Array.from({ length }, () => ({}));
const growth = { spec: { provider: { parameterValues: { data: empties(10_000) } } } };

async function bound(changes?: object) {
  const world = await World.start();
  await world.create(
    'provider',
    'thing',
    thingProvider({ parameters: [...thingProvider().parameters, { name: 'data', allowUpdate: true }], ...changes }),
  );
  return { world, claim: await world.create('claim', 'a', { provider: { name: 'thing' } }) };
}

describe('the outline of a claim that is too large (C52)', () => {
  const names = new Names('poolboy');
  const many = Object.fromEntries(empties(10_000).map((_, index) => [`${DOMAIN}/${index}`, '']));
  const claimWith = ({ metadata, ...rest }: any) => ({ metadata: { name: 'a', ...metadata }, spec: {}, ...rest });

  it.each<[string, object]>([
    ['values', growth],
    ['a long name', { spec: { provider: { name: 'é'.repeat(140_000) } } }],
    ['a long key', { spec: { lifespan: { ['k'.repeat(300_000)]: 1 } } }],
    ['nesting', { spec: { resources: JSON.parse('['.repeat(20_000) + ']'.repeat(20_000)) } }],
    ['annotations', { metadata: { annotations: many } }],
    ['labels', { metadata: { labels: many } }],
    ['finalizers', { metadata: { finalizers: Object.keys(many) } }],
    ['owners', { metadata: { ownerReferences: empties(10_000) } }],
    ['copies in the status', { ...growth, status: { ...growth.spec, summary: many, resources: [{ state: many }] } }],
  ])('is small, and known as one after compression: %s', (_, fields) => {
    const text = JSON.stringify(withinLimit(names, claimWith(fields)));
    expect(text.length).toBeLessThan(300);
    expect(isOutline(JSON.parse(text))).toBe(true);
  });

  it('keeps the marks that the operator goes by, and is not made of a claim within the limit', () => {
    const labels = { [names.keys.ignore]: '' };
    expect(withinLimit(names, claimWith({ metadata: { labels: { ...many, ...labels } } })).metadata.labels).toEqual(
      labels,
    );
    const claim = claimWith({ spec: { resources: empties(9_900) }, status: { summary: many } });
    expect(withinLimit(names, claim)).toBe(claim);
  });
});

describe('a claim that is too large', () => {
  it('costs one write and one event, and nothing after that (C52)', async () => {
    const { world } = await bound();
    const requests = await world.requestsDuring(() =>
      world.create('claim', 'b', { provider: { name: 'thing', ...growth.spec.provider } }),
    );
    expect(requests).toEqual(['patch resourceclaims/status', 'create events']);
    expect(await world.requestsDuring(() => world.advance(3 * MINUTE))).toEqual([]);
  });

  it('gives up a handle that it never committed to (C52)', async () => {
    const { world } = await bound();
    const mend = world.replica.transport.fail(
      { resource: 'resourceclaims', subresource: 'status' },
      { refuse: 403 },
      Infinity,
    );
    const claim = await world.create('claim', 'b', { provider: { name: 'thing' } });
    expect(world.list('handle')).toHaveLength(2);
    mend();
    await world.patch(claim, growth);
    await world.advance(MINUTE);
    expect(world.condition(claim, 'Bound')).toMatchObject({ reason: 'TooLarge' });
    expect(world.list('handle')).toHaveLength(1);
  });

  it('takes its handle again if it has lost its status (C53)', async () => {
    const { world, claim } = await bound();
    const { uid } = world.objectOf(claim).metadata;
    await world.stop();
    await world.patch(claim, growth);
    await world.patch(claim, { status: null });
    await world.restart();
    await world.advance(3 * MINUTE);
    expect(world.objectOf(claim).metadata.uid).toBe(uid);
  });

  it('shows all of itself to the templates of its lifespan and its object (C53)', async () => {
    const size = 'resource_claim.spec.provider.parameterValues.data | default([]) | length';
    const { world, claim } = await bound({
      lifespan: { default: '1h', maximum: `{{ '9h' if ${size} else '2h' }}` },
      template: { enable: true, definition: {} },
      override: { ...thingProvider().override, spec: { size: `{{ ${size} }}` } },
      updateFilters: [{ pathMatch: '/spec/size' }],
    });
    const end = world.in(480 * MINUTE);
    await world.patch(claim, { spec: { ...growth.spec, lifespan: { end } } });
    await world.restart();
    await world.advance(3 * MINUTE);
    expect([world.handleOf(claim).spec.lifespan.end, Number(world.objectOf(claim).spec.size)]).toEqual([end, 10_000]);
  });
});

describe('an object that changes (C54)', () => {
  it('has only the difference sent to its claim', async () => {
    const { world, claim } = await bound();
    await world.patch(world.objectOf(claim), { status: { log: 'x'.repeat(100_000), tick: 1 } });
    const patches = vi.spyOn(KubernetesClient.prototype, 'patch');
    await world.patch(world.objectOf(claim), { status: { tick: 2 } });
    const sent = patches.mock.calls
      .filter(([{ kind }]) => kind === 'ResourceClaim')
      .map(([, patch]) => JSON.stringify(patch));
    patches.mockRestore();
    expect(sent).toHaveLength(1);
    expect(sent[0]!.length).toBeLessThan(500);
    expect(world.fresh(claim).status.resources[0].state.status).toEqual({ log: 'x'.repeat(100_000), tick: 2 });
  });

  it('has the merge patch sent if the API server cannot follow the difference', async () => {
    const { world, claim } = await bound();
    await world.patch(world.objectOf(claim), { status: { log: 'x'.repeat(100_000), tick: 1 } });
    world.replica.transport.fail({ resource: 'resourceclaims', subresource: 'status' }, { refuse: 422 });
    await world.patch(world.objectOf(claim), { status: { tick: 2 } });
    expect(world.fresh(claim).status.resources[0].state.status.tick).toBe(2);
    expect(world.eventsOf(claim).filter((event) => event.startsWith('Warning'))).toEqual([]);
  });

  it('is damped after ten changes, but not in its readiness or health', async () => {
    const { world, claim } = await bound();
    const change = async (status: object) => {
      await world.patch(world.objectOf(claim), { status });
      return world.fresh(claim).status;
    };
    await change({ tick: 0 });
    await world.advance(MINUTE);
    for (let tick = 1; tick <= 30; tick++)
      expect((await change({ tick })).resources[0].state.status.tick).toBe(Math.min(tick, UNDAMPED_CHANGES));
    await world.advance(DAMPED_INTERVAL_MS);
    expect(world.fresh(claim).status.resources[0].state.status.tick).toBe(30);
    expect(await change({ phase: 'Ready' })).toMatchObject({ ready: true });
    expect(await change({ phase: 'Starting' })).toMatchObject({ ready: false });
    expect(await change({ phase: 'Failed' })).toMatchObject({ healthy: false });
  });
});
