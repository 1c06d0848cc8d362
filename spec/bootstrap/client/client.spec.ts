import { afterEach, describe, expect, it, vi } from 'vitest';
import { Client } from '../../../bootstrap/client/index.js';
import { catalogueKind } from '../../../protocols/api/catalogue.js';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { noMetrics } from '../../../protocols/runtime/metrics.js';
import { HOUR, MINUTE, SECOND, THING, thingProvider, World } from '../../support/world.js';
import { explain, readerOf } from '../commands/views.js';

const PROVIDER = thingProvider({
  parameters: [
    ...thingProvider().parameters,
    { name: 'branch', allowUpdate: true, validation: { openAPIV3Schema: { type: 'string', maxLength: 8 } } },
    { name: 'ratio', validation: { openAPIV3Schema: { type: 'number' } } },
  ],
  readinessCheck: undefined,
  lifespan: { default: '1h', maximum: '4h' },
  outputs: { owner: '{{ owner }}' },
  secretOutputs: { password: 'secret-of-{{ owner }}' },
});
const SLOW = { readinessCheck: thingProvider().readinessCheck };
const CREATE = { verb: 'create', resource: 'resourceclaims' };
const PATCH = { verb: 'patch', resource: 'resourceclaims' };

async function open(changes = {}) {
  const world = await World.start();
  await world.create('provider', 'thing', { ...PROVIDER, ...changes });
  const transport = world.server.transport({ name: 'tenant' });
  const runtime = { clock: world.clock, random: world.random, log: silentLogger, metrics: noMetrics };
  const warnings: string[] = [];
  const client = new Client({
    api: new KubernetesClient(transport, runtime),
    names: world.settings.names,
    runtime,
    namespace: 'team',
    onWarning: (text) => warnings.push(text),
  });
  /** Lets time pass until the call has ended. */
  async function done<T>(call: PromiseLike<T>): Promise<T> {
    let isOver = false;
    const end = () => (isOver = true);
    call.then(end, end);
    await world.advance(0);
    for (let steps = 0; !isOver && steps < 100; steps++) await world.advance(SECOND);
    expect(isOver).toBe(true);
    return call;
  }
  return { world, client, transport, warnings, done };
}

afterEach(() => void vi.useRealTimers());

describe('a pool that does not exist (C26)', () => {
  it('is named once to whoever makes the claim or the set, which is built all the same', async () => {
    const { world, client, warnings, done } = await open();
    await world.create('pool', 'fast', { provider: { name: 'thing' } });
    await done(client.claim('thing', { name: 'right', pools: ['fast'], lease: false }));
    await done(client.claim('thing', { name: 'one', pools: ['fsat'], lease: false }));
    await done(client.claimSet('thing', { name: 'many', count: 2, pools: ['fast', 'slwo'] }));
    expect(warnings).toEqual([
      expect.stringMatching(/ one\b.*: There is no ResourcePool fsat$/),
      expect.stringMatching(/ many\b.*: There is no ResourcePool slwo$/),
    ]);
    expect(world.eventsOf(world.get('claim', 'one'))).toContainEqual(
      expect.stringMatching(/ColdBuild.*no ResourcePool fsat/),
    );
    const tenant = readerOf(world, ({ resource }) => resource === 'resourceclaims');
    expect((await explain(world, 'one', tenant)).text).toContain('When it was bound: There is no ResourcePool fsat');
  });

  it('is shown for the annotation too, until the pool is made', async () => {
    const { world } = await open();
    const annotations = { [world.settings.names.keys.poolName]: 'fast' };
    const spec = { provider: { name: 'thing' }, lifespan: { start: world.in(HOUR) } };
    const claim = await world.create('claim', 'one', spec, { annotations });
    expect(world.condition(claim, 'PoolsFound')).toMatchObject({ status: 'False', reason: 'PoolNotFound' });
    await world.create('pool', 'fast', { provider: { name: 'thing' } });
    expect(world.condition(claim, 'PoolsFound')).toBeUndefined();
  });
});

