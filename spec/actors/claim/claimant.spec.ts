import { describe, expect, it } from 'vitest';
import { DOMAIN, SECOND, THING, World } from '../../support/world.js';

const [POLICY, BINDING] = ['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding'].map((kind) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind,
  metadata: { name: `claimant.${DOMAIN}` },
}));
const DENY = { policyName: `claimant.${DOMAIN}`, validationActions: ['Deny'] };
const annotations = { [`${DOMAIN}/claimant`]: 'alice' };

async function installed(binding: object | undefined, policy: object = {}) {
  const world = new World();
  for (const { apiVersion, kind } of [POLICY!, BINDING!])
    world.server.define({ apiVersion, kind }, { namespaced: false });
  world.server.create({ ...POLICY!, spec: policy });
  if (binding) world.server.create({ ...BINDING!, spec: binding });
  await world.start();
  await world.create('provider', 'thing', {
    template: { enable: true },
    override: {
      ...THING,
      metadata: { namespace: 'things' },
      spec: { user: "{{ resource_claim.claimant | default('nobody') }}" },
    },
    updateFilters: [{ pathMatch: '/spec/user' }],
  });
  await world.advance(3 * SECOND);
  return world;
}
const claimIn = (world: World) => world.create('claim', 'a', { provider: { name: 'thing' } }, { annotations });

describe('the claimant', () => {
  it('is judged once (C78)', async () => {
    const world = await installed(DENY);
    const claim = await claimIn(world);
    await world.delete(BINDING);
    await world.patch(claim, { metadata: { annotations: { [`${DOMAIN}/claimant`]: 'bob' } } });
    await world.restart();
    expect(world.objectOf(claim).spec.user).toBe('alice');
  });

  it.each([
    ['no binding', undefined, {}],
    ['a binding that only warns', { ...DENY, validationActions: ['Warn'] }, {}],
    [
      'a binding for some namespaces',
      { ...DENY, matchResources: { namespaceSelector: { matchLabels: { a: 'b' } } } },
      {},
    ],
    ['a policy that may fail open', DENY, { failurePolicy: 'Ignore' }],
  ])('is not believed with %s (C78)', async (_, binding, policy) => {
    const world = await installed(binding, policy);
    const claim = await claimIn(world);
    expect([world.objectOf(claim).spec.user, claim.status.claimant.name]).toEqual(['nobody', undefined]);
  });

  it('is not believed if the operator may not read the policy, and the claim is served (C78)', async () => {
    const world = await installed(DENY);
    world.replica.transport.fail(({ resource }) => resource.startsWith('validating'), { refuse: 403 }, Infinity);
    expect(world.objectOf(await claimIn(world)).spec.user).toBe('nobody');
  });

  it("is not passed on from a tenant's template to an object that the operator makes (C79)", async () => {
    const world = await installed(DENY);
    const resources = [
      { provider: { name: 'thing' }, template: { metadata: { annotations: { ...annotations, a: 'b' } } } },
    ];
    const made = world.objectOf(await world.create('claim', 'a', { resources })).metadata.annotations;
    expect([made.a, made[`${DOMAIN}/claimant`]]).toEqual(['b', undefined]);
  });
});
