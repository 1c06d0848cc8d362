import { describe, expect, it } from 'vitest';
import { SECRET } from '../../../protocols/api/secret.js';
import { DOMAIN, SECOND, thingProvider, World } from '../../support/world.js';

const LOGIN = {
  override: { ...SECRET, metadata: { name: 'login-{{ guid }}', namespace: 'things' } },
  template: { enable: true, definition: { stringData: { password: 'hünter2' } } },
};
const PASSWORD = '{{ resources[0].state.data.password | b64decode }}';
const OUTPUTS = {
  linkedResourceProviders: [{ name: 'login' }],
  outputs: { host: '{{ resources[1].state.status.host }}', owner: '{{ owner }}', port: 5432 },
  secretOutputs: { password: PASSWORD },
};

async function stocked(changes: object = {}, status: object = { phase: 'Ready', host: 'db-1' }) {
  const world = await World.start();
  await world.create('provider', 'login', LOGIN);
  await world.create('provider', 'thing', thingProvider({ ...OUTPUTS, ...changes }));
  await world.create('pool', 'thing', { provider: { name: 'thing' }, minAvailable: 1 });
  await world.advance(SECOND);
  await world.patch(world.objectOf(world.warm()[0], 1), { status });
  return world;
}
const claimIn = (world: World, spec: object = {}) =>
  world.create('claim', 'a', { provider: { name: 'thing' }, ...spec });
const secretIn = (world: World, name = 'a-outputs'): any => world.server.get({ ...SECRET, name, namespace: 'team' });
const valuesIn = (world: World, name?: string) =>
  Object.fromEntries(
    Object.entries<string>(secretIn(world, name).data).map(([key, text]) => [
      key,
      Buffer.from(text, 'base64').toString(),
    ]),
  );