describe('claiming', () => {
  it('refuses an option that it does not know, and makes nothing', async () => {
    const { world, client, done } = await open();
    await expect(done(client.claim('thing', { params: {} } as never))).rejects.toThrow('A claim has no option params');
    await expect(done(client.claimSet('thing', { count: 1, lease: '1m' } as never))).rejects.toThrow(
      'A set has no option lease',
    );
    expect(world.list('claim')).toEqual([]);
  });

  it('gives the outputs, and releases at the end of the block', async () => {
    const { world, client, done } = await open();
    {
      await using env = await done(client.claim('thing', { parameters: { owner: 'ann' } }));
      expect(env.outputs).toEqual({ owner: 'ann', password: 'secret-of-ann' });
      expect(env.secretOutputs).toEqual(['password']);
      expect(env.endsAt).toEqual(new Date(world.in(HOUR)));
      expect(world.get('claim', env.name).spec.lease).toEqual({ duration: '2m' });
    }
    await world.advance(SECOND);
    expect([world.list('claim'), world.list(THING)]).toEqual([[], []]);
  });

  it('shares one watch among its claims, and closes it soon after the last', async () => {
    const { world, client, transport, done } = await open();
    for (let count = 0; count < 3; count++) await done(client.claim('thing'));
    const asked = world.server.requests.filter(
      ({ client, resource }) => client === 'tenant' && resource === 'resourceclaims',
    );
    expect(asked.map(({ verb }) => verb).sort()).toEqual(['create', 'create', 'create', 'list', 'watch']);
    await world.advance(3 * SECOND);
    expect(transport.openWatches).toBe(0);
  });

  it.each([true, 500])('makes one claim, and knows it as its own, when the answer is lost (%s)', async (loseReply) => {
    const { world, client, transport, done } = await open();
    transport.fail(CREATE, { loseReply });
    const env = await done(client.claim('thing'));
    expect(env.isCreated).toBe(true);
    expect(world.list('claim')).toHaveLength(1);
  });

  it('says what it waits for, and releases the claim when it is called off', async () => {
    const { world, client, done } = await open(SLOW);
    const [stop, reasons] = [new AbortController(), [] as string[]];
    const claiming = client.claim('thing', { signal: stop.signal, onProgress: ({ reason }) => reasons.push(reason) });
    await world.advance(SECOND);
    expect(reasons.at(-1)).toBe('Provisioning');
    stop.abort(new Error('Enough'));
    await expect(done(claiming)).rejects.toThrow('Enough');
    expect(world.list('claim')).toEqual([]);
  });

  it('releases a claim whose create was on its way when it was called off', async () => {
    const { world, client, transport, done } = await open();
    transport.fail(CREATE, { delayMs: 2 * SECOND });
    const stop = new AbortController();
    const claiming = client.claim('thing', { signal: stop.signal });
    await world.advance(SECOND);
    stop.abort(new Error('Enough'));
    await expect(done(claiming)).rejects.toThrow('Enough');
    await world.advance(5 * SECOND);
    expect(world.list('claim')).toEqual([]);
  });

  it('stops with the cause of a failure, and leaves no claim', async () => {
    const { world, client, done } = await open();
    await expect(done(client.claim('thign'))).rejects.toMatchObject({ reason: 'ProviderNotFound' });
    await expect(done(client.claim('thing', { parameters: { colour: 1 } }))).rejects.toThrow(
      'No such parameter colour',
    );
    expect(world.list('claim')).toEqual([]);
  });

  it('stops when someone deletes the claim, and goes on when someone only takes its label off', async () => {
    const { world, client, done } = await open(SLOW);
    const [deleted, relabelled] = ['a', 'b'].map((name) => client.claim('thing', { name }));
    const refused = expect(deleted).rejects.toMatchObject({ reason: 'Deleted' });
    await world.advance(SECOND);
    await world.delete(world.get('claim', 'a'));
    await world.patch(world.get('claim', 'b'), { metadata: { labels: null } });
    await world.setPhase('Ready');
    await done(refused);
    expect((await done(relabelled!)).outputs.owner).toBe('nobody');
  });

  it('leaves no finalizer behind where no operator runs', async () => {
    const { world, client, done } = await open();
    await world.stop();
    const env = await done(client.create('thing'));
    expect(env.claim.metadata.finalizers).toBeUndefined();
    await done(env.release());
    expect(world.list('claim')).toEqual([]);
  });

  it.each([
    [{ name: 'PR_7' }, '"PR_7" cannot be the name of a claim'],
    [{ name: '' }, '"" cannot be the name of a claim'],
    [{ lifespan: 'soon' }, 'The lifespan must be a duration'],
    [{ lease: 30 }, 'not 30 ms'],
  ])('refuses %j before it makes anything', async (options, message) => {
    const { world, client, done } = await open();
    await expect(done(client.claim('thing', options))).rejects.toThrow(message);
    expect(world.list('claim')).toEqual([]);
  });
});

