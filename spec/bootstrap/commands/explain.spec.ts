import { describe, expect, it } from 'vitest';
import { stateOfClaim } from '../../../actors/rules/claim/state.js';
import { DOMAIN, MINUTE, THING, thingProvider, World } from '../../support/world.js';
import { explain, readerOf } from './views.js';

const wanting = (parameterValues: object = {}, more: object = {}) => ({
  provider: { name: 'thing', parameterValues },
  ...more,
});

async function withPool(pool: object = {}, provider: object = {}) {
  const world = await World.start();
  await world.create('provider', 'thing', thingProvider(provider));
  await world.create('pool', 'small', { minAvailable: 2, provider: { name: 'thing' }, ...pool });
  return world;
}

describe('poolkeeper explain', () => {
  it('names the field that keeps each pool from matching, and not those in matchIgnore (P9)', async () => {
    const world = await withPool();
    await world.setPhase('Ready');
    await world.create('provider', 'other', thingProvider());
    await world.create('pool', 'unrelated', { minAvailable: 1, provider: { name: 'other' } });
    await world.create('pool', 'large', { minAvailable: 0, ...wanting({ size: 4 }) });
    await world.create('claim', 'mine', wanting({ size: 4, owner: 'me' }, { disableCreation: true }));
    await world.advance(3 * MINUTE);

    const { text, state, matching } = await explain(world, 'mine');
    expect(state).toBe('waiting');
    expect(matching.pools.find(({ name }: any) => name === 'small').handles[0].differences).toEqual([
      { entry: 'thing', provider: 'thing', path: '/spec/size', has: 1, wants: 4 },
    ]);
    expect(text).toContain('ResourceClaim team/mine is waiting: WaitingForHandle (for 3m)');
    expect(
      text
        .slice(text.indexOf('Pools'))
        .replace(/guid-\w+/g, 'GUID')
        .split('\n'),
    ).toEqual([
      'Pools',
      '  … large: no unbound handle; the next that it builds would match',
      '      Its minimum is 0, so it keeps none warm',
      '  ✗ small: 0 of 2 unbound handles match',
      '      GUID, GUID: ready',
      '        thing: /spec/size is 1, and the claim wants 4',
      '  For other providers: unrelated',
    ]);
  });

  it('picks the handle that the supervisor then gives (H8), and says why others cannot serve (H6)', async () => {
    const world = await withPool({ minAvailable: 5 }, { approval: { required: true } });
    const [ignored, unhealthy, ending, ready] = world.warm();
    await world.setPhase('Failed', [world.objectOf(unhealthy)]);
    await world.setPhase(
      'Ready',
      [ignored, ending, ready].map((handle) => world.objectOf(handle)),
    );
    await world.patch(ignored, { metadata: { labels: { [`${DOMAIN}/ignore`]: '' } } });
    await world.patch(ending, { spec: { lifespan: { end: world.in(MINUTE) } } });
    const claim = await world.create('claim', 'mine', wanting());

    const { matching, reason, advice } = await explain(world, 'mine');
    const reasonsOf = ({ metadata }: any) =>
      matching.pools[0].handles.find(({ names }: any) => names.includes(metadata.name)).reasons;
    expect([ignored, unhealthy, ending, ready].map(reasonsOf)).toEqual([
      [`labelled ${DOMAIN}/ignore`],
      ['unhealthy'],
      ['less than two minutes left to live'],
      [],
    ]);
    expect(reason).toBe('ApprovalPending');
    await world.patch(claim, JSON.parse(/-p '(.*)'/.exec(advice!)![1]!));
    expect(world.handleOf(claim).metadata.name).toBe(matching.best);
    expect(matching.best).toBe(ready.metadata.name);
  });

  it('knows capped pools, and claims that name a pool', async () => {
    const world = await withPool({ minAvailable: 0, maxTotal: 1 });
    await world.create('pool', 'open', { minAvailable: 1, ...wanting() });
    const metadata = { annotations: { [`${DOMAIN}/resource-pool-name`]: 'small' } };
    for (const name of ['first', 'second']) await world.create('claim', name, wanting(), metadata);
    await world.advance(MINUTE);
    const { state, reason, text } = await explain(world, 'second');
    expect([state, reason]).toEqual(['waiting', 'WaitingForPool']);
    expect(text).toContain('1 of maxTotal 1 in use, 1 claim in line');
    expect(text).toContain('the claim asks for ResourcePool small');
  });

  it('marks outdated handles', async () => {
    const world = await withPool({}, { approval: { required: true } });
    await world.patch(world.get('provider', 'thing'), { spec: { override: { spec: { image: 'v2' } } } });
    await world.create('claim', 'mine', wanting());
    expect((await explain(world, 'mine')).text).toContain(': not ready, outdated');
  });

  it('does not print values that the provider redacts', async () => {
    const world = await withPool(wanting({ size: 7 }), { redactState: ['/spec'] });
    await world.create('claim', 'mine', wanting({ size: 2 }, { disableCreation: true }));
    const { matching, text } = await explain(world, 'mine');
    expect(matching.pools[0].handles[0].differences).toEqual([
      { entry: 'thing', provider: 'thing', path: '/spec/size', redacted: true },
    ]);
    expect(text).toContain('/spec/size differs (its values are redacted)');
  });

  it('says what each resource of a bound claim waits for, until it is ready', async () => {
    const world = await withPool({ minAvailable: 0 });
    const link = {
      name: 'thing',
      waitFor: "phase == 'Ready'",
      templateVars: [{ name: 'phase', from: '/status/phase' }],
    };
    const override = { ...THING, metadata: { name: 'app', namespace: 'things' } };
    await world.create('provider', 'app', {
      linkedResourceProviders: [link],
      override,
      lifespan: { default: '2h', maximum: '1d' },
    });
    await world.create('claim', 'mine', { provider: { name: 'app' }, lifespan: { end: '2040-01-01T00:00:00Z' } });
    const before = await explain(world, 'mine');
    expect([before.state, ...before.resources.map(({ message }) => message)]).toEqual([
      'provisioning',
      "does not pass its readinessCheck yet: status.phase | default('') == 'Ready'",
      "waits for thing: phase == 'Ready'",
    ]);
    expect(before.text).toMatch(/ends in 1d, .*2040-01-01T00:00:00Z was asked for; maximum 1d/);
    expect(before.events!.map(({ reason }) => reason)).toContain('ColdBuild');

    await world.setPhase('Failed');
    expect(await explain(world, 'mine')).toMatchObject({ state: 'failing', reason: 'Unhealthy' });
    await world.setPhase('Ready');
    expect((await explain(world, 'mine')).state).toBe('ready');
  });

  it.each<[string, object, string, string]>([
    ['a wrong parameter', wanting({ size: 9 }), 'InvalidParameters', 'Correct spec.provider.parameterValues'],
    ['a misspelt provider', { provider: { name: 'thign' } }, 'ProviderNotFound', 'Did you mean thing?'],
  ])('gives the cause and the cure for %s', async (_, spec, reason, advice) => {
    const world = await withPool();
    await world.create('claim', 'mine', spec);
    expect(await explain(world, 'mine')).toMatchObject({
      state: 'failing',
      reason,
      advice: expect.stringContaining(advice),
    });
  });

  it('still answers a tenant who may only get the claim', async () => {
    const world = await withPool();
    await world.create('claim', 'mine', wanting({ size: 4 }, { disableCreation: true }));
    const tenant = readerOf(world, ({ verb, resource }) => verb === 'get' && resource === 'resourceclaims');
    const { text, events } = await explain(world, 'mine', tenant);
    expect(text).toMatch(/ResourcePool small do not fit: entry 0 differs at \/spec\/size/);
    expect(text).toContain('Not compared: you may not list the providers');
    expect(events).toBeNull();
  });

  it('suspects that no operator runs, and finds a fault in the claim itself', async () => {
    const world = await withPool();
    await world.stop();
    await world.create('claim', 'mine', wanting({ size: 9 }));
    expect(await explain(world, 'mine')).toMatchObject({ state: 'waiting', reason: 'NotSeen' });
    await world.advance(MINUTE);
    const { state, text } = await explain(world, 'mine');
    expect(state).toBe('failing');
    expect(text).toMatch(/Is one running\?[^]*Not compared: .*Parameter size/);
  });

  it('helps with a wrong name or namespace', async () => {
    const world = await withPool();
    await world.create('claim', 'database', wanting());
    await world.create('claim', 'theirs', wanting(), { namespace: 'things' });
    await expect(explain(world, 'databse')).rejects.toThrow(
      'there is no ResourceClaim databse in team; did you mean database?',
    );
    await expect(explain(world, 'theirs')).rejects.toThrow('did you mean -n things?');
  });

  it('prints a tenant’s text as text', async () => {
    const world = await withPool();
    await world.create('claim', 'mine', wanting({ '\u001b[2J\nforged\u202e': 1 }));
    const { text } = await explain(world, 'mine');
    expect(text).toContain('\\u001b[2J\\nforged\\u202e');
    expect(text).toMatch(/^[ -~\n]*$/);
  });

  it('reads a claim under Poolboy’s CRDs, which keep no conditions, as it does under ours', async () => {
    const world = await withPool({ minAvailable: 0 });
    await world.create('provider', 'gated', thingProvider({ approval: { required: true } }));
    await world.create('claim', 'ready', wanting());
    await world.setPhase('Ready');
    await world.create('claim', 'provisioning', wanting());
    await world.create('claim', 'invalid', wanting({ size: 9 }));
    await world.create('claim', 'pending', { provider: { name: 'gated' } });
    await world.create('claim', 'later', wanting({}, { lifespan: { start: world.in(MINUTE) } }));
    for (const claim of world.list('claim')) {
      const { state, reason } = stateOfClaim(world.settings.names, claim);
      const bare = { ...claim, status: { ...claim.status, conditions: undefined } };
      expect(stateOfClaim(world.settings.names, bare)).toMatchObject({ state, reason });
    }
  });
});
