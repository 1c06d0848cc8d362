import { describe, expect, it } from 'vitest';
import { DOMAIN, MINUTE, THING, thingProvider, World } from '../../support/world.js';

const key = (name: string) => `${DOMAIN}/resource-${name}`;
const at = (name: string, namespace = 'things') => ({ override: { ...THING, metadata: { name, namespace } } });

async function withHandle(changes?: object, spec: object = { provider: { name: 'thing' } }) {
  const world = await World.start();
  const provider = await world.create('provider', 'thing', thingProvider(changes));
  return { world, provider, handle: await world.create('handle', 'guid-blue-lab', spec) };
}

describe('an entry', () => {
  it('stores its reference before its object is created, and nothing else until that exists (H19, H21, H26, O16, O18)', async () => {
    const world = await World.start();
    await world.create('provider', 'thing', thingProvider());
    const seen: any[] = [];
    world.server.observe(({ object }) => seen.push(object));
    const handle = await world.create('handle', 'guid-blue-lab', {
      provider: { name: 'thing' },
      resourceLabels: { a: 'b' },
    });
    const creation = seen.findIndex(({ kind }) => kind === 'Thing');
    expect(seen.slice(0, creation).findLast(({ kind }) => kind === 'ResourceHandle').status).toEqual({
      resources: [{ name: 'thing', reference: { ...THING, name: 'thing-blue-lab', namespace: 'things' } }],
    });
    expect(seen[creation].metadata.labels).toEqual({ a: 'b' });
    expect(seen[creation].metadata.annotations).toEqual({
      [key('provider-name')]: 'thing',
      [key('provider-namespace')]: 'poolboy',
      [key('handle-name')]: 'guid-blue-lab',
      [key('handle-namespace')]: 'poolboy',
      [key('handle-uid')]: handle.metadata.uid,
      [key('index')]: '0',
    });
    expect(handle.metadata.finalizers).toEqual([DOMAIN]);
    expect(handle.status).toMatchObject({ healthy: true, ready: false });
  });

  it('is created again under the same name when someone deletes it, with a warning (P37, D27)', async () => {
    const { world, provider } = await withHandle();
    const claim = await world.create('claim', 'a', { provider: { name: 'thing' } });
    await world.patch(provider, { spec: at('renamed') });
    const old = world.objectOf(claim);
    await world.delete(old);
    expect(world.list(THING).map(({ metadata }) => metadata.name)).toEqual([old.metadata.name]);
    expect(world.fresh(old).metadata.uid).not.toBe(old.metadata.uid);
    expect(world.eventsOf(claim)).toEqual([
      expect.stringMatching(/^Warning ResourceRecreated: Thing things\/thing-blue-lab/),
    ]);
  });

  it('may be cluster-scoped, whatever namespace its definition gains (H25, P33, D28)', async () => {
    const { world, handle, provider } = await withHandle({
      template: { enable: true },
      override: { apiVersion: 'v1', kind: 'Namespace' },
    });
    await world.patch(provider, { spec: { override: { metadata: { namespace: 'things' } } } });
    const second = await world.create('handle', 'guid-two', { provider: { name: 'thing' } });
    expect([handle, second].map((one) => world.fresh(one).status.resources[0].reference)).toEqual([
      { apiVersion: 'v1', kind: 'Namespace', name: 'guid0-blue-lab' },
      { apiVersion: 'v1', kind: 'Namespace', name: 'guid0-two' },
    ]);
    expect(world.eventsOf(handle)).toEqual([]);
  });

  it.each([
    ['kind', { override: { ...THING, kind: 'Thnig', metadata: { name: 'x', namespace: 'things' } } }, 'KindNotServed'],
    ['namespace', at('x', 'thnigs'), 'NamespaceNotFound'],
    ['name', at('Not A Name'), 'Invalid'],
  ])('follows a provider whose %s was mistyped, across a restart too (H21, D46)', async (_, mistake, reason) => {
    const { world, handle, provider } = await withHandle(mistake);
    expect(world.condition(handle, 'Ready').reason).toBe(reason);
    expect(world.fresh(handle).status.ready).toBeUndefined();
    await world.restart();
    await world.patch(provider, { spec: at('mended') });
    expect(world.objectOf(handle).metadata.name).toBe('mended');
    expect(world.fresh(handle).metadata.annotations).toBeUndefined();
    await world.patch(provider, { spec: { override: { kind: 'Other' } } });
    expect(world.condition(handle, 'Degraded').message).toContain(
      'ResourceHandle guid-blue-lab would change from kind Thing to Other!',
    );
  });

  it('is created within 30 s of its CRD being installed (H25, O31, R26)', async () => {
    const later = { apiVersion: 'example.com/v1', kind: 'Later' };
    const { world, handle } = await withHandle({ override: { ...later, metadata: { namespace: 'things' } } });
    await world.advance(10 * MINUTE);
    world.server.define(later, { namespaced: true });
    await world.advance(30_000);
    expect(world.objectOf(handle).kind).toBe('Later');
    expect(world.eventsOf(handle)).toHaveLength(1);
  });

  it('takes its reference from the spec of an old handle (H22, V1, D22)', async () => {
    const world = await World.start();
    const provider = thingProvider({ updateFilters: [{ pathMatch: '/spec/.*' }] });
    await world.create('provider', 'thing', {
      ...provider,
      override: { ...provider.override, spec: { me: '{{ resource_reference.name }}' } },
    });
    const reference = { ...THING, name: 'old', namespace: 'things' };
    const thing = world.server.create({ ...THING, metadata: { name: 'old', namespace: 'things' }, spec: {} });
    const handle = await world.create('handle', 'guid-old', {
      resources: [{ provider: world.reference('provider', 'thing'), reference }],
    });
    expect([handle.status.resources[0].reference, handle.spec.resources[0].reference]).toEqual([reference, reference]);
    expect(world.fresh(thing)).toMatchObject({ metadata: { uid: thing.metadata.uid }, spec: { me: 'old' } });
  });
});