describe('values that were typed', () => {
  it('get the types that the schemas ask for, on one claim', async () => {
    const { world, client, done } = await open();
    const env = await done(client.claim('thing', { textParameters: { size: '3', branch: '123', ratio: '1.50' } }));
    expect(env.claim.status!.provider!.parameterValues).toMatchObject({ size: 3, branch: '123', ratio: 1.5 });
    expect(
      world.server.requests.filter(({ verb, resource }) => verb === 'create' && resource === 'resourceclaims'),
    ).toHaveLength(1);
  });

  it('get the types that the catalogue publishes, without a refusal first', async () => {
    const { world, client, done } = await open();
    const kind = catalogueKind(world.settings.names);
    const parameters = [
      { name: 'branch', schema: { type: 'string' } },
      { name: 'ratio', schema: { type: 'number' } },
      { name: 'owner', default: 'nobody' },
      { name: 'size' },
    ];
    await world.stop();
    world.server.define(kind, { namespaced: false });
    world.server.create({ ...kind, metadata: { name: 'thing' }, spec: { parameters } });
    const textParameters = { branch: '123', ratio: '1.50', owner: 'true', size: '3' };
    const { claim } = await done(client.create('thing', { textParameters }));
    expect(claim.spec.provider!.parameterValues).toEqual({ branch: '123', ratio: 1.5, owner: 'true', size: 3 });
  });

  it('are refused with the reason that applies to the likelier reading', async () => {
    const { client, done } = await open();
    await expect(done(client.claim('thing', { textParameters: { size: '99' } }))).rejects.toThrow(
      /: 99 is greater than the maximum of 8\.$/,
    );
  });
});

