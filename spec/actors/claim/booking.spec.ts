import { describe, expect, it } from 'vitest';
import { HOUR, thingProvider, World } from '../../support/world.js';

describe('a claim that starts later (C2)', () => {
  async function book(spec: object, provider: object = {}) {
    const world = await World.start({ claimsIntervalMs: 1e10 });
    await world.create('provider', 'thing', thingProvider(provider));
    return { world, claim: await world.create('claim', 'a', { ...spec, lifespan: { start: world.in(HOUR) } }) };
  }
  const sized = (size: number) => ({ provider: { name: 'thing', parameterValues: { size } } });

  it('shows invalid parameters at once, and fixes nothing before its start', async () => {
    const { world, claim } = await book(sized(99));
    expect(world.condition(claim, 'Bound').reason).toBe('InvalidParameters');
    expect(claim.status.provider.validationErrors).toHaveLength(1);
    await world.patch(claim, { spec: sized(2) });
    expect(world.condition(claim, 'Bound').reason).toBe('NotStarted');
    expect(Object.keys(world.fresh(claim).status)).toEqual(['conditions']);
    await world.patch(claim, { spec: sized(3) });
    await world.advance(HOUR);
    expect(world.objectOf(claim).spec.size).toBe(3);
  });

  it('shows an end that comes before its start, until that is mended', async () => {
    const { world, claim } = await book(sized(1));
    await world.patch(claim, { spec: { lifespan: { end: world.in(HOUR / 2) } } });
    const { reason, message } = world.condition(claim, 'Bound');
    expect([reason, message]).toEqual(['InvalidSpec', expect.stringContaining('is not after spec.lifespan.start')]);
    await world.patch(claim, { spec: { lifespan: { end: world.in(2 * HOUR) } } });
    expect(world.condition(claim, 'Bound').reason).toBe('NotStarted');
  });

  it('shows a misspelt provider, which can still be changed', async () => {
    const { world, claim } = await book({ provider: { name: 'thnig' } });
    expect(world.condition(claim, 'Bound').reason).toBe('ProviderNotFound');
    await world.patch(claim, { spec: sized(2) });
    expect(world.condition(claim, 'Bound').reason).toBe('NotStarted');
  });

  it('shows an invalid template, also ahead of approval', async () => {
    const { world, claim } = await book(
      { resources: [{ provider: { name: 'thing' }, template: { spec: { size: 99 } } }] },
      { approval: { required: true }, validation: { checks: [{ name: 'small', check: 'spec.size < 9' }] } },
    );
    expect(world.condition(claim, 'Bound').reason).toBe('InvalidTemplate');
  });

  it('is checked by the time of its start', async () => {
    const checks = [{ name: 'opening hours', check: "now(true, '%H') == '10'" }];
    const { world, claim } = await book(sized(1), { parameters: [{ name: 'size', validation: { checks } }] });
    expect(world.condition(claim, 'Bound').reason).toBe('NotStarted');
  });
});
