import { describe, expect, it } from 'vitest';
import { DOMAIN, MINUTE, THING, thingProvider, World } from '../../support/world.js';

const named = (parameterValues?: object, name = 'thing') => ({ provider: { name, parameterValues } });
const listed = (template?: object, name = 'thing') => ({ resources: [{ provider: { name }, template }] });
const providerReference = (name: string) => ({
  apiVersion: `${DOMAIN}/v1`,
  kind: 'ResourceProvider',
  name,
  namespace: 'poolboy',
});

async function withProvider(changes?: object) {
  const world = await World.start();
  return { world, provider: await world.create('provider', 'thing', thingProvider(changes)) };
}

describe('before anything else', () => {
  it.each(['', 'true'])(
    'leaves a claim labelled ignore=%j without any write, until the label goes (O19)',
    async (value) => {
      const { world } = await withProvider();
      const requests = await world.requestsDuring(async () => {
        await world.create('claim', 'a', named(), { labels: { [`${DOMAIN}/ignore`]: value } });
        await world.advance(2 * MINUTE);
      });
      expect(requests).toEqual([]);
      const claim = await world.patch(world.get('claim', 'a'), { metadata: { labels: null } });
      expect(claim.status.resourceHandle).toBeDefined();
    },
  );

  it('gives a claim that starts later its finalizer and a condition, and binds it on time (C2, V11, D48, D14)', async () => {
    const { world } = await withProvider();
    const claim = await world.create('claim', 'a', {
      ...named({ size: 3 }),
      lifespan: { start: '2031-04-09T14:00:30.000+05:00' },
    });
    expect(claim.metadata.finalizers).toEqual([DOMAIN]);
    expect(Object.keys(claim.status)).toEqual(['conditions']);
    expect(world.condition(claim, 'Bound')).toMatchObject({
      reason: 'NotStarted',
      message: 'The lifespan starts at 2031-04-09T09:00:30Z',
    });
    await world.patch(claim, { spec: named({ size: 2 }) });
    await world.advance(29_000);
    expect(world.list('handle')).toEqual([]);
    await world.advance(1001);
    expect(world.fresh(claim).status.lifespan.start).toBe('2031-04-09T09:00:30Z');
  });

  it("replaces Poolboy's finalizers in one write, keeps others, and leaves kopf's state alone (O22, O23, D39)", async () => {
    const world = new World();
    await world.create('provider', 'thing', thingProvider());
    const finalizers = [`${DOMAIN}/handler`, 'other.example/keep', `${DOMAIN}/resource-handler-3`];
    const claim = await world.create('claim', 'a', named(), { finalizers });
    await world.patch(claim, { status: { diffBase: '{}', kopf: { progress: {} } } });
    await world.start();
    expect(world.fresh(claim).metadata.finalizers).toEqual(['other.example/keep', DOMAIN]);
    expect(world.fresh(claim).status).toMatchObject({ diffBase: '{}', kopf: { progress: {} } });
  });

  it('uses no provider, pool or handle from another namespace (O1, D38)', async () => {
    const world = await World.start();
    await world.create('provider', 'thing', thingProvider(), { namespace: 'team' });
    const pool = await world.create('pool', 'p', { minAvailable: 1, ...named() }, { namespace: 'team' });
    const claim = await world.create('claim', 'a', named());
    expect(world.condition(claim, 'Bound').reason).toBe('ProviderNotFound');
    expect(world.fresh(pool)).toEqual(pool);
  });
});