describe('a name that is in use', () => {
  it('is attached to, and not released', async () => {
    const { world, client, done } = await open();
    const options = { name: 'pr-7', textParameters: { branch: '123' }, lease: false } as const;
    const first = await done(client.claim('thing', options));
    const second = await done(client.claim('thing', options));
    expect(second).toMatchObject({ uid: first.uid, isCreated: false, outputs: first.outputs });
    await done(second[Symbol.asyncDispose]());
    expect(world.get('claim', 'pr-7').metadata.deletionTimestamp).toBeUndefined();
  });

  it('is refused for another provider or value, unless the value is to be updated', async () => {
    const { client, done } = await open();
    await done(client.claim('thing', { name: 'pr-7' }));
    const other = { name: 'pr-7', parameters: { owner: 'bob' } };
    await expect(done(client.claim('else', other))).rejects.toThrow('exists already, with another provider');
    await expect(done(client.claim('thing', other))).rejects.toThrow('exists already, with another value of owner');
    expect((await done(client.claim('thing', { ...other, update: true }))).outputs.password).toBe('secret-of-bob');
  });

  it('keeps the type of a value that is given again with an update', async () => {
    const { client, done } = await open();
    await done(client.claim('thing', { name: 'pr-7', textParameters: { ratio: '1.50' } }));
    const again = { name: 'pr-7', textParameters: { ratio: '1.50', owner: 'bob' }, update: true };
    expect((await done(client.claim('thing', again))).outputs.owner).toBe('bob');
  });

  it.each([
    ['1h', '10m', HOUR],
    ['1h', '2h', 2 * HOUR],
    [undefined, '10m', undefined],
  ])('is lengthened and never shortened (%s, then %s)', async (first, lifespan, ms) => {
    const { world, client, done } = await open({ lifespan: undefined });
    await done(client.claim('thing', { name: 'pr-7', lifespan: first, lease: false }));
    const { endsAt } = await done(client.claim('thing', { name: 'pr-7', lifespan }));
    expect(endsAt).toEqual(ms && new Date(world.in(ms)));
  });

  it('is waited out while its claim is being deleted', async () => {
    const { world, client, done } = await open();
    const old = await world.create('claim', 'pr-7', { provider: { name: 'thing' } }, { finalizers: ['example.com/x'] });
    await world.delete(old);
    const claiming = client.claim('thing', { name: 'pr-7' });
    await world.advance(SECOND);
    await world.patch(old, { metadata: { finalizers: null } });
    expect((await done(claiming)).isCreated).toBe(true);
  });

  it('is safe from the release, extension and renewal of an earlier claim', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    const { world, client, warnings, done } = await open();
    const old = await done(client.claim('thing', { name: 'pr-7' }));
    await world.delete(old.claim);
    const later = await world.create('claim', 'pr-7', { provider: { name: 'thing' } });
    vi.advanceTimersByTime(MINUTE);
    await expect(done(old.extend('1h'))).rejects.toMatchObject({ reason: 'Deleted' });
    await done(old.release());
    expect(world.fresh(later)).toEqual(later);
    expect(warnings).toEqual([]);
  });
});

describe('a set', () => {
  it('gives every seat’s outputs, is extended, and takes its seats along', async () => {
    const { world, client, done } = await open();
    const end = new Date(world.in(3 * HOUR));
    const booking = await done(client.claimSet('thing', { name: 'april', count: 11, lifespan: '2h' }));
    expect(booking.seats.map(({ name }) => name).slice(-3)).toEqual(['april-8', 'april-9', 'april-10']);
    expect(booking.seats.map(({ outputs }) => outputs.password)).toEqual(Array(11).fill('secret-of-nobody'));
    expect(await done(booking.extend('1h'))).toEqual({ endsAt: end, isLimited: false });
    expect(await done(booking.extend('1d'))).toMatchObject({ isLimited: true });
    await done(booking.release());
    await world.advance(SECOND);
    expect([world.list('claimSet'), world.list('claim')]).toEqual([[], []]);
  });

  it('says at once that an extension waits for the label ignore to go, as does a claim', async () => {
    const { world, client, done } = await open();
    const booking = await done(client.claimSet('thing', { count: 1, lifespan: '1h' }));
    const env = await done(client.claim('thing', { lease: false }));
    const { ignore } = world.settings.names.keys;
    for (const object of [booking.set, env.claim])
      await world.patch(object, { metadata: { labels: { [ignore]: 'true' } } });
    const now = world.clock.now();
    for (const held of [booking, env]) await expect(done(held.extend('1h'))).rejects.toThrow(`the label ${ignore}`);
    expect(world.clock.now()).toBe(now);
  });

  it('is not extended once it has ended', async () => {
    const { world, client, done } = await open();
    const booking = await done(client.claimSet('thing', { count: 1, lifespan: '1m' }));
    const { spec } = booking.set;
    await world.advance(2 * MINUTE);
    await expect(done(booking.extend('1h'))).rejects.toMatchObject({ reason: 'Ended' });
    expect(world.fresh(booking.set).spec).toEqual(spec);
  });

  it.each(['ready', 'accepted'] as const)('finds the types of values until it is %s', async (until) => {
    const { world, client, done } = await open();
    const options = { count: 3, until, start: until === 'accepted' ? world.in(48 * HOUR) : undefined };
    const booking = await done(client.claimSet('thing', { ...options, textParameters: { branch: '123', size: '2' } }));
    expect(booking.set.spec.template.spec.provider!.parameterValues).toEqual({ branch: '123', size: 2 });
    const tooLarge = client.claimSet('thing', { ...options, textParameters: { size: '99' } });
    await expect(done(tooLarge)).rejects.toThrow(/maximum of 8/);
    await expect(done(client.claimSet('thign', options))).rejects.toMatchObject({ reason: 'ProviderNotFound' });
    await world.advance(SECOND);
    expect(world.list('claimSet')).toHaveLength(1);
  });

  it('is attached to by the same request, and by no other', async () => {
    const { world, client, done } = await open();
    const options = { name: 'april', count: 2, start: world.in(48 * HOUR) };
    const { uid } = await done(client.createSet('thing', options));
    expect(await done(client.createSet('thing', options))).toMatchObject({ uid, isCreated: false });
    const later = { ...options, count: 3, start: world.in(49 * HOUR) };
    await expect(done(client.createSet('thing', later))).rejects.toThrow('another value of count, start');
  });
});

