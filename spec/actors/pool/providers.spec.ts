import { describe, expect, it } from 'vitest';
import { lintPool } from '../../../actors/rules/lint/index.js';
import { DOMAIN, HOUR, MINUTE, THING, thingProvider, World } from '../../support/world.js';
import { Stock } from './stock.js';

const ETA = {
  template: { enable: true, style: 'eta', definition: { spec: { size: '<%= size %>', owner: '<%= owner %>' } } },
  override: { ...THING, metadata: { name: 'thing-<%= guid %>', namespace: 'things' } },
  healthCheck: undefined,
  readinessCheck: "it.status?.phase === 'Ready'",
};
const BROKEN = { readinessCheck: 'status.phase ==' };
const isProviderWrite = ({ verb, resource }) => verb === 'patch' && resource === 'resourceproviders';

describe("a provider's Ready condition", () => {
  it('is True despite warnings, and is written once', async () => {
    const world = await World.start();
    const provider = await world.create('provider', 'thing', thingProvider({ matchIgnore: ['/a|/b'] }));
    await world.advance(HOUR);
    await world.restart();
    expect(world.condition(provider, 'Ready')).toMatchObject({ status: 'True', observedGeneration: 1 });
    expect([world.server.count(isProviderWrite), world.eventsOf(provider)]).toEqual([1, []]);
  });

  it('names the field at fault, with one warning however often the operator restarts, until it is mended', async () => {
    const world = await World.start();
    const provider = await world.create('provider', 'thing', thingProvider(BROKEN));
    await world.restart();
    expect(world.condition(provider, 'Ready').status).toBe('False');
    expect(world.eventsOf(provider)).toEqual([expect.stringMatching(/^Warning \w+: \/spec\/readinessCheck: /)]);
    await world.patch(provider, { spec: { readinessCheck: 'true' } });
    expect(world.condition(provider, 'Ready').status).toBe('True');
  });

  it('follows the providers that it links to (O10)', async () => {
    const world = await World.start();
    const top = await world.create('provider', 'top', { linkedResourceProviders: [{ name: 'thing' }] });
    expect(world.condition(top, 'Ready').reason).toBe('ProviderNotFound');
    const thing = await world.create('provider', 'thing', thingProvider());
    expect(world.condition(top, 'Ready').status).toBe('True');
    await world.patch(thing, { spec: { linkedResourceProviders: [{ name: 'top' }] } });
    expect(world.condition(top, 'Ready').reason).toBe('LinkCycle');
  });

  it("is tried once an hour for all providers under Poolboy's grants, in silence (O30)", async () => {
    const world = new World();
    for (const name of ['a', 'b', 'c']) await world.create('provider', name, thingProvider());
    let grant!: () => void;
    await world.start(({ transport }) => (grant = transport.fail(isProviderWrite, { refuse: 403 }, Infinity)));
    await world.advance(59 * MINUTE);
    expect(world.server.count(isProviderWrite)).toBe(1);
    expect(world.logs.filter(({ level }) => !/info/i.test(level))).toEqual([]);
    grant();
    await world.advance(MINUTE);
    expect(world.list('provider').map((provider) => world.condition(provider, 'Ready').status)).toEqual([
      'True',
      'True',
      'True',
    ]);
  });

  it('is left out where the CRD has no status, and the warning is not', async () => {
    const world = new World();
    const kind = world.settings.names.kinds.provider;
    world.server.undefine(kind);
    await world.advance(0);
    world.server.define(kind, { namespaced: true, status: false });
    await world.start();
    const provider = await world.create('provider', 'thing', thingProvider(BROKEN));
    expect([world.server.count(isProviderWrite), world.eventsOf(provider).length]).toEqual([0, 1]);
  });

  it("comes with the removal of Poolboy's finalizers, and of no others (O22)", async () => {
    const world = await World.start();
    const finalizers = [`${DOMAIN}/handler`, 'example.com/keep', DOMAIN];
    const provider = await world.create('provider', 'thing', thingProvider(), { finalizers });
    expect(provider.metadata.finalizers).toEqual(['example.com/keep']);
  });
});

