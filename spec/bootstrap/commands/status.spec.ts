import { describe, expect, it } from 'vitest';
import { ShardedGroup } from '../../../actors/sharding/sharded-group.js';
import { line, screenOf, span, table } from '../../../bootstrap/commands/layout.js';
import { followHoldings, readHoldings } from '../../../bootstrap/commands/status/holdings.js';
import { overviewOf } from '../../../bootstrap/commands/status/overview.js';
import { followReplicas, troubleWith, unknownReplicas } from '../../../bootstrap/commands/status/replicas.js';
import { bar, statusText } from '../../../bootstrap/commands/status/text.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { noMetrics } from '../../../protocols/runtime/metrics.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import { MemoryNetwork } from '../../../protocols/testing/memory-network.js';
import { claimManifest, claimRef, poolManifest, poolRef, QUOTA_CRDS } from '../../support/quota/objects.js';
import { HOUR, MINUTE, SECOND, THING, thingProvider, World } from '../../support/world.js';
import { PIPE, readerOf, settled, status } from './views.js';

const THINGS = { provider: { name: 'thing' } };

async function withPool(pool: object = {}) {
  const world = await World.start();
  await world.create('provider', 'thing', thingProvider());
  await world.create('pool', 'things', { minAvailable: 4, ...THINGS, ...pool });
  return world;
}

