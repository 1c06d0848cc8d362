import { describe, expect, it } from 'vitest';
import { DOMAIN, HOUR, THING, thingProvider, World } from '../../support/world.js';

const GOLD = { namespaceSelector: { matchLabels: { tier: 'gold' } } };
const upTo = (maxClaims: number) => [{ namespaceSelector: {}, maxClaims }];
const named = (name = 'thing', parameterValues?: object) => ({ provider: { name, parameterValues } });
const entry = (name: string) => ({ provider: { name }, template: {} });
const part = (name: string, changes: object = {}) => ({
  override: { ...THING, metadata: { generateName: `${name}-`, namespace: 'things' } },
  ...changes,
});
const entriesOf = (world: World, claim: any) => world.handleOf(claim).spec.resources.length;

async function offering(providers: Record<string, object>, pools: Record<string, object> = {}) {
  const world = await World.start();
  for (const [name, spec] of Object.entries(providers)) await world.create('provider', name, spec);
  for (const [name, spec] of Object.entries(pools))
    await world.create('pool', name, { ...named(), minAvailable: 2, ...spec });
  await world.advance(1000);
  const label = (tier: string | null) =>
    world.patch(
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'team' } },
      { metadata: { labels: { tier } } },
    );
  const reasons = (...claims: any[]) => claims.map((claim) => world.condition(claim, 'Bound')?.reason);
  return { world, label, reasons };
}

describe("a provider's access rules (C45)", () => {
  it.each([
    ['its name', named('part')],
    ['a list', { resources: [entry('part')] }],
    ['its match', { resources: [{ template: { spec: { is: 'part' } } }] }],
    ['a link', named('whole')],
    ['a link to a provider that has no object', named('outer')],
  ])('hold on the road through %s, until the namespace is selected', async (_, spec) => {
    const { world, label, reasons } = await offering({
      part: part('part', { access: [GOLD], match: { spec: { is: 'part' } } }),
      whole: { linkedResourceProviders: [{ name: 'part' }] },
      open: part('open'),
      bundle: { access: [GOLD], linkedResourceProviders: [{ name: 'open' }] },
      outer: { linkedResourceProviders: [{ name: 'bundle' }] },
    });
    const claim = await world.create('claim', 'a', spec);
    expect([reasons(claim), world.list('handle')]).toEqual([['AccessDenied'], []]);
    await label('gold');
    expect(reasons(claim)).toEqual(['Bound']);
    await label(null);
    await world.advance(HOUR);
    expect(world.condition(claim, 'Ready').status).toBe('True');
    expect(world.condition(claim, 'Degraded')).toBeUndefined();
  });

  it('do not hold through a link to a linkOnly provider, or a link whose when is false', async () => {
    const { world, reasons } = await offering({
      part: part('part', { access: [], linkOnly: true }),
      extra: part('extra', { access: [] }),
      whole: { linkedResourceProviders: [{ name: 'part' }, { name: 'extra', when: 'false' }] },
    });
    expect(reasons(await world.create('claim', 'a', named('whole')))).toEqual(['Bound']);
  });

  it('refuse before anyone is asked to approve, and when a rule is malformed', async () => {
    const malformed = { namespaceSelector: { matchExpressions: [{ key: 'tier', operator: 'In' }] } };
    const access = [malformed, { namespaceSelector: {} }];
    const { world } = await offering({ thing: thingProvider({ access, approval: { required: true } }) });
    const { status } = await world.create('claim', 'a', named());
    expect([status.approval, status.conditions[0].message]).toEqual([
      undefined,
      'ResourceProvider thing, spec.access[0].namespaceSelector: In needs values',
    ]);
  });

  it('refuse everyone when a label has no value', async () => {
    const access = [{ namespaceSelector: { matchLabels: { tier: null } } }, { namespaceSelector: {} }];
    const { world } = await offering({ thing: thingProvider({ access }) });
    expect(world.condition(await world.create('claim', 'a', named()), 'Bound')).toMatchObject({
      reason: 'AccessDenied',
      message: 'ResourceProvider thing, spec.access[0].namespaceSelector: the label "tier" has no value',
    });
  });

  it('hold for an entry that is appended, or that a link brings later (C50)', async () => {
    const { world, label } = await offering({
      part: part('part', { access: [{ ...GOLD, maxLifespan: '4h' }] }),
      open: part('open'),
      whole: {
        parameters: [{ name: 'more', allowUpdate: true, default: { value: false } }],
        linkedResourceProviders: [{ name: 'open' }, { name: 'part', when: 'more' }],
      },
    });
    const listed = await world.create('claim', 'listed', { resources: [entry('open')] });
    const linked = await world.create('claim', 'linked', named('whole'));
    await world.patch(listed, { spec: { resources: [entry('open'), entry('part')] } });
    await world.patch(linked, { spec: named('whole', { more: true }) });
    for (const claim of [listed, linked]) expect(world.condition(claim, 'Degraded').reason).toBe('AccessDenied');
    expect(world.list(THING)).toHaveLength(2);
    await label('gold');
    expect(world.list(THING)).toHaveLength(4);
    for (const claim of [listed, linked]) expect(world.fresh(claim).status.lifespan.end).toBe(world.in(4 * HOUR));

    await world.patch(linked, { spec: named('whole', { more: false }) });
    await label(null);
    await world.patch(linked, { spec: named('whole', { more: true }) });
    expect([world.condition(linked, 'Degraded').reason, world.list(THING).length]).toEqual(['AccessDenied', 3]);
    await label('gold');
    expect(world.list(THING)).toHaveLength(4);
  });

  it('cannot be got round by changing the mode of a bound claim (C49)', async () => {
    const whole = part('whole', { access: [], linkedResourceProviders: [{ name: 'open' }] });
    const { world } = await offering({ open: part('open'), whole });
    const claim = await world.create('claim', 'a', { resources: [entry('open')] });
    await world.patch(claim, { spec: { resources: null, ...named('whole') } });
    await world.advance(HOUR);
    expect([world.condition(claim, 'Degraded').reason, world.list(THING).length]).toEqual(['InvalidSpec', 1]);
  });

  it.each([0, 1])('give the maxLifespan of the first rule that selects, with %i warm (C47)', async (minAvailable) => {
    const access = [GOLD, { namespaceSelector: {}, maxLifespan: '4h' }];
    const { world, label } = await offering(
      { thing: thingProvider({ access, lifespan: { default: '8h' } }) },
      { warm: { minAvailable } },
    );
    const claim = await world.create('claim', 'a', named());
    expect(claim.status.lifespan).toMatchObject({ end: world.in(4 * HOUR), maximum: '4h' });
    const extended = await world.patch(claim, { spec: { lifespan: { end: world.in(9 * HOUR) } } });
    expect(extended.status.lifespan.end).toBe(world.in(4 * HOUR));
    await label('gold');
    expect((await world.create('claim', 'b', named())).status.lifespan.end).toBe(world.in(8 * HOUR));
  });
});