describe('a claim in hand', () => {
  it('is extended once although the answer is lost, and up to its limit', async () => {
    const { world, client, transport, done } = await open();
    const [inNinety, limit] = [90 * MINUTE, 4 * HOUR].map((ms) => new Date(world.in(ms)));
    const env = await done(client.claim('thing', { lease: false }));
    transport.fail(PATCH, { loseReply: true });
    expect(await done(env.extend('30m'))).toEqual({ endsAt: inNinety, isLimited: false });
    expect(await done(env.extend('1d'))).toEqual({ endsAt: limit, isLimited: true });
  });

  it('gets both of two extensions that are made at once', async () => {
    const { world, client, done } = await open();
    const end = world.in(2 * HOUR);
    const env = await done(client.claim('thing', { lease: false }));
    const twin = await done(client.attach(env.name));
    await done(Promise.all([env.extend('30m'), twin.extend('30m')]));
    expect(world.get('claim', env.name).status.lifespan.end).toBe(end);
  });

  it('has nothing to extend if it lasts for ever', async () => {
    const { client, done } = await open({ lifespan: undefined });
    const env = await done(client.claim('thing'));
    await expect(done(env.extend('1h'))).rejects.toThrow('lasts until it is released');
  });

  it('has its whole lifespan from when it is ready, however long that takes', async () => {
    const { world, client, done } = await open(SLOW);
    const claiming = client.claim('thing', { lifespan: '10m', lease: false });
    await world.advance(22 * MINUTE);
    await world.setPhase('Ready');
    expect((await done(claiming)).endsAt).toEqual(new Date(world.in(10 * MINUTE)));
  });

  it('takes back values that are refused', async () => {
    const { world, client, done } = await open();
    const env = await done(client.claim('thing', { parameters: { owner: 'ann' } }));
    await expect(done(env.update({ parameters: { size: 2, owner: 'bob' } }))).rejects.toThrow('size is immutable');
    expect(world.get('claim', env.name).spec.provider.parameterValues).toEqual({ owner: 'ann' });
    await done(env.update({ textParameters: { branch: '456' } }));
    expect(env.claim.status!.provider!.parameterValues!.branch).toBe('456');
  });

  it('lives while its lease is renewed, and ends when the client stops', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    const { world, client, done } = await open();
    const env = await done(client.claim('thing', { lease: '1m' }));
    for (let count = 0; count < 12; count++) {
      await world.advance(15 * SECOND);
      vi.advanceTimersByTime(15 * SECOND);
    }
    expect(world.get('claim', env.name)).toBeDefined();
    client.close();
    vi.advanceTimersByTime(MINUTE);
    await world.advance(70 * SECOND);
    expect(world.list('claim')).toEqual([]);
  });
});
