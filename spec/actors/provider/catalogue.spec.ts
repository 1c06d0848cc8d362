import { readFileSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { lintProvider } from '../../../actors/rules/lint/provider.js';
import { parametersOf } from '../../../actors/rules/catalogue/offer.js';
import { snapshotOf } from '../../../actors/rules/rollout/revisions.js';
import { catalogueKind } from '../../../protocols/api/catalogue.js';
import { MINUTE, SECOND, THING, thingProvider, World } from '../../support/world.js';

const CRD = parse(readFileSync(new URL('../../../deploy/crds/catalogueentries.yaml', import.meta.url), 'utf8'));
const catalogue = { title: 'A thing', description: 'It is warm.' };
const entriesOf = (world: World) => world.list(catalogueKind(world.settings.names));

async function open(changes = {}) {
  const world = new World();
  world.server.create(CRD);
  await world.start();
  const provider = await world.create('provider', 'thing', thingProvider({ catalogue, ...changes }));
  await world.create('pool', 'things', { minAvailable: 2, provider: { name: 'thing' } });
  await world.advance(5 * SECOND);
  return { world, provider };
}

describe('the published catalogue', () => {
  it('P70: shows parameters, plain lifespans and availability, of providers that opt in', async () => {
    const lifespan = { default: '4h', maximum: '{{ limit }}' };
    const { world } = await open({ lifespan, vars: { limit: '9h' }, approval: { required: true } });
    await world.create('provider', 'private', thingProvider());
    await world.create('provider', 'part', thingProvider({ catalogue, linkOnly: true }));
    await world.setPhase('Ready', world.list(THING).slice(0, 1));
    await world.advance(10 * SECOND);
    expect(entriesOf(world).map(({ metadata, spec }) => [metadata.name, spec])).toEqual([
      [
        'thing',
        {
          ...catalogue,
          parameters: [
            { name: 'size', default: 1, schema: { type: 'integer', maximum: 8 } },
            { name: 'owner', allowUpdate: true, default: 'nobody', schema: {} },
          ],
          lifespan: { default: '4h' },
          availability: { warm: 1, building: 1, waiting: 0, needsApproval: true },
        },
      ],
    ]);
  });

  it('P71: leaves out templates, checks and whatever may be a secret', () => {
    const schema = (openAPIV3Schema) => ({ validation: { openAPIV3Schema } });
    const parameters = [
      { name: 'a', required: true, default: { template: '{{ hunter2 }}', value: 'hunter2' } },
      { name: 'b', validation: { checks: [{ name: 'hunter2', check: "value == 'hunter2'" }] } },
      { name: 'password', default: { value: 'hunter2' }, ...schema({ type: 'string', pattern: '^hunter2$' }) },
      { name: 'c', ...schema({ type: 'string', format: 'password', default: 'hunter2', enum: ['hunter2'] }) },
      { name: 'd', default: { value: 'postgres://me:hunter2@db' }, ...schema({ enum: ['postgres://me:hunter2@db'] }) },
      { name: 'e', default: { value: { env: [{ name: 'API_TOKEN', value: 'hunter2' }] } } },
      { name: 'f', ...schema({ type: 'array', items: { properties: { token: { default: 'hunter2' } } } }) },
      { name: 'useToken', default: { value: true }, ...schema({ type: 'boolean' }) },
    ];
    const published = parametersOf({ spec: { parameters } } as any);
    expect(JSON.stringify(published)).not.toContain('hunter2');
    expect(published.map(({ name }) => name)).toEqual(parameters.map(({ name }) => name));
    expect(published[0].required).toBeUndefined();
    expect(published.at(-1)!.default).toBe(true);
  });

  it('P72: writes an entry at most every 2 s, and not at all while nothing changes', async () => {
    const { world, provider } = await open();
    const writesDuring = async (action) =>
      (await world.requestsDuring(action)).filter((request) => /^(?!list).* catalogueentries/.test(request));
    const busy = await writesDuring(async () => {
      for (let edit = 1; edit <= 40; edit++) {
        await world.patch(provider, { spec: { catalogue: { title: `Edit ${edit}` } } });
        await world.advance(100);
      }
      await world.advance(2 * SECOND);
    });
    expect(busy).toHaveLength(3);
    expect(entriesOf(world)[0].spec.title).toBe('Edit 40');
    expect(await writesDuring(() => world.advance(3 * MINUTE))).toEqual([]);
  });

  it('P72: works out the offers only for a repair, until a pool changes', async () => {
    const { world } = await open();
    await world.advance(MINUTE);
    const reads = vi.spyOn(world.replica.shared.pools, 'entries');
    await world.advance(2 * MINUTE);
    expect(reads.mock.calls.length).toBeLessThan(10);
    await world.setPhase('Ready', world.list(THING));
    await world.advance(5 * SECOND);
    expect(entriesOf(world)[0].spec.availability.warm).toBe(2);
  });

  it('P72: puts back a deleted entry, and removes one whose provider opted out while no operator ran', async () => {
    const { world, provider } = await open();
    await world.delete(entriesOf(world)[0]);
    await world.advance(65 * SECOND);
    expect(entriesOf(world)).toHaveLength(1);
    await world.stop();
    await world.patch(provider, { spec: { catalogue: null } });
    await world.start();
    await world.advance(65 * SECOND);
    expect(entriesOf(world)).toEqual([]);
  });

  it('P72: warns once without the CRD, and publishes when it comes', async () => {
    const world = await World.start();
    await world.create('provider', 'thing', thingProvider({ catalogue }));
    await world.advance(3 * MINUTE);
    expect(world.logs.filter((entry) => JSON.stringify(entry).includes('publish the catalogue'))).toHaveLength(1);
    world.server.create(CRD);
    await world.advance(65 * SECOND);
    expect(entriesOf(world)).toHaveLength(1);
  });

  it('P59: an edit makes no revision and rebuilds nothing', async () => {
    const { world, provider } = await open({ rollout: { type: 'NewOnly' } });
    const state = () => [snapshotOf({ provider: () => undefined }, world.fresh(provider)).hash, world.warm()];
    const before = state();
    await world.patch(provider, { spec: { catalogue: { title: 'Another' } } });
    await world.advance(30 * SECOND);
    expect(state()).toEqual(before);
  });

  it('lint points out an entry that is never published', () => {
    const part = { metadata: { name: 'part' }, spec: thingProvider({ catalogue, linkOnly: true }) } as any;
    expect(lintProvider(part, { provider: () => undefined })).toContainEqual(
      expect.objectContaining({ reason: 'Unused', field: '/spec/catalogue' }),
    );
  });
});
