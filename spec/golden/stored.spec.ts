import { describe, expect, it } from 'vitest';
import { claimManifest, namespaceManifest, poolManifest, quotaRef } from '../support/quota/objects.js';
import { QuotaWorld } from '../support/quota/world.js';
import { DOMAIN, MINUTE, THING, World } from '../support/world.js';
import { neutral } from './neutral.js';
import { released } from './released.js';

const override = (spec: object = {}, name = 'thing') => ({
  ...THING,
  metadata: { name: `${name}-{{ guid }}`, namespace: 'things' },
  spec,
});
const PLAIN = { override: override({ image: 'one' }) };
const BASE = { override: override({ password: "{{ '[a-z]{12}' | strgen }}" }, 'base') };
const PARAMETERS = {
  parameters: [
    { name: 'size', default: { value: 1 } },
    { name: 'owner', allowUpdate: true, default: { value: 'nobody' } },
  ],
  template: { enable: true, definition: { spec: { size: '{{ size | int }}', owner: '{{ owner }}' } } },
  override: override(),
  matchIgnore: ['/spec/owner'],
  updateFilters: [{ pathMatch: '/spec/owner' }],
};
const linking = (from: string, parent: string) => ({
  linkedResourceProviders: [{ name: 'base', templateVars: [{ name: 'base', from }] }],
  override: override({ parent, zone: '{{ zone }}' }),
  vars: { zone: 'a' },
});
const entry = (name: string, spec = {}) => ({
  provider: { apiVersion: `${DOMAIN}/v1`, kind: 'ResourceProvider', name, namespace: 'poolboy' },
  template: { spec },
});
const BY_NAME = { provider: { name: 'thing' } };

async function worldWith(provider: object) {
  const world = await World.start({ etaEnabled: true });
  await world.create('provider', 'base', { template: { enable: true }, ...BASE });
  await world.create('provider', 'thing', { template: { enable: true }, ...provider });
  return world;
}

describe('the build of a pool member, whose change would rebuild every pool', () => {
  const many = Object.fromEntries(Array.from({ length: 320 }, (_, index) => [`field${index}`, index]));
  const pools: Record<string, [provider: object, pool?: object]> = {
    plain: [PLAIN],
    unrendered: [{ ...PLAIN, template: { enable: false } }],
    parameters: [PARAMETERS, { provider: { name: 'thing', parameterValues: { size: 3 } } }],
    entries: [PLAIN, { resources: [entry('thing', { list: [1, 'é', null, { 'a/b': true }] }), entry('base')] }],
    vars: [
      { override: override({ zone: '{{ zone }}' }), vars: { zone: 'a' } },
      { ...BY_NAME, vars: { zone: 'b' } },
    ],
    metadata: [PLAIN, { ...BY_NAME, resourceLabels: { tier: 'gold' }, resourceAnnotations: { note: 'hello' } }],
    lifespan: [PLAIN, { ...BY_NAME, lifespan: { default: '1h', unclaimed: '2d' }, preferenceScore: 3 }],
    removable: [{ ...PLAIN, updateFilters: [{ pathMatch: '/spec/.*', allowedOps: ['add', 'remove', 'replace'] }] }],
    random: [{ override: override({ password: "{{ '[a-zA-Z0-9]{20}' | strgen }}" }) }],
    clock: [{ override: override({ at: '{{ timestamp.utcnow }}' }) }],
    linked: [linking('/metadata/name', '{{ base }}')],
    'linked-by-sources': [linking('/metadata', '{{ base.name.upper() }}')],
    'requires-claim': [{ ...PLAIN, resourceRequiresClaim: true }],
    large: [{ override: override(many) }],
  };
  it('is the released one for each kind of pool', async () => {
    const builds = {};
    for (const [name, [provider, pool = BY_NAME]] of Object.entries(pools)) {
      const world = await worldWith(provider);
      await world.create('pool', 'things', { minAvailable: 1, ...pool });
      builds[name] = world.warm()[0].metadata.annotations[`${DOMAIN}/build`];
      await world.stop();
    }
    expect(builds).toEqual(released('builds'));
  });
});