describe("a pool's access rules (C46)", () => {
  const naming = { annotations: { [`${DOMAIN}/resource-pool-name`]: 'warm' } };

  it('keep the claims that they refuse from growing it', async () => {
    const pool = { access: [GOLD], minAvailable: 0, autoscale: { maxAvailable: 10 } };
    const { world, label } = await offering({ thing: thingProvider() }, { warm: pool });
    const warmAfter = async (prefix: string) => {
      for (let index = 0; index < 5; index++) await world.create('claim', `${prefix}-${index}`, named());
      await world.advance(20_000);
      return world.warm().length;
    };
    expect(await warmAfter('refused')).toBe(0);
    await label('gold');
    expect(await warmAfter('admitted')).toBeGreaterThan(0);
  });

  it("or its provider's, keep a capped pool from building for a claim that lists the parts", async () => {
    const whole = { access: [GOLD], linkedResourceProviders: [{ name: 'part' }] };
    const pool = { ...named('whole'), minAvailable: 0, maxTotal: 3 };
    const { world, reasons } = await offering({ part: part('part'), whole }, { warm: pool });
    const claim = await world.create('claim', 'a', { resources: [entry('part')] }, naming);
    await world.advance(20_000);
    expect([reasons(claim), world.list('handle')]).toEqual([['PoolMismatch'], []]);
  });

  it('refuse a claim that names it, and keep its handles from one that does not', async () => {
    const { world, reasons } = await offering({ thing: thingProvider() }, { warm: { access: [GOLD] } });
    const [a, b] = [await world.create('claim', 'a', named(), naming), await world.create('claim', 'b', named())];
    expect([reasons(a, b), b.status.resourcePool]).toEqual([['AccessDenied', 'Bound'], undefined]);
    await world.patch(world.get('pool', 'warm'), { spec: { access: null } });
    expect(world.fresh(a).status.resourcePool).toEqual({ name: 'warm' });
  });

  it('at its limit, have one that names it wait, and one that does not built cold', async () => {
    const { world, reasons } = await offering({ thing: thingProvider() }, { warm: { access: upTo(1) } });
    const first = await world.create('claim', 'first', named());
    const [a, b] = [await world.create('claim', 'a', named(), naming), await world.create('claim', 'b', named())];
    expect(reasons(a, b)).toEqual(['LimitReached', 'Bound']);
    expect([first, b].map(({ status }) => status.resourcePool?.name)).toEqual(['warm', undefined]);
    await world.delete(first);
    expect(world.fresh(a).status.resourcePool).toEqual({ name: 'warm' });
  });
});