describe('mode and providers', () => {
  it.each([
    [{ ...named(), ...listed() }, 'ResourceClaim a in team has both spec.provider and spec.resources!'],
    [{}, 'ResourceClaim a in team has neither spec.provider nor spec.resources!'],
    [{ resources: [] }, 'ResourceClaim a in team has no resources'],
    [named({}, 'missing'), 'ResourceProvider (missing) not found'],
    [listed({}, 'missing'), 'ResourceProvider (missing) not found'],
    [
      { resources: [{}] },
      'ResourceClaim spec.resources require either an explicit provider or a resource template to match.',
    ],
    [{ resources: [{ template: { kind: 'Other' } }] }, 'Unable to match template to ResourceProvider'],
    [{ resources: [{ template: { kind: 'Thing' } }] }, 'Resource template matches multiple ResourceProviders'],
    [{ resources: Array(101).fill(listed().resources[0]) }, 'has over 100 spec.resources'],
  ])('stops with one warning and a condition (C3, O27): %#', async (spec, message) => {
    const { world } = await withProvider({ match: { kind: 'Thing' } });
    await world.create('provider', 'twin', thingProvider({ match: { kind: 'Thing' } }));
    const claim = await world.create('claim', 'a', spec);
    await world.advance(3 * MINUTE);
    expect(world.eventsOf(claim)).toEqual([expect.stringContaining(message)]);
    expect(world.condition(claim, 'Ready').message).toContain(message);
    expect(world.fresh(claim).status.resources).toBeUndefined();
    expect(world.list('handle')).toEqual([]);
  });

  it('records the name of a missing provider, refuses a rename, and binds when it appears (C4, K8, O10, D44)', async () => {
    const world = await World.start();
    const claim = await world.create('claim', 'a', named());
    expect(claim.status.provider).toEqual({ name: 'thing' });
    await world.patch(claim, { spec: named({}, 'other') });
    expect(world.condition(claim, 'Bound').message).toBe(
      'spec.provider value (other) does not match status.provider value (thing)! spec.provider is immutable!',
    );
    await world.patch(claim, { spec: named() });
    await world.create('provider', 'thing', thingProvider());
    expect(world.condition(claim, 'Bound').status).toBe('True');
  });

  it("sets the provider's labels and annotations on every pass, approved or not (C5)", async () => {
    const changes = {
      approval: { required: true },
      resourceClaimLabels: { tier: 'gold' },
      resourceClaimAnnotations: { note: '{{ x }}' },
    };
    const { world } = await withProvider(changes);
    const claim = await world.create('claim', 'a', named(), { labels: { tier: 'tin', mine: 'yes' } });
    expect(claim.metadata).toMatchObject({ labels: { tier: 'gold', mine: 'yes' }, annotations: { note: '{{ x }}' } });
    expect((await world.patch(claim, { metadata: { labels: { tier: null } } })).metadata.labels.tier).toBe('gold');
  });

  it('assigns providers for good, and appends an entry under its name (C6, C10, C29, D26, D17)', async () => {
    const { world } = await withProvider({
      match: { kind: 'Thing' },
      default: { spec: { zone: '{{ resource_claim.namespace }}' } },
    });
    await world.create(
      'provider',
      'second',
      thingProvider({ override: { ...THING, metadata: { namespace: 'things' } } }),
    );
    const first = { template: { kind: 'Thing', spec: { disks: [1] } } };
    const claim = await world.create('claim', 'a', { resources: [first] });
    expect(claim.spec.resources).toEqual([
      { provider: providerReference('thing'), template: { kind: 'Thing', spec: { disks: [1], zone: 'team' } } },
    ]);

    await world.patch(claim, {
      spec: { resources: [{ template: { spec: { disks: [1, 2] } } }, { name: 'extra', provider: { name: 'second' } }] },
    });
    expect(world.fresh(claim).spec.resources[0]).toEqual({ template: { spec: { disks: [1, 2] } } });
    expect(world.handleOf(claim).spec.resources).toEqual([
      { provider: providerReference('thing'), template: { kind: 'Thing', spec: { disks: [1, 2], zone: 'team' } } },
      { name: 'extra', provider: providerReference('second') },
    ]);
    expect(world.objectOf(claim, 1).metadata.name).toBe(`guid1-${world.handleOf(claim).metadata.name.slice(5)}`);
  });
});

describe('approval', () => {
  it.each([
    ['provider', named()],
    ['list', listed({})],
  ])('holds a claim in %s mode until it is approved (C7, C8, D9)', async (_, spec) => {
    const { world } = await withProvider({ approval: { required: true, pendingMessage: 'Ask the platform team.' } });
    const claim = await world.create('claim', 'a', spec);
    expect(claim.status.approval).toEqual({ state: 'pending', message: 'Ask the platform team.' });
    expect(claim.status.provider?.parameterValues).toBeUndefined();
    expect(world.condition(claim, 'Ready')).toMatchObject({
      reason: 'ApprovalPending',
      message: 'Ask the platform team.',
    });
    await world.patch(claim, { status: { approval: { state: 'rejected' } } });
    expect(world.condition(claim, 'Ready').reason).toBe('ApprovalRejected');
    expect(world.list('handle')).toEqual([]);
    await world.patch(claim, { status: { approval: { state: 'approved' } } });
    expect(world.objectOf(claim)).toBeDefined();
  });

  it('leaves a bound claim alone when its provider starts to require approval (C9, D9)', async () => {
    const { world, provider } = await withProvider();
    const claim = await world.create('claim', 'a', named());
    await world.patch(provider, { spec: { approval: { required: true } } });
    await world.patch(claim, { spec: named({ owner: 'bo' }) });
    expect(world.fresh(claim).status.approval).toBeUndefined();
    expect(world.objectOf(claim).spec.owner).toBe('bo');
  });

  it('holds an entry that a bound claim adds, if its provider requires approval', async () => {
    const { world } = await withProvider();
    const override = { ...THING, metadata: { namespace: 'things' } };
    await world.create('provider', 'costly', thingProvider({ override, approval: { required: true } }));
    const [first, added] = [{ provider: { name: 'thing' } }, { provider: { name: 'costly' } }];
    const claim = await world.create('claim', 'a', { resources: [first] });
    await world.patch(claim, { spec: { resources: [first, added] } });
    expect(world.fresh(claim).status.approval.state).toBe('pending');
    expect([world.condition(claim, 'Degraded').reason, world.list(THING).length]).toEqual(['ApprovalPending', 1]);
    await world.patch(claim, { status: { approval: { state: 'rejected' } } });
    expect([world.condition(claim, 'Degraded').reason, world.list(THING).length]).toEqual(['ApprovalRejected', 1]);

    await world.patch(claim, { spec: { resources: [first] } });
    expect(world.condition(claim, 'Degraded')).toBeUndefined();
    await world.patch(claim, { spec: { resources: [first, added] } });
    await world.patch(claim, { status: { approval: { state: 'approved' } } });
    expect([world.condition(claim, 'Degraded'), world.list(THING).length]).toEqual([undefined, 2]);
  });
});