describe('outputs', () => {
  it('are in the status and the Secret by the write that makes a warm claim ready (C70, C72)', async () => {
    const world = await stocked();
    const shown: any[] = [];
    world.server.observe(() => shown.push(world.get('claim', 'a')?.status));
    const requests = await world.requestsDuring(() => claimIn(world));
    expect(shown.find(Boolean).conditions).toContainEqual(expect.objectContaining({ type: 'Ready', status: 'True' }));
    expect(requests.filter((one) => /^create secrets|resourceclaims\/status/.test(one)).slice(0, 2)).toEqual([
      'create secrets',
      'update resourceclaims/status',
    ]);
    const claim = world.get('claim', 'a');
    expect(world.condition(claim, 'Ready').status).toBe('True');
    expect(claim.status.outputs).toEqual({ host: 'db-1', owner: 'nobody', port: '5432' });
    expect(claim.status).toMatchObject({ outputSecretName: 'a-outputs', secretOutputNames: ['password'] });
    expect(valuesIn(world)).toEqual({ ...claim.status.outputs, password: 'hünter2' });
    expect(secretIn(world).metadata.ownerReferences).toMatchObject([{ uid: claim.metadata.uid, controller: true }]);
    await world.restart();
    await world.advance(120 * SECOND);
    expect(world.server.count({ resource: 'secrets', namespace: 'team' })).toBe(1);
  });

  it('cost nothing if the provider has none, and are not given to a claim that lists its entries (C70)', async () => {
    const world = await World.start();
    await world.create('provider', 'plain', thingProvider({ readinessCheck: undefined }));
    await world.create('provider', 'thing', thingProvider({ readinessCheck: undefined, outputs: { a: 'b' } }));
    const plain = await world.create('claim', 'a', { provider: { name: 'plain' } });
    const listed = await world.create('claim', 'b', { resources: [{ provider: { name: 'thing' } }] });
    for (const claim of [plain, listed]) expect(world.condition(claim, 'Ready').status).toBe('True');
    expect(world.server.count({ resource: 'secrets' })).toBe(0);
  });

  it('follow the objects, the name and the provider, and come back when edited or deleted (C73)', async () => {
    const world = await stocked();
    const claim = await claimIn(world);
    await world.patch(world.objectOf(claim, 1), { status: { host: 'db-2' } });
    expect([world.fresh(claim).status.outputs.host, valuesIn(world).host]).toEqual(['db-2', 'db-2']);
    const values = valuesIn(world);

    await world.patch(secretIn(world), {
      metadata: { labels: { [`${DOMAIN}/outputs-of`]: null, mine: 'yes' } },
      data: { host: '' },
    });
    expect([valuesIn(world), secretIn(world).metadata.labels.mine]).toEqual([values, 'yes']);
    await world.delete(secretIn(world));
    expect(valuesIn(world)).toEqual(values);

    await world.patch(claim, { spec: { outputSecretName: 'db' } });
    expect([secretIn(world), valuesIn(world, 'db')]).toEqual([undefined, values]);
    await world.patch(world.get('provider', 'thing'), { spec: { outputs: null, secretOutputs: null } });
    expect([secretIn(world, 'db'), world.fresh(claim).status.outputs]).toEqual([undefined, undefined]);
  });

  it('never overwrite another Secret (C72, C75)', async () => {
    const world = await stocked();
    const theirs = world.server.create({
      ...SECRET,
      metadata: { name: 'a-outputs', namespace: 'team' },
      data: { x: 'eA==' },
    });
    const claim = await claimIn(world);
    await world.advance(7 * SECOND);
    expect(world.condition(claim, 'Failed')).toMatchObject({ status: 'True', reason: 'OutputSecretConflict' });
    expect(world.fresh(claim).status.outputSecretName).toBeUndefined();
    await world.patch(claim, { spec: { outputSecretName: 'other' } });
    expect([world.condition(claim, 'Ready').status, world.condition(claim, 'Failed')]).toEqual(['True', undefined]);

    await world.patch(claim, { spec: { outputSecretName: 'a-outputs' } });
    expect([world.condition(claim, 'Ready').status, world.condition(claim, 'Degraded').reason]).toEqual([
      'True',
      'OutputSecretConflict',
    ]);
    expect([secretIn(world), valuesIn(world, 'other').host]).toEqual([theirs, 'db-1']);
  });

  it('replace what an earlier claim of that name has left (C72)', async () => {
    const world = await stocked();
    const metadata = { name: 'a-outputs', namespace: 'team', labels: { [`${DOMAIN}/outputs-of`]: 'a' } };
    world.server.create({ ...SECRET, metadata, data: { old: 'eA==' } });
    const claim = await claimIn(world);
    expect(Object.keys(valuesIn(world)).sort()).toEqual(['host', 'owner', 'password', 'port']);
    expect(secretIn(world).metadata.ownerReferences[0].uid).toBe(claim.metadata.uid);
  });

  it('fail a claim, rather than wait, if they read a parameter that has no value (C74)', async () => {
    const world = await stocked({ outputs: { colour: '{{ colour }}' } });
    const claim = await claimIn(world);
    await world.advance(10 * SECOND);
    expect(world.condition(claim, 'Failed')).toMatchObject({
      status: 'True',
      message: expect.stringMatching(/outputs.colour.*undefined/),
    });
  });

  it('keep a claim from being ready while a field is missing, or the Secret is refused (C74)', async () => {
    const world = await stocked({ readinessCheck: 'true' }, { phase: 'Ready' });
    const claim = await claimIn(world);
    await world.advance(60 * SECOND);
    expect(world.condition(claim, 'Ready')).toMatchObject({ status: 'False', reason: 'WaitingForOutputs' });
    expect(world.condition(claim, 'Ready').message).toContain('spec.outputs.host');
    expect([world.condition(claim, 'Failed'), secretIn(world)]).toEqual([undefined, undefined]);

    const mend = world.replica.transport.fail({ verb: 'create', resource: 'secrets' }, { refuse: 403 }, Infinity);
    await world.patch(world.objectOf(claim, 1), { status: { host: 'db-1' } });
    expect(world.condition(claim, 'Ready')).toMatchObject({ status: 'False', reason: 'Forbidden' });
    mend();
    await world.advance(30 * SECOND);
    expect([world.condition(claim, 'Ready').status, valuesIn(world).host]).toEqual(['True', 'db-1']);
  });

  it.each([
    [{ leak: PASSWORD }, 'move it to secretOutputs'],
    [{ leak: '{{ resource_handle.resources[0].template.stringData.password }}' }, 'move it to secretOutputs'],
    [{ leak: '{{ resource_claim.status.resources[0].state.data.password }}' }, 'move it to secretOutputs'],
    [{ token: "{{ '[a-z]{8}' | strgen }}" }, 'cannot draw a random value'],
    [{ typo: '{{ owner | nosuch }}' }, 'no filter named'],
    [{ 'a-b': 'x' }, 'letters, digits and underscores'],
    [{ PASSWORD: 'x' }, 'the same name as outputs.PASSWORD'],
    [{ big: "{{ 'x' * 70000 }}" }, 'over 64 KiB'],
  ])('refuse %j (C71)', async (outputs, cause) => {
    const world = await stocked({ outputs });
    const claim = await claimIn(world);
    await world.advance(7 * SECOND);
    expect(world.condition(claim, 'Failed')).toMatchObject({ status: 'True', message: expect.stringContaining(cause) });
    expect(world.fresh(claim).status.outputs).toBeUndefined();
  });

  it('show a plain output no Secret data, however it asks (C71)', async () => {
    const world = await stocked({
      outputs: { all: '{{ [objects, resources, resource_handle.spec, resource_claim.status] | to_json }}' },
    });
    const { all } = (await claimIn(world)).status.outputs;
    expect(all).toContain('login-');
    expect(all).not.toMatch(new RegExp(`nter2|${Buffer.from('hünter2').toString('base64')}`));
  });
});