describe('maxClaims (C48)', () => {
  it('counts each namespace apart, and claims that are older than the limit', async () => {
    const { world, reasons } = await offering({ thing: thingProvider() });
    const old = await world.create('claim', 'old', named());
    const provider = await world.patch(world.get('provider', 'thing'), { spec: { access: upTo(1) } });
    const [a, b] = [await world.create('claim', 'a', named()), await world.create('claim', 'b', named())];
    const other = await world.create('claim', 'a', named(), { namespace: 'things' });
    expect(reasons(a, b, other)).toEqual(['LimitReached', 'LimitReached', 'Bound']);
    expect(world.eventsOf(a)).toEqual([]);
    expect(await world.replica.metrics.scrape()).toContain('poolkeeper_claims_without_access{reason="LimitReached"} 2');
    await world.delete(old);
    expect(reasons(a, b)).toEqual(['Bound', 'LimitReached']);
    await world.patch(provider, { spec: { access: upTo(2) } });
    expect(reasons(a, b)).toEqual(['Bound', 'Bound']);
  });

  it('holds when the ledger is lost, and frees the room of a claim that went while the operator was down', async () => {
    const { world, reasons } = await offering({ thing: thingProvider({ access: upTo(1) }) });
    const [a, b] = [await world.create('claim', 'a', named()), await world.create('claim', 'b', named())];
    const [ledger] = world.list({ apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' });
    await world.delete(ledger);
    await world.restart();
    expect(reasons(a, b)).toEqual(['Bound', 'LimitReached']);
    await world.delete(a);
    const c = await world.create('claim', 'c', named());
    await world.stop();
    await world.delete(b);
    await world.start();
    expect(reasons(c)).toEqual(['Bound']);
  });

  it('refuses a claim that repeats the provider, by name or by match, unless its rule has no limit', async () => {
    const { world, label, reasons } = await offering({
      cap: part('cap', { access: [GOLD, ...upTo(1)], match: { spec: { is: 'cap' } } }),
    });
    const resources = [entry('cap'), { template: { spec: { is: 'cap' } } }];
    const claim = await world.create('claim', 'a', { resources });
    expect([reasons(claim), world.list(THING)]).toEqual([['AccessDenied'], []]);
    expect(world.condition(claim, 'Bound').message).toContain('so spec.resources may list it only once');
    await label('gold');
    expect(entriesOf(world, claim)).toBe(2);

    await label(null);
    await world.advance(HOUR);
    expect([world.condition(claim, 'Degraded'), entriesOf(world, claim)]).toEqual([undefined, 2]);
  });

  it('refuses an appended entry that repeats the provider, and keeps what is bound', async () => {
    const { world } = await offering({ cap: part('cap', { access: upTo(1) }), open: part('open') });
    const claim = await world.create('claim', 'a', { resources: [entry('cap')] });
    await world.patch(claim, { spec: { resources: [entry('cap'), entry('cap')] } });
    expect([world.condition(claim, 'Degraded').reason, entriesOf(world, claim)]).toEqual(['AccessDenied', 1]);
    const other = await world.create('claim', 'b', { resources: [entry('open')] }, { namespace: 'things' });
    await world.patch(other, { spec: { resources: [entry('open'), entry('cap'), entry('cap')] } });
    expect([world.condition(other, 'Degraded').reason, entriesOf(world, other)]).toEqual(['AccessDenied', 1]);
  });

  it('gives no room to a claim that waits for a warm handle', async () => {
    const { world, reasons } = await offering({ thing: thingProvider({ access: upTo(1) }) });
    const waiting = await world.create('claim', 'a', { ...named(), disableCreation: true });
    await world.advance(HOUR);
    expect(reasons(await world.create('claim', 'b', named()))).toEqual(['Bound']);
    expect(world.fresh(waiting).status.resourceHandle).toBeUndefined();
  });

  it('costs claims that wait no request, and a provider without limits none', async () => {
    const { world } = await offering({ thing: thingProvider({ access: upTo(1) }), open: part('open') });
    for (const name of ['a', 'b']) await world.create('claim', name, named());
    expect(await world.requestsDuring(() => world.advance(5 * 60_000))).toEqual([]);
    const requests = await world.requestsDuring(() => world.create('claim', 'c', named('open')));
    expect(requests.filter((request) => request.includes('leases'))).toEqual([]);
  });
});