describe('values that are drawn from a stored seed', () => {
  it.each(['00112233445566778899aabbccddeeff', 'ffeeddccbbaa99887766554433221100'])(
    'are the same for %s',
    async (seed) => {
      const draw = (pattern: string) => `{{ '${pattern}' | strgen }}`;
      const world = await worldWith({
        linkedResourceProviders: [{ name: 'base' }],
        vars: { token: draw('[a-f0-9]{16}') },
        template: { enable: true, definition: { spec: { generated: draw('[a-z]{10}') } } },
        override: override({
          password: draw('[a-zA-Z0-9]{24}'),
          twice: `${draw('[a-z]{6}')} ${draw('[a-z]{6}')}`,
          list: [draw('[0-9]{8}'), draw('[0-9]{8}')],
          ranged: draw('[a-z]{4:12}'),
          shuffled: draw('[a-z]{6}&[0-9]{3}'),
          either: draw('([a-c]{4}|[x-z]{4})'),
          token: '{{ token }}',
        }),
      });
      const handle = await world.create('handle', 'guid-bcdfg', BY_NAME, {
        annotations: { [`${DOMAIN}/random-seed`]: seed },
      });
      const values = [0, 1].map((index) => world.objectOf(handle, index).spec);
      expect(values).toEqual(released(`seed-${seed.slice(0, 4)}`));
    },
  );
});

describe('labels, annotations, finalizers and owners', () => {
  const marks = ({ metadata: { name, labels, annotations, finalizers, ownerReferences } }: any) => ({
    name,
    labels,
    annotations,
    finalizers,
    ownerReferences,
  });

  it("are the released ones through a warm handle's life", async () => {
    const world = await worldWith(PARAMETERS);
    const openshift = 'user.openshift.io/v1';
    for (const kind of ['User', 'Identity'])
      world.server.define({ apiVersion: openshift, kind }, { namespaced: false });
    const extra = { email: 'user@example.com', name: 'A User', preferred_username: 'preferred' };
    world.server.create({ apiVersion: openshift, kind: 'Identity', metadata: { name: 'sso-user' }, extra });
    world.server.create({ apiVersion: openshift, kind: 'User', metadata: { name: 'user' }, identities: ['sso-user'] });
    const annotations = { 'openshift.io/requester': 'user' };
    world.server.patch({ apiVersion: 'v1', kind: 'Namespace', name: 'team' }, { metadata: { annotations } });

    const pool = await world.create('pool', 'things', { minAvailable: 0, ...BY_NAME });
    const scaling = await world.create('scaling', 'more', {
      resourcePool: { name: 'things' },
      count: 1,
      at: world.in(0),
    });
    const [handle] = world.warm();
    const thing = world.objectOf(handle);
    const now = (objects: object) =>
      Object.fromEntries(Object.entries(objects).map(([name, object]) => [name, marks(world.fresh(object))]));
    const warm = now({ pool, scaling, handle, thing });
    const claim = await world.create('claim', 'mine', BY_NAME);
    const bound = now({ claim, handle, thing });
    await world.patch(thing, { metadata: { finalizers: ['example.com/hold'] } });
    await world.delete(claim);
    const stages = neutral({ warm, bound, deleted: now({ thing }) }, [pool, scaling, handle, claim]);
    expect(stages).toMatchObject(released('warm-handle'));
  });

  it('are the released ones for a handle that is made for a claim, and whose object is refused', async () => {
    const world = await worldWith(BASE);
    world.replica.transport.fail(
      ({ verb, resource }) => verb === 'create' && resource === 'things',
      { refuse: 403 },
      Infinity,
    );
    const claim = await world.create('claim', 'mine', BY_NAME);
    await world.advance(MINUTE);
    const handle = world.handleOf(claim);
    const stored = neutral({ claim: marks(world.fresh(claim)), handle: marks(handle) }, [claim, handle]);
    expect(stored.handle.annotations[`${DOMAIN}/random-seed`]).toMatch(/^[0-9a-f]{32}$/);
    delete stored.handle.annotations[`${DOMAIN}/random-seed`];
    expect(stored).toMatchObject(released('cold-handle'));
  });

  it('are the released ones for quota pools', async () => {
    const world = new QuotaWorld();
    world.start();
    world.server.create(namespaceManifest('team', 'budget'));
    const pool = world.server.create(poolManifest('budget', { pods: '4' }));
    const { apiVersion, kind } = world.server.create(claimManifest('team', 'some', { pods: '1' }, 'budget'));
    const claim = { apiVersion, kind, name: 'some', namespace: 'team' };
    await world.settle();
    const stored = neutral([world.pool('budget'), world.get(claim), world.get(quotaRef('team', 'budget'))].map(marks), [
      pool,
    ]);
    expect(stored).toMatchObject(released('quota'));
  });
});
