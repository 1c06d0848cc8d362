import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE, SECOND, THING } from '../../support/world.js';
import { Stock } from './stock.js';

describe('one meaning of ready (H35)', () => {
  /** The provider `thing` has a readinessCheck, and links to a part as given. */
  async function open(part: object, spec: object = {}): Promise<Stock> {
    const world = await Stock.open({}, { linkedResourceProviders: [{ name: 'part' }], lifespan: { default: '4h' } });
    const override = { ...THING, metadata: { name: 'part-{{ guid }}', namespace: 'things' } };
    await world.create('provider', 'part', { template: { enable: true }, override, ...part });
    await world.edit(spec);
    return world;
  }

  it.each([{}, { resourceRequiresClaim: true, readinessCheck: 'true' }])(
    'fills under maxUnready, and hands out the ready member first, with a part %o',
    async (part) => {
      const world = await open(part, { minAvailable: 1, maxUnready: 2 });
      const [slow] = world.warm();
      await world.advance(SECOND);
      await world.edit({ minAvailable: 3 });
      const quick = world.warm().find(({ metadata }) => metadata.name !== slow.metadata.name);
      expect(world.warm()).toHaveLength(2);
      await world.setPhase('Ready', [world.objectOf(quick, 1)]);
      expect(await world.status()).toMatchObject({ readyHandles: 1, resourceHandleCount: { available: 3, ready: 0 } });
      expect((await world.claim('a')).status.resourceHandle.name).toBe(quick.metadata.name);
    },
  );

  it('gives the provisioning time back though status.ready is never set (C37)', async () => {
    const world = await open({});
    const claim = await world.claim('a');
    await world.advance(20 * MINUTE);
    await world.setPhase('Ready');
    expect(world.fresh(claim).status.lifespan).toMatchObject({ firstReady: world.in(0), end: world.in(4 * HOUR) });
    expect(world.fresh(claim).status.ready).toBeUndefined();
  });

  it.each([
    ['an earlier release', {}],
    ['Poolboy', { conditions: null }],
  ])('does not lengthen a claim that was ready under %s (C37)', async (_, status) => {
    const world = await open({});
    const claim = await world.claim('a');
    await world.setPhase('Ready');
    const { end } = world.fresh(claim).status.lifespan;
    await world.stop();
    await world.patch(claim, { status: { ...status, lifespan: { firstReady: null } } });
    await world.advance(HOUR);
    await world.start();
    expect(world.fresh(claim).status.lifespan.end).toBe(end);
    expect(world.condition(claim, 'Ready').status).toBe('True');
  });
});

describe('a summary that reads a field which is not there (P44)', () => {
  const statusSummaryTemplate = { ip: '{{ resources[0].state.status.net.ip }}' };

  it('is no fault of the pool or the claim until the handle is ready', async () => {
    const world = await Stock.open({ minAvailable: 1 }, { statusSummaryTemplate });
    const claim = await world.claim('a');
    await world.status();
    expect([world.pool, claim].map((one) => world.condition(one, 'Degraded'))).toEqual([undefined, undefined]);
    expect([world.pool, claim].map((one) => world.condition(one, 'Ready').reason)).toEqual(['Filling', 'Provisioning']);
    await world.setPhase('Ready');
    await world.status();
    for (const one of [world.pool, claim]) expect(world.condition(one, 'Degraded').reason).toBe('TemplateError');
  });

  it('is mentioned, and filled in later, where no readinessCheck says when to expect it', async () => {
    const world = await Stock.open({}, { statusSummaryTemplate, readinessCheck: undefined });
    const claim = await world.claim('a');
    expect(world.condition(claim, 'Degraded')).toBeUndefined();
    expect(world.condition(claim, 'Ready').message).toContain('The summary is not there yet');
    await world.patch(world.objectOf(claim), { status: { net: { ip: '10.0.0.7' } } });
    expect(world.fresh(claim).status.summary).toEqual({ ip: '10.0.0.7' });
    expect(world.condition(claim, 'Ready').message).not.toContain('summary');
  });
});