describe('an object that exists already', () => {
  it('is adopted, although it has no annotations (P40, P41, K11, D33)', async () => {
    const world = await World.start();
    await world.create('provider', 'thing', thingProvider(at('shared')));
    const thing = world.server.create({
      ...THING,
      metadata: { name: 'shared', namespace: 'things' },
      spec: { size: 7, owner: 'x' },
    });
    await world.create('handle', 'guid-one', { provider: { name: 'thing' } });
    expect(world.fresh(thing)).toMatchObject({
      metadata: { uid: thing.metadata.uid, annotations: { [key('handle-name')]: 'guid-one' } },
      spec: { size: 7, owner: 'nobody' },
    });
  });

  it('is neither touched nor deleted if it belongs to another live handle (P41, H31, D32)', async () => {
    const { world, handle } = await withHandle(at('shared'));
    const thing = world.objectOf(handle);
    const second = await world.create('handle', 'guid-two', {
      provider: { name: 'thing', parameterValues: { owner: 'bo' } },
    });
    expect(world.condition(second, 'Ready').message).toBe(
      'Thing shared already belongs to ResourceHandle guid-blue-lab',
    );
    await world.delete(second);
    expect([world.fresh(second), world.fresh(thing)]).toEqual([undefined, thing]);
  });

  it('is waited out if it is terminating, and then created afresh (P42)', async () => {
    const { world, handle } = await withHandle(at('shared'));
    const thing = await world.patch(world.objectOf(handle), { metadata: { finalizers: ['example.com/slow'] } });
    await world.delete(handle);
    const second = await world.create('handle', 'guid-two', { provider: { name: 'thing' } });
    expect(world.fresh(thing).metadata.annotations[key('handle-name')]).toBe('guid-blue-lab');
    expect(second.status.ready).toBeUndefined();
    await world.patch(thing, { metadata: { finalizers: null } });
    expect(world.fresh(thing).metadata.annotations[key('handle-name')]).toBe('guid-two');
  });

  it("is not a handle's state for carrying its annotations (W5, D35)", async () => {
    const { world, handle } = await withHandle();
    const { annotations } = world.objectOf(handle).metadata;
    const impostor = world.server.create({
      ...THING,
      metadata: { name: 'impostor', namespace: 'things', annotations },
    });
    expect(await world.requestsDuring(() => world.setPhase('Ready', [impostor]))).toEqual([]);
    expect(world.fresh(handle).status.ready).toBe(false);
  });
});

