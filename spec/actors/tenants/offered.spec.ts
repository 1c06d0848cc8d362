import { describe, expect, it } from 'vitest';
import { DAY, DOMAIN, HOUR, THING, thingProvider, World } from '../../support/world.js';

const APPROVED = { status: { approval: { state: 'approved' } } };
const sized = (size: number) => ({ provider: { name: 'thing', parameterValues: { size } } });
const entry = (name: string, template: object = {}) => ({ provider: { name }, template });
const part = (changes: object = {}) => ({ override: { ...THING, metadata: { namespace: 'things' } }, ...changes });

async function offering(providers: Record<string, object>, settings = {}) {
  const world = await World.start(settings);
  for (const [name, spec] of Object.entries(providers)) await world.create('provider', name, spec);
  return world;
}

describe('an approval (C8)', () => {
  const gated = () =>
    offering({
      thing: thingProvider({ approval: { required: true } }),
      listed: part({ approval: { required: true }, default: { spec: { colour: 'red' } } }),
    });

  it('does not cover a request that was hidden from the approver and then put back', async () => {
    const world = await gated();
    const claim = await world.create('claim', 'a', sized(8));
    const ignore = (value: string | null) =>
      world.patch(claim, { metadata: { labels: { [`${DOMAIN}/ignore`]: value } } });
    await ignore('true');
    for (const patch of [{ spec: sized(1) }, APPROVED, { spec: sized(8) }]) await world.patch(claim, patch);
    expect((await ignore(null)).status.approval.state).toBe('pending');
    expect((await world.patch(claim, APPROVED)).status.resourceHandle).toBeDefined();
  });

  it.each([sized(1), { resources: [entry('listed')] }])('ahead of the start survives other edits: %j', async (spec) => {
    const world = await gated();
    const claim = await world.create('claim', 'a', { ...spec, lifespan: { start: world.in(DAY) } });
    await world.patch(claim, APPROVED);
    await world.patch(claim, { spec: { lifespan: { start: world.in(HOUR) } } });
    await world.advance(HOUR);
    expect(world.fresh(claim).status.resourceHandle).toBeDefined();
  });

  it('covers an edit that was made while the claim was pending', async () => {
    const world = await gated();
    const claim = await world.create('claim', 'a', sized(1));
    await world.patch(claim, { spec: sized(2) });
    await world.patch(claim, APPROVED);
    expect(world.objectOf(claim).spec.size).toBe(2);
  });

  it('stays valid if it was given before the upgrade', async () => {
    const world = await gated();
    const claim = await world.create('claim', 'a', sized(1));
    await world.stop();
    await world.patch(claim, { spec: sized(2) });
    await world.patch(claim, { status: { ...APPROVED.status, kopf: null } });
    await world.start();
    expect(world.objectOf(claim).spec.size).toBe(2);
  });

  it('does not cover an entry that is appended afterwards (C9)', async () => {
    const world = await gated();
    const claim = await world.create('claim', 'a', { resources: [entry('listed')] });
    await world.patch(claim, APPROVED);
    await world.patch(claim, { spec: { resources: [entry('listed'), entry('listed')] } });
    expect([world.condition(claim, 'Degraded').reason, world.list(THING).length]).toEqual(['ApprovalPending', 1]);
    await world.patch(claim, APPROVED);
    expect(world.list(THING)).toHaveLength(2);
  });
});

describe("a claim's own lifespan limits (H10, C50)", () => {
  const providers = { open: part(), short: part({ lifespan: { maximum: '8h' } }) };

  it.each([
    ['no lifespan', { resources: [{ provider: { apiVersion: 'v1', kind: 'P', name: 'short', namespace: 'p' } }] }],
    ['a longer one', { provider: { name: 'short' }, lifespan: { default: '2d', maximum: '30d' } }],
  ])('hold on the handle of a pool with %s', async (_, pool) => {
    const world = await offering(providers);
    await world.create('pool', 'warm', { minAvailable: 1, ...pool });
    const { status } = await world.create('claim', 'a', { provider: { name: 'short' } });
    expect(status).toMatchObject({
      resourcePool: { name: 'warm' },
      lifespan: { end: world.in(8 * HOUR), maximum: '8h' },
    });
  });

  it('refuse an entry that would end the claim at once', async () => {
    const world = await offering(providers);
    const claim = await world.create('claim', 'a', { resources: [entry('open')] });
    await world.advance(9 * HOUR);
    const { status } = await world.patch(claim, { spec: { resources: [entry('open'), entry('short')] } });
    expect(world.condition(claim, 'Degraded').message).toContain('allows a lifespan of 8h');
    expect([status.lifespan.end, world.list(THING).length]).toEqual([undefined, 1]);
  });
});

describe('strict tenancy (P50)', () => {
  const size = { type: 'object', properties: { spec: { type: 'object', properties: { size: { type: 'integer' } } } } };

  it.each([
    [{ default: { spec: { colour: 'red' } }, match: { spec: { is: 'it' } } }, { spec: { is: 'it' } }, undefined],
    [{ default: { spec: { colour: 'red' } } }, { spec: { colour: 'blue' } }, '/spec/colour'],
    [{}, { spec: { volume: {} } }, '/spec/volume'],
    [{ validation: { openAPIV3Schema: size } }, { spec: { size: 1 } }, undefined],
    [{ validation: { openAPIV3Schema: size } }, { spec: { size: 1, hostPID: true } }, '/spec/hostPID'],
    [{ validation: { checks: [{ name: 'small', check: 'spec.size < 2' }] } }, { spec: { size: 1 } }, undefined],
  ])('with the provider %j judges %j', async (provider, template, refused) => {
    const world = await offering({ part: part(provider) }, { strictTenancy: true });
    const claim = await world.create('claim', 'a', { resources: [entry('part', template)] });
    await world.advance(HOUR);
    const { status } = world.fresh(claim);
    expect(status.resources[0].validationError).toBe(
      refused && `ResourceProvider part has no validation for ${refused}`,
    );
    expect(world.list(THING)).toHaveLength(refused ? 0 : 1);
  });

  it('and linkOnly leave a bound claim what it has, and give it no more', async () => {
    const world = await offering({ part: part() });
    const claim = await world.create('claim', 'a', { resources: [entry('part', { spec: { size: 1 } })] });
    await world.patch(world.get('provider', 'part'), { spec: { linkOnly: true } });
    Object.assign(world.settings, { strictTenancy: true });
    await world.restart();
    expect(world.condition(claim, 'Degraded')).toBeUndefined();
    await world.patch(claim, { spec: { resources: [entry('part', { spec: { size: 2 } })] } });
    expect(world.condition(claim, 'Degraded').reason).toBe('InvalidTemplate');
  });
});

describe('adoption: Never (P41)', () => {
  it("leaves another's object alone, even if the claim goes before the refusal was stored", async () => {
    const override = { ...THING, metadata: { name: 'theirs', namespace: 'things' } };
    const world = await offering({ part: { override, adoption: 'Never' } });
    const theirs = world.server.create(override);
    const claim = await world.create('claim', 'a', { provider: { name: 'part' } });
    await world.stop();
    await world.patch(world.handleOf(claim), { metadata: { annotations: { [`${DOMAIN}/refused-references`]: null } } });
    await world.delete(world.handleOf(claim));
    await world.start();
    expect([world.list('handle'), world.fresh(theirs)]).toEqual([[], theirs]);
  });
});
