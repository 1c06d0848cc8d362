import { describe, expect, it } from 'vitest';
import { REVISION } from '../../../protocols/api/revision.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { MINUTE, thingProvider, World } from '../../support/world.js';

const NEW_ONLY = { updatePolicy: 'Apply', rollout: { type: 'NewOnly' }, readinessCheck: 'true' };
const image = (image: string) => ({ spec: { override: { spec: { image } } } });

async function withClaim(changes: object = NEW_ONLY, spec: object = { provider: { name: 'thing' } }) {
  const world = await World.start();
  const provider = await world.create('provider', 'thing', thingProvider(changes));
  await world.patch(provider, image('one'));
  const claim = await world.create('claim', 'mine', spec);
  const images = () => world.list(REVISION).map(({ data }) => data.specs.thing.override.spec?.image);
  return { world, provider, claim, images };
}

describe('a NewOnly provider', () => {
  it.each([[{ provider: { name: 'thing' } }], [{ resources: [{ provider: { name: 'thing' } }] }]])(
    'P58 leaves the handle of %j as it was bound, also after a restart',
    async (spec) => {
      const { world, provider, claim } = await withClaim(NEW_ONLY, spec);
      await world.patch(provider, image('two'));
      await world.restart();
      await world.advance(5 * MINUTE);
      expect(world.objectOf(claim).spec.image).toBe('one');
      expect(world.objectOf(await world.create('claim', 'new', spec)).spec.image).toBe('two');
    },
  );

  it("P58 updates warm handles, and takes a claim's own edits on its revision", async () => {
    const { world, provider, claim } = await withClaim();
    await world.create('pool', 'things', { minAvailable: 1, provider: { name: 'thing' } });
    await world.patch(provider, image('two'));
    await world.patch(claim, { spec: { provider: { parameterValues: { owner: 'bo' } } } });
    expect(world.objectOf(world.warm()[0]).spec.image).toBe('two');
    expect(world.objectOf(claim).spec).toMatchObject({ image: 'one', owner: 'bo' });
  });

  it('P58 keeps a link that has been dropped and deleted since', async () => {
    const { world, provider } = await withClaim();
    const disk = await world.create(
      'provider',
      'disk',
      thingProvider({ override: { ...thingProvider().override, metadata: { namespace: 'things' } } }),
    );
    await world.patch(provider, { spec: { linkedResourceProviders: [{ name: 'disk' }] } });
    const claim = await world.create('claim', 'linked', { provider: { name: 'thing' } });
    await world.patch(provider, { spec: { linkedResourceProviders: null } });
    await world.delete(disk);
    await world.delete(world.objectOf(claim, 0));
    expect(world.objectOf(claim, 0)).toBeDefined();
    expect(world.fresh(claim).status.conditions.map(({ type }) => type)).toEqual(['Bound', 'Ready']);
  });

  it('P59 has its guards taken from the current version', async () => {
    const { world, provider, claim } = await withClaim();
    const parameters = [{ name: 'owner', allowUpdate: true, validation: { openAPIV3Schema: { enum: ['ann'] } } }];
    await world.patch(provider, { spec: { ...image('two').spec, redactState: ['/spec/size'], parameters } });
    await world.patch(claim, { spec: { provider: { parameterValues: { owner: 'bo' } } } });
    expect(world.fresh(claim).status.resources[0].state.spec).toEqual({ image: 'one', owner: 'nobody' });
    expect(world.condition(claim, 'Degraded').reason).toBe('InvalidParameters');
  });

  it('P59 has nothing updated while a revision is missing', async () => {
    const { world, provider, claim } = await withClaim();
    await world.patch(provider, image('two'));
    const { data, revision, metadata, ...kind } = world
      .list(REVISION)
      .find((one) => one.data.specs.thing.override.spec?.image === 'one');
    world.server.delete(referenceTo({ ...kind, metadata }));
    await world.restart();
    expect(world.condition(claim, 'Degraded').reason).toBe('RevisionNotFound');
    expect(world.objectOf(claim).spec.image).toBe('one');

    world.server.create({ ...kind, data, revision, metadata: { ...metadata, resourceVersion: undefined } });
    await world.advance(MINUTE);
    expect(world.condition(claim, 'Degraded')).toBeUndefined();
  });

  it('P60 loses the revisions that nothing uses, and makes none for an edit to a guard', async () => {
    const { world, provider, claim, images } = await withClaim();
    for (const next of ['two', 'three']) await world.patch(provider, image(next));
    await world.patch(provider, { spec: { disableCreation: true } });
    await world.advance(MINUTE);
    expect(images().sort()).toEqual(['one', 'three']);
    await world.delete(claim);
    await world.advance(MINUTE);
    expect(images()).toEqual(['three']);
    await world.delete(provider);
    await world.advance(MINUTE);
    expect(images()).toEqual([]);
  });
});

it('P60 nothing asks for ControllerRevisions while no provider is NewOnly', async () => {
  const { world } = await withClaim({});
  await world.advance(5 * MINUTE);
  expect(world.server.requests.filter(({ resource }) => resource === 'controllerrevisions')).toEqual([]);
});