describe('poolkeeper status', () => {
  it('finds the operator, and shows levels and the claims that wait, worst first', async () => {
    const world = await withPool({ maxUnready: 3 });
    await world.setPhase('Ready', world.list(THING).slice(0, 1));
    await world.create('claim', 'served', THINGS);
    await world.create('claim', 'later', { ...THINGS, lifespan: { start: world.in(HOUR) } });
    await world.advance(MINUTE);
    await world.create('claim', 'typo', { provider: { name: 'thign' } });
    await world.advance(5 * SECOND);

    const { text, ok } = await status(world);
    expect(text.split('\n')).toEqual([
      'Pools in poolboy',
      '  NAME    LEVEL         READY  BUILDING  BOUND  STATE',
      '  things  ▒▒▒▒▒▒▒▒▒···  0/4    3         1      filling',
      '    MaxUnready: 0 of 4 handles are ready; maxUnready allows no more until one passes its readinessCheck',
      '',
      'Replicas',
      '  Not known.',
      '',
      'Claims in all namespaces: 1 ready, 1 waiting, 1 failing',
      '  CLAIM       FOR   REASON',
      '  team/typo   5s    ProviderNotFound  ResourceProvider (thign) not found',
      '  team/later  1m5s  NotStarted        The lifespan starts at 2031-04-09T10:00:00Z',
      '  For the details of one: poolkeeper explain team/typo',
    ]);
    expect(ok).toBe(false);
    await world.delete(world.get('claim', 'typo'));
    expect((await status(world)).ok).toBe(true);
  });

  it('lists quota pools where there are any, and counts overuse as trouble', async () => {
    const world = await World.start();
    expect((await status(world)).overview.quotaPools).toBeUndefined();
    for (const crd of QUOTA_CRDS) world.server.create(crd);
    world.server.create(poolManifest('budget', { pods: '4' }));
    expect((await status(world)).ok).toBe(true);

    const overused = { type: 'Overused', status: 'True', reason: 'UsageAboveQuota', message: 'too many pods' };
    const allocation = { hard: { pods: '4' }, used: { pods: '3' } };
    const conditions = [{ ...overused, lastTransitionTime: world.in(0) }];
    world.server.patch(poolRef('budget'), { status: { allocation, conditions } }, { subresource: 'status' });
    const { text, ok } = await status(world);
    expect(text).toContain(
      'Quota pools\n  NAME    STATE     GRANTED\n  budget  overused  pods 3/4\n    too many pods\n',
    );
    expect(ok).toBe(true);
  });

  it('shows a refused quota claim under its pool', async () => {
    const world = await World.start();
    for (const crd of QUOTA_CRDS) world.server.create(crd);
    world.server.create(poolManifest('gpus', { gpu: '4' }));
    for (const [name, holds, reason] of [
      ['refused', 'True', 'QuotaRefused'],
      ['granted', 'False', 'NoExhaustions'],
    ]) {
      world.server.create(claimManifest('team', name!, { gpu: '1' }, 'gpus'));
      const conditions = [
        { type: 'Exhausted', status: holds, reason, message: 'why', lastTransitionTime: world.in(0) },
      ];
      world.server.patch(claimRef('team', name!), { status: { conditions } }, { subresource: 'status' });
    }
    const { text, overview } = await status(world);
    expect(text).toMatch(/ gpus .*\n {4}team\/refused QuotaRefused: why\n/);
    expect(overview.quotaPools![0]!.notGranted).toEqual([
      { claim: 'team/refused', pool: 'gpus', reason: 'QuotaRefused', message: 'why' },
    ]);
  });

  it('counts unhealthy handles, and calls their pool failing', async () => {
    const world = await withPool();
    await world.setPhase('Ready');
    await world.setPhase('Failed', world.list(THING).slice(0, 1));
    await world.advance(MINUTE);
    const { pools, text, ok } = await status(world);
    expect(pools).toMatchObject([{ ready: 3, building: 0, unhealthy: 1, state: 'failing', reason: 'Unhealthy' }]);
    expect(text).toContain('█████████×××');
    expect(ok).toBe(false);
  });

  it.each<[string, object, RegExp]>([
    [
      'an open schedule',
      { schedules: [{ cron: '0 8 * * *', duration: '9h', minAvailable: 6 }] },
      /0\/6[^]*Schedule sets the minimum to 6: .*open until/,
    ],
    [
      'a closed schedule',
      { schedules: [{ cron: '0 20 * * *', duration: '1h', minAvailable: 6 }] },
      /0\/4[^]*1 schedule, not raising/,
    ],
    ['autoscale', { autoscale: { maxAvailable: 9, targetHitRate: 0.9 } }, /Autoscale asks for \d+: \w/],
    ['maxAvailable and maxTotal', { maxAvailable: 5, maxTotal: 8 }, /at most 5 unbound\n *4 of maxTotal 8 in use/],
    ['readinessTimeout', { readinessTimeout: '1m' }, /failing\n *ReadinessTimeout: /],
  ])('knows %s', async (_, pool, expected) => {
    const world = await withPool(pool);
    await world.advance(90 * SECOND);
    expect((await status(world)).text).toMatch(expected);
  });

  it('counts outdated handles', async () => {
    const world = await withPool({ updateStrategy: { type: 'Keep' } });
    await world.patch(world.get('provider', 'thing'), { spec: { override: { spec: { image: 'v2' } } } });
    await world.advance(MINUTE);
    expect((await status(world)).text).toContain('4 of 4 handles are outdated');
  });

  it('lists a provider whose condition says that it is broken', async () => {
    const world = await withPool();
    await world.stop();
    const conditions = [
      { type: 'Ready', status: 'False', reason: 'TemplateError', message: 'bad', lastTransitionTime: world.in(0) },
    ];
    await world.patch(world.get('provider', 'thing'), { status: { conditions } });
    expect(await status(world)).toMatchObject({
      ok: false,
      text: expect.stringContaining('Providers: 1 of 1 failing\n  thing  TemplateError  bad'),
    });
  });

  it('shows a tenant their own claims, and says what it may not see', async () => {
    const world = await withPool();
    await world.create('claim', 'mine', THINGS);
    await world.create('claim', 'theirs', THINGS, { namespace: 'things' });
    const { pools, text } = await status(
      world,
      readerOf(world, ({ namespace, resource }) => namespace === 'team' && resource === 'resourceclaims'),
    );
    expect(pools).toBeNull();
    expect(text).toMatch(/You may not list them[^]*Claims in team: 1 provisioning/);
    await expect(
      status(
        world,
        readerOf(world, () => false),
      ),
    ).rejects.toThrow('you may list neither');
  });

  it('lists twenty claims unless asked for all', async () => {
    const world = await World.start();
    for (let index = 0; index < 23; index++) await world.create('claim', `claim-${index}`, THINGS);
    const { overview, text } = await status(world);
    expect(text).toContain('And 3 more, which --all lists.');
    expect(statusText(PIPE, overview, 0, true).filter((row) => row.includes('ProviderNotFound'))).toHaveLength(23);
  });

  it('follows changes through watches alone, and says when they are broken', async () => {
    const world = await withPool();
    const reader = readerOf(world);
    const following = followHoldings(reader.api, await settled(world, readHoldings(reader, undefined)));
    const now = () => overviewOf(following.current(), unknownReplicas(''), world.clock.now());
    await world.advance(SECOND);
    world.server.requests.length = 0;

    await world.setPhase('Ready');
    const claim = await world.create('claim', 'mine', THINGS);
    await world.advance(2 * MINUTE);
    expect(now()).toMatchObject({ pools: [{ ready: 3, building: 1, bound: 1 }], claims: { counts: { ready: 1 } } });
    await world.delete(claim);
    expect(now()).toMatchObject({ pools: [{ bound: 0 }], claims: { counts: { ready: 0 } } });
    expect(world.server.count(({ client, verb }) => client === 'user' && verb !== 'watch')).toBe(0);

    reader.transport.disconnect();
    await world.advance(10 * SECOND);
    expect(following.trouble()).toBeDefined();
    reader.transport.reconnect();
    await world.advance(MINUTE);
    expect(following.trouble()).toBeUndefined();
  });

  it('follows replicas as they join and die, and as NATS goes', async () => {
    const clock = new ManualClock();
    const runtime = { clock, random: seededRandom(1), log: silentLogger, metrics: noMetrics };
    const network = new MemoryNetwork(runtime);
    const replicas = followReplicas(network.connect('observer'), clock);
    expect(replicas().nats).toBe('unknown');
    await clock.advance(5 * SECOND);
    expect(troubleWith(replicas())).toMatch(/^No replica/);

    for (const identity of ['a', 'b'])
      void new ShardedGroup({ runtime, identity, bus: network.connect(identity) }).join();
    await clock.advance(10 * SECOND);
    expect(replicas().members.map(({ state }) => state)).toEqual(['active', 'active']);
    expect(troubleWith(replicas())).toBeUndefined();
    network.crash('a');
    await clock.advance(10 * SECOND);
    expect(replicas().members).toMatchObject([{ state: 'silent' }, { state: 'active', shards: 256 }]);
    network.down();
    await clock.advance(10 * SECOND);
    expect(troubleWith(replicas())).toMatch(/^NATS does not answer/);
  });
});

describe('layout', () => {
  it('keeps a bar at one width, and rounds no part away', () => {
    const drawn = (...amounts: number[]) =>
      line(PIPE, ...bar(amounts.map((amount, index) => [amount, 'abc'[index]!, 'dim'])));
    expect([drawn(1000, 1, 1), drawn(1, 1, 1), drawn(0, 5, 0), drawn(0)]).toEqual([
      'aaaaaaaaaabc',
      'aaaabbbbcccc',
      'b'.repeat(12),
      '·'.repeat(12),
    ]);
  });

  it('wraps the last column on a terminal only, and under its row where that is narrow', () => {
    const rows = [['name', 'word '.repeat(10).trim()]] as const;
    const on = (columns: number) => table(screenOf({ isTTY: true, columns }), rows);
    expect(table(PIPE, rows)).toHaveLength(1);
    expect(on(42)).toEqual([`  name  ${'word '.repeat(7).trim()}`, '        word word word']);
    expect(on(31)).toEqual(['  name', '      word word word word word', '      word word word word word']);
  });

  it('gives spans in at most two units', () => {
    expect([-5, 999, 61_000, HOUR + SECOND, 50 * HOUR].map(span)).toEqual(['0s', '0s', '1m1s', '1h', '2d2h']);
  });
});