describe('validation', () => {
  it('lists the errors, holds every change but the end back, and lets them through once mended (C12-C15, C19, K9)', async () => {
    const { world } = await withProvider();
    const claim = await world.create('claim', 'a', named({ size: 2 }));
    expect(claim.status.provider.parameterValues).toEqual({ size: 2, owner: 'nobody' });
    await world.patch(claim, {
      spec: {
        ...named({ size: 3, owner: 'bo', colour: 'red' }),
        autoDelete: { when: 'true' },
        lifespan: { end: world.in(MINUTE) },
      },
    });
    expect(world.fresh(claim).status.provider).toEqual({
      name: 'thing',
      parameterValues: { size: 2, owner: 'nobody' },
      validationErrors: ['Parameter size is immutable.', 'No such parameter colour.'],
    });
    expect(world.handleOf(claim).spec).toMatchObject({
      lifespan: { end: world.in(MINUTE) },
      provider: { parameterValues: { size: 2, owner: 'nobody' } },
    });
    expect(world.condition(claim, 'Degraded').reason).toBe('InvalidParameters');
    await world.setPhase('Ready');
    expect(world.fresh(claim).status.ready).toBe(true);

    await world.patch(claim, { spec: { ...named({ size: null, colour: null }), autoDelete: null } });
    expect(world.fresh(claim).status.provider).toEqual({ name: 'thing', parameterValues: { size: 2, owner: 'bo' } });
    expect(world.objectOf(claim).spec.owner).toBe('bo');
    expect(world.condition(claim, 'Degraded')).toBeUndefined();
  });

  it('replaces an object-valued parameter whole, nulls included, in claim and handle (C15, C28, D25, D23)', async () => {
    const { world } = await withProvider({
      parameters: [{ name: 'tags', allowUpdate: true }],
      template: { enable: true },
    });
    const claim = await world.create('claim', 'a', named({ tags: { a: 1, b: 2 } }));
    world.server.replace({ ...world.fresh(claim), spec: named({ tags: { a: null, constructor: 3 } }) });
    await world.clock.settle();
    expect(world.fresh(claim).status.provider.parameterValues).toEqual({ tags: { a: null, constructor: 3 } });
    expect(world.handleOf(claim).spec.provider.parameterValues).toEqual({ tags: { a: null, constructor: 3 } });
    expect(await world.requestsDuring(() => world.advance(3 * MINUTE))).toEqual([]);
  });

  it("lets an administrator lift a limit for one claim through its handle's vars (C17, C18)", async () => {
    const { world } = await withProvider({
      vars: { most: 2 },
      validation: { checks: [{ name: 'small', check: 'spec.owner | length <= most\n' }] },
    });
    const claim = await world.create('claim', 'a', listed({ spec: { owner: 'bo' } }));
    await world.patch(claim, { spec: listed({ spec: { owner: 'ada' } }) });
    expect(world.fresh(claim).status.resources[0].validationError).toBe('Validation check failed: small');
    expect(world.objectOf(claim).spec.owner).toBe('bo');
    await world.patch(world.handleOf(claim), { spec: { vars: { most: 3 } } });
    expect(world.fresh(claim).status.resources[0].validationError).toBeUndefined();
    expect(world.objectOf(claim).spec.owner).toBe('ada');
  });
});

describe('what a tenant can write', () => {
  it('is data, even if it looks like a template (T4)', async () => {
    const { world } = await withProvider({ vars: { secret: 'hunter2' } });
    const claim = await world.create('claim', 'a', named({ owner: '{{ secret }}' }));
    expect(world.objectOf(claim).spec.owner).toBe('{{ secret }}');
  });

  it('refuses a spec that nests too deeply, and serves the next claim', async () => {
    const { world } = await withProvider();
    const template = JSON.parse(`${'{"a":'.repeat(150)}1${'}'.repeat(150)}`);
    const deep = await world.create('claim', 'deep', listed(template));
    expect(world.condition(deep, 'Bound').message).toBe('spec nests more than 100 levels deep');
    expect((await world.create('claim', 'a', named())).status.resourceHandle).toBeDefined();
    await world.delete(deep);
    expect(world.fresh(deep)).toBeUndefined();
  });

  it.each(["''.__class__.__mro__ | list | length > 0 and x.y()", 'range(10**9) | list', '{{'])(
    'counts a condition that fails as false, and warns (C38, D19): %s',
    async (when) => {
      const { world } = await withProvider();
      const claim = await world.create('claim', 'a', { ...named(), autoDelete: { when: `${when} or 1 / 0` } });
      expect(world.objectOf(claim)).toBeDefined();
      expect(world.eventsOf(claim)).toContainEqual(expect.stringMatching(/^Warning TemplateError: .*autoDelete/));
    },
  );
});