describe("a provider's own settings", () => {
  it('requireParameters refuses a claim that lists its resources, even with a warm handle to hand (K7)', async () => {
    const world = await Stock.filled({ minAvailable: 1 }, { requireParameters: true });
    const resources = [{ provider: world.reference('provider', 'thing'), template: { spec: { size: 1 } } }];
    const listed = await world.create('claim', 'listed', { resources });
    expect(world.condition(listed, 'Bound')).toMatchObject({
      status: 'False',
      message: expect.stringMatching(/spec\.provider/),
    });
    expect((await world.claim('named')).status.resourcePool.name).toBe('warm');
  });

  it("redactState keeps a field from the claim and from its conditions, and not from the provider's checks (K10)", async () => {
    const world = await Stock.open(
      {},
      { redactState: ['/status/key'], readinessCheck: "status.key | default('') == 's3cret'" },
    );
    const when = "status.resources[0].state.status.key | default('') == 's3' ~ 'cret'";
    const claim = await world.claim('a', {}, { autoDelete: { when } });
    await world.patch(world.objectOf(claim), { status: { phase: 'Up', key: 's3cret' } });
    expect(world.fresh(claim).status).toMatchObject({
      ready: true,
      resources: [{ state: { status: { phase: 'Up' } } }],
    });
    expect(JSON.stringify(world.fresh(claim))).not.toContain('s3cret');
    await world.editProvider({ redactState: null });
    expect(world.fresh(claim)).toBeUndefined();
  });

  it("eta gives typed results, and takes a claim's text as data", async () => {
    const world = await Stock.filled({ minAvailable: 1 }, ETA, { etaEnabled: true });
    const owner = '<%= 6 * 7 %>';
    const claim = await world.claim('a', {}, { provider: { name: 'thing', parameterValues: { owner } } });
    expect(claim.status).toMatchObject({ ready: true, resourcePool: { name: 'warm' } });
    expect(world.objectOf(claim).spec).toEqual({ size: 1, owner });
  });

  it('eta builds nothing unless it is enabled, and the provider and the claim say so', async () => {
    const world = await Stock.open({}, ETA);
    const claim = await world.claim('a');
    const reasons = [world.get('provider', 'thing'), claim].map((object) => world.condition(object, 'Ready').reason);
    expect([reasons, world.list(THING)]).toEqual([['EtaDisabled', 'EtaDisabled'], []]);
  });

  it('eta stops a runaway template', async () => {
    const template = { ...ETA.template, definition: { spec: { size: '<% for (;;); %>' } } };
    const world = await Stock.open({}, { ...ETA, template }, { etaEnabled: true });
    expect(world.condition(await world.claim('a'), 'Ready').reason).toBe('TemplateError');
  });
});

describe('lint, on the settings of a pool', () => {
  const window = { cron: '0 9 * * *', duration: '1h', minAvailable: 5 };
  const rolling = { type: 'RollingReplace', maxUnavailable: 0 };

  it.each([
    [{ minAvailable: 3, maxAvailable: 2 }, 'error /spec/minAvailable'],
    [{ minAvailable: 3, maxTotal: 2 }, 'error /spec/minAvailable'],
    [{ minAvailable: 3, autoscale: { maxAvailable: 2 } }, 'error /spec/minAvailable'],
    [{ maxAvailable: 1, autoscale: { maxAvailable: 2 } }, 'error /spec/autoscale/maxAvailable'],
    [{ maxTotal: 4, schedules: [window] }, 'error /spec/schedules/0/minAvailable'],
    [{ minAvailable: 2, maxTotal: 2, updateStrategy: rolling }, 'error /spec/updateStrategy/maxUnavailable'],
    [{ schedules: [{ ...window, timeZone: 'Berlin' }] }, 'error /spec/schedules/0'],
    [{ minAvailable: 6, schedules: [window] }, 'warning /spec/schedules/0/minAvailable'],
    [{ maxAvailable: 3, maxTotal: 2 }, 'warning /spec/maxAvailable'],
    [{ updateStrategy: { maxUnavailable: 1 } }, 'warning /spec/updateStrategy/maxUnavailable'],
    [{ lifespan: { unclaimed: '90s' } }, 'warning /spec/lifespan/unclaimed'],
    [{ lifespan: { unclaimed: '3m' } }, ''],
    [{ readinessTimeout: '2h', lifespan: { unclaimed: '1h' } }, 'warning /spec/readinessTimeout'],
    [{ minAvailable: 2, maxAvailable: 5, maxTotal: 9, schedules: [window], updateStrategy: rolling }, ''],
  ])('finds in %j: %s', (spec, expected) => {
    const provider: any = { metadata: { name: 'thing' }, spec: thingProvider() };
    const pool: any = {
      apiVersion: 'poolboy.gpte.redhat.com/v1',
      metadata: { name: 'things' },
      spec: { provider: { name: 'thing' }, ...spec },
    };
    const findings = lintPool(pool, { provider: () => provider });
    expect(findings.map(({ severity, field }) => `${severity} ${field}`).join()).toBe(expected);
  });
});