describe('links', () => {
  const link = { name: 'thing', waitFor: "phase == 'Ready'", templateVars: [{ name: 'phase', from: '/status/phase' }] };
  const waits = (world: World, handle: any) =>
    world.fresh(handle).status.resources.map(({ waitingFor }: any) => waitingFor);

  it('hold an entry back, release it at once, and can hold it again (P27, H20, H24, D31, D44)', async () => {
    const { world } = await withHandle();
    await world.create('provider', 'app', thingProvider({ ...at('app'), linkedResourceProviders: [link] }));
    const handle = await world.create('handle', 'guid-app', { provider: { name: 'app' } });
    for (const phase of ['Pending', 'Ready', 'Pending', 'Ready']) {
      await world.setPhase(phase, [world.objectOf(handle)]);
      expect(waits(world, handle)).toEqual([undefined, phase === 'Ready' ? undefined : 'Linked ResourceProvider']);
    }
    expect(world.objectOf(handle, 1).metadata.name).toBe('app');
  });

  it('may point at a later entry, and a broken entry holds up no other (H23, H24, P29, D30)', async () => {
    const { world } = await withHandle();
    await world.create('provider', 'broken', { override: { kind: 'Thing' } });
    await world.create('provider', 'personal', thingProvider({ ...at('personal'), resourceRequiresClaim: true }));
    await world.create(
      'provider',
      'app',
      thingProvider({ ...at('app'), linkedResourceProviders: [{ name: 'thing', waitFor: 'true' }] }),
    );
    const resources = ['broken', 'personal', 'app', 'thing'].map((name) => ({
      provider: world.reference('provider', name),
    }));
    const handle = await world.create('handle', 'guid-many', { resources });
    expect(waits(world, handle)).toEqual(['Resource Definition', 'ResourceClaim', undefined, undefined]);
    expect(world.objectOf(handle, 2)).toBeDefined();
    expect(world.eventsOf(handle)).toEqual([expect.stringContaining('produced definition without an apiVersion!')]);
  });

  it('that flip add an entry at the end, and keep it when they flip back (H18, D24)', async () => {
    const { world } = await withHandle();
    await world.create(
      'provider',
      'app',
      thingProvider({
        ...at('app'),
        linkedResourceProviders: [{ name: 'thing', when: 'size > 1', parameterValues: { size: 5 } }],
      }),
    );
    const handle = await world.create('handle', 'guid-app', { provider: { name: 'app' } });
    const flipped = await world.patch(handle, { spec: { provider: { parameterValues: { size: 2 } } } });
    expect(flipped.spec.resources.map(({ name, template }) => [name, template.spec.size])).toEqual([
      ['app', 2],
      ['thing', 5],
    ]);
    const thing = world.objectOf(handle, 1);
    await world.patch(handle, { spec: { provider: { parameterValues: { size: 1 } } } });
    expect(world.fresh(thing)).toEqual(thing);
    expect(world.eventsOf(handle)).toEqual([expect.stringMatching(/^Warning ProviderChanged/)]);
  });
});

describe('passes', () => {
  it("follow an unbound handle's own values, its provider and its vars (H17, H26, D34)", async () => {
    const { world, handle, provider } = await withHandle();
    await world.patch(handle, { spec: { provider: { parameterValues: { owner: 'bo' } } } });
    expect(world.objectOf(handle).spec.owner).toBe('bo');
    await world.patch(provider, { spec: { readinessCheck: 'fine', vars: { fine: true } } });
    expect(world.fresh(handle).status.ready).toBe(true);
  });

  it('settle on one writer when the template reads a var of the handle (D23)', async () => {
    const definition = { spec: { owner: '{{ who }}' } };
    const { world } = await withHandle(
      { vars: { who: 'provider' }, template: { enable: true, definition } },
      { provider: { name: 'thing' }, vars: { who: 'handle' } },
    );
    const claim = await world.create('claim', 'a', { provider: { name: 'thing' } });
    expect(world.objectOf(claim).spec.owner).toBe('handle');
    expect(await world.requestsDuring(() => world.advance(3 * MINUTE))).toEqual([]);
  });

  it('rewrite what reads the clock about once an interval (O11, O12)', async () => {
    const definition = { spec: { owner: '{{ now() }}' } };
    const { world } = await withHandle({
      template: { enable: true, definition },
      statusSummaryTemplate: { at: '{{ now() }}' },
    });
    await world.create('claim', 'a', { provider: { name: 'thing' } });
    world.replica.transport.latencyMs = 5;
    const requests = await world.requestsDuring(() => world.advance(5 * MINUTE));
    expect(requests.filter((request) => request === 'patch things').length).toBeOneOf([5, 6]);
    expect(requests.length).toBeLessThanOrEqual(24);
  });

  it('give each handle its own password, which no restart rotates and no claim can read the seed of (D49)', async () => {
    const definition = { spec: { password: "{{ '[a-z]{20}' | strgen }}" } };
    const { world, handle } = await withHandle({
      template: { enable: true, definition },
      updateFilters: [{ pathMatch: '/spec/.*' }],
    });
    const other = await world.create('handle', 'guid-two', { provider: { name: 'thing' } });
    const passwords = () => [handle, other].map((one) => world.objectOf(one).spec.password);
    const before = passwords();
    const autoDelete = { when: "'random-seed' in resource_handle | string" };
    const claim = await world.create('claim', 'a', { provider: { name: 'thing' }, autoDelete });
    await world.restart();
    expect(before[0]).not.toBe(before[1]);
    expect(passwords()).toEqual(before);
    expect(world.handleOf(claim).metadata.name).toBe('guid-blue-lab');
  });

  it('put back the labels of its claim and pool (O25, V3, D40)', async () => {
    const { world } = await withHandle();
    await world.create('pool', 'warm', { minAvailable: 1, preferenceScore: 1, provider: { name: 'thing' } });
    await world.setPhase('Ready');
    const handle = world.handleOf(await world.create('claim', 'a', { provider: { name: 'thing' } }));
    expect(Object.keys(handle.metadata.labels)).toHaveLength(4);
    expect((await world.patch(handle, { metadata: { labels: null } })).metadata.labels).toEqual(handle.metadata.labels);
  });
});
