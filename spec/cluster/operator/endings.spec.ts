// Endings as an administrator meets them. Each case has an installation of its own, and they run side by side,
// since most of their time is spent showing that nothing happens.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { it as test, type TestContext } from 'vitest';
import { STRAY_GRACE_MS } from '../../../actors/rules/brake.js';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { describeCluster, until } from '../../support/control-plane/describe.js';
import { crdsFor, MAIN, Site } from '../../support/site.js';

const it = test.concurrent;
const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
const SLOW = { metadata: { finalizers: ['example.com/slow'] } };
const LET_GO = { metadata: { finalizers: null } };

const reasonOf = (object: any, type: string) =>
  object.status?.conditions?.find((one: any) => one.type === type)?.reason;
const isReady = (claim: any) =>
  claim.status?.conditions?.some(({ type, status }: any) => type === 'Ready' && status === 'True');
const uids = (objects: any[]) => objects.map(({ metadata }) => metadata.uid).sort();
const after = (ms: number) => toTimestamp(Date.now() + ms);

describeCluster('endings', (cluster) => {
  async function running({ onTestFinished }: TestContext, count: number, changes: object = {}) {
    const site = await Site.create(cluster);
    onTestFinished(() => site.stop());
    const operator = await site.run();
    const override = { ...site.thing, metadata: { name: 'thing-{{ guid }}', namespace: site.team } };
    const provider = await site.create('provider', 'thing', { template: { enable: true }, override, ...changes });
    const claim = (name: string, spec: object = {}, metadata?: object) =>
      site.create('claim', name, { provider: { name: 'thing' }, ...spec }, metadata);
    const made = await Promise.all(Array.from({ length: count }, (_, index) => claim(`c${index}`)));
    const claims = await Promise.all(made.map((one) => site.until(one, isReady)));
    await until(async () =>
      (await site.list('handle')).every(({ metadata }) => metadata.annotations[site.names.keys.references]),
    );
    // A restored claim is told from a new one by whole seconds, and a fast machine gets this far within one.
    await sleep(1000 - (Date.now() % 1000) + 50);
    return {
      ...{ site, operator, provider, claim, claims },
      handles: await site.list('handle'),
      things: await site.list(site.thing),
      thingOf: (owner: any) => cluster.api.get<any>(owner.status.resources[0].reference),
      vanish: (objects: any[]) =>
        Promise.all(objects.map((one) => site.patch(one, LET_GO).then(() => site.delete(one)))),
      restore: (objects: any[]) =>
        Promise.all(
          objects.map(({ apiVersion, kind, metadata: { name, namespace, labels, annotations }, spec }) =>
            cluster.api.create<any>({ apiVersion, kind, metadata: { name, namespace, labels, annotations }, spec }),
          ),
        ),
      poolkeeper: (args: string, input = '') =>
        new Promise<{ code: unknown; output: string }>((resolve) => {
          const child = execFile(process.execPath, [MAIN, ...args.split(' ')], { env: site.env }, (error, out, err) =>
            resolve({ code: error?.code ?? 0, output: out + err }),
          );
          child.stdin!.end(input);
        }),
    };
  }

  it('honours extensions made while it was down, without a provider, within the limits (H14, C30)', async (context) => {
    const { expect } = context;
    const limited = { vars: { most: '2h' }, lifespan: { maximum: '{{ most }}' } };
    const { site, operator, provider, claims, thingOf } = await running(context, 4, limited);
    const [lapsing, greedy, ...modest] = claims;
    await operator.stop();
    // As if the operator had been down past their ends.
    for (const handle of await site.list('handle'))
      await site.patch(handle, { spec: { lifespan: { end: after(-1000) } } });
    const end = after(3_600_000);
    await site.patch(greedy, { spec: { lifespan: { end: after(86_400_000) } } });
    for (const claim of modest) await site.patch(claim, { spec: { lifespan: { end } } });
    await site.delete(provider);
    await site.run();

    await site.untilGone(lapsing);
    for (const claim of modest) await site.until(claim, ({ status }) => status.lifespan.end === end);
    const limit = toTimestamp(Date.parse(greedy.status.lifespan.start) + 7_200_000);
    await site.until(greedy, ({ status }) => status.lifespan.end >= limit && status.lifespan.end <= after(7_200_000));
    expect(await Promise.all([greedy, ...modest].map(thingOf))).not.toContain(undefined);
  });

  it('extends a claim that a new required parameter has made invalid, and ends one that never bound (C30, C42)', async (context) => {
    const { site, provider, claim, claims } = await running(context, 1, { lifespan: { default: '1h' } });
    await site.patch(provider, { spec: { parameters: [{ name: 'team', required: true }] } });
    await site.until(claims[0], (one) => reasonOf(one, 'Degraded') === 'InvalidParameters');
    const end = after(86_400_000);
    await site.patch(claims[0], { spec: { lifespan: { end } } });
    await site.until(claims[0], ({ status }) => status.lifespan.end === end);

    const unbound = await site.until(await claim('unbound'), (one) => reasonOf(one, 'Bound') === 'InvalidParameters');
    await site.patch(unbound, { spec: { lifespan: { end: after(2000) } } });
    await site.untilGone(unbound);
  });

  it('holds handles without claims across a restart, pairs those that return, and releases the rest (H15)', async (context) => {
    const { expect } = context;
    const { site, operator, claims, handles, things, vanish, restore, poolkeeper } = await running(context, 5);
    await operator.stop();
    await vanish(claims);
    const second = await site.run();
    for (const handle of handles) await site.until(handle, (one) => reasonOf(one, 'Degraded') === 'Held');
    await second.stop('SIGKILL');
    await site.run();
    for (const claim of await restore(claims.slice(1))) await site.until(claim, isReady);
    await sleep(STRAY_GRACE_MS + 1000);
    expect(uids(await site.list(site.thing))).toEqual(uids(things));

    expect(await poolkeeper('status')).toMatchObject({
      code: 1,
      output: expect.stringContaining('It holds 1 environment '),
    });
    const asked = await poolkeeper('brake release', 'n\n');
    expect(asked).toMatchObject({
      code: 1,
      output: expect.stringMatching(/c0 +the claim +deletes handle guid-[^]*Nothing was released/),
    });
    expect(await poolkeeper('brake release --yes')).toMatchObject({
      code: 0,
      output: expect.stringContaining('Released 1.'),
    });
    await until(async () => (await site.list('handle')).length === 4 && (await site.list(site.thing)).length === 4);
    expect((await poolkeeper('brake list')).code).toBe(0);
    const elsewhere = '--operator-namespace mistyped';
    for (const args of [
      'brake relase',
      'brake release guid-a',
      `brake list ${elsewhere}`,
      `pause providers --all ${elsewhere}`,
    ])
      expect((await poolkeeper(args)).code, args).toBe(2);
  });

  for (const kind of ['claim', 'handle'] as const) {
    it(`loses nothing when the CRD of ${kind}s is deleted, and goes on after a restore (C41, H31)`, async (context) => {
      const { expect } = context;
      const { site, claims, handles, things, restore, poolkeeper } = await running(context, 2);
      const crd = crdsFor(site.names.domain).find((one: any) =>
        one.metadata.name.startsWith(`resource${kind}s.`),
      ) as any;
      await cluster.api.delete({ ...CRD, name: crd.metadata.name });
      await site.untilGone(crd);
      for (const other of kind === 'claim' ? handles : claims)
        await site.until(other, (one) => reasonOf(one, 'Degraded') === 'Held');
      await sleep(STRAY_GRACE_MS + 1000);
      expect(JSON.parse((await poolkeeper('status -o json')).output)).toMatchObject({
        held: [{}, {}],
        missingKinds: [crd.spec.names.kind],
      });

      await cluster.apply([crd]);
      await restore(kind === 'claim' ? claims : handles);
      for (const claim of claims) await site.until(claim, (one) => isReady(one) && !reasonOf(one, 'Degraded'));
      await until(async () => (await poolkeeper('brake list')).code === 0);
      expect(uids(await site.list(site.thing))).toEqual(uids(things));
    });
  }

  it('takes a restore of single pairs in either order while it runs, and lets one stray go (O20, H15)', async (context) => {
    const { expect } = context;
    const { site, claims, handles, things, vanish, restore, thingOf } = await running(context, 3);
    const handleOf = (claim: any) => handles.find(({ metadata }) => metadata.name === claim.status.resourceHandle.name);
    for (const [index, claim] of claims.slice(1).entries()) {
      const [first, second] = index === 0 ? [claim, handleOf(claim)] : [handleOf(claim), claim];
      await site.delete(claim);
      await site.untilGone(handleOf(claim));
      const thing = things.find(({ metadata }) => metadata.name === claim.status.resources[0].reference.name);
      await restore([{ ...thing, spec: { work: 'mine' } }]);
      await site.until((await restore([first]))[0], ({ status }) => status?.conditions);
      await restore([second]);
      expect((await thingOf(await site.until(claim, isReady))).spec).toEqual({ work: 'mine' });
    }
    await site.patch(claims[0], { metadata: { labels: { [site.names.keys.ignore]: 'true' } } });
    await vanish([claims[0]]);
    await site.untilGone(handleOf(claims[0]));
    expect(await thingOf(claims[0])).toBeUndefined();
  });

  it('follows a deletion to its end, counts it against maxTotal, and reports it when it is stuck (H33, C41)', async (context) => {
    const { expect } = context;
    const { site, claim, thingOf, poolkeeper } = await running(context, 0, { deletion: { timeout: '2s' } });
    await site.create('pool', 'seats', { provider: { name: 'thing' }, minAvailable: 0, maxTotal: 1 });
    const seat = (name: string) => claim(name, {}, { annotations: { [site.names.keys.poolName]: 'seats' } });
    await site.until(
      await site.fresh({ ...site.names.kinds.pool, metadata: { name: 'seats', namespace: site.names.namespace } }),
      ({ status }) => status,
    );
    const first = await site.until(await seat('first'), isReady);
    const thing = await site.patch(await thingOf(first), SLOW);
    const [handle] = await site.list('handle');
    await site.delete(first);
    await site.untilGone(first);
    const second = await seat('second');
    await site.until(handle, (one) => reasonOf(one, 'Degraded') === 'DeletionStuck');
    expect((await poolkeeper('status')).output.replace(/\s+/g, ' ')).toMatch(
      /DeletionStuck Thing .* finalizers example.com\/slow/,
    );
    expect(reasonOf(await site.fresh(second), 'Bound')).toBe('WaitingForPool');
    await site.patch(thing, LET_GO);

    const next = await site.patch(await thingOf(await site.until(second, isReady)), SLOW);
    await cluster.api.delete({ ...site.names.kinds.claim, ...second.metadata }, { propagationPolicy: 'Foreground' });
    await until(async () => (await site.list('handle')).some((one) => reasonOf(one, 'Degraded') === 'DeletionStuck'));
    expect(await site.fresh(second)).toBeDefined();
    await site.patch(next, LET_GO);
    await site.untilGone(second);
  });

  it('deletes in reverse order, keeps what is to be kept, and need not wait (H31)', async (context) => {
    const { expect } = context;
    const { site, claim } = await running(context, 0);
    const part = (name: string, deletion: object, links: string[] = []) =>
      site.create('provider', name, {
        override: { ...site.thing, metadata: { name, namespace: site.team, ...SLOW.metadata } },
        linkedResourceProviders: links.map((link) => ({ name: link })),
        deletion,
      });
    await part('volume', { policy: 'Keep' });
    await part('database', { wait: false });
    await part('app', { order: 'Reverse' }, ['database', 'volume']);
    await site.delete(await site.until(await claim('a', { provider: { name: 'app' } }), isReady));
    const going = async () => (await site.list(site.thing)).filter(({ metadata }) => metadata.deletionTimestamp);
    await until(async () => (await site.list('claim')).length === 0 && (await going()).length > 0);
    expect((await going()).map(({ metadata }) => metadata.name)).toEqual(['app']);
    await site.patch((await going())[0], LET_GO);
    await until(async () => (await site.list('handle')).length === 0);
    const left = (await site.list(site.thing)).map(({ metadata }) => [
      metadata.name,
      Boolean(metadata.deletionTimestamp),
    ]);
    expect(left).toEqual([
      ['database', true],
      ['volume', false],
    ]);
  });

  it('follows objects through another version when theirs is retired (H21, H31)', async (context) => {
    const { expect } = context;
    const { site, provider, claims, things } = await running(context, 2);
    const group = site.thing.apiVersion.split('/')[0];
    const crd = await cluster.api.get<any>({ ...CRD, name: `things.${group}` });
    const [v1] = crd.spec.versions;
    await site.patch(crd, {
      spec: {
        versions: [
          { ...v1, served: false },
          { ...v1, name: 'v2', storage: false },
        ],
      },
    });
    const v2 = { ...site.thing, apiVersion: `${group}/v2` };
    await site.until(claims[1], (one) => reasonOf(one, 'Degraded') === 'KindNotServed');
    await site.delete(claims[0]);
    await until(async () => (await site.list(v2)).length === 1);
    await site.patch(provider, { spec: { override: v2 } });
    const moved = await site.until(claims[1], (one) => isReady(one) && !reasonOf(one, 'Degraded'));
    expect(moved.status.resources[0].reference.apiVersion).toBe(v2.apiVersion);
    expect(uids(things)).toContain(moved.status.resources[0].state.metadata.uid);
    await site.delete(claims[1]);
    await until(async () => (await site.list(v2)).length === 0);
  });

  it('does not hand out a handle whose object is terminating (P43)', async (context) => {
    const { expect } = context;
    const { site, claim, thingOf } = await running(context, 0, { readinessCheck: 'metadata.name is defined' });
    const pool = await site.create('pool', 'warm', { provider: { name: 'thing' }, minAvailable: 2 });
    const { status } = await site.until(pool, (one) => one.status?.resourceHandleCount?.ready === 2);
    const [first, second] = status.resourceHandles.map(({ name }: any) => name);
    const handle = await cluster.api.get<any>(site.names.reference('handle', first));
    await site.delete(await site.patch(await thingOf(handle), SLOW));
    await site.until(pool, (one) => one.status.resourceHandleCount.ready === 1);
    expect(reasonOf(await site.fresh(handle), 'Ready')).toBe('Terminating');
    expect((await site.until(await claim('a'), isReady)).status.resourceHandle.name).toBe(second);
  });

  it('neither builds, updates nor expires for a paused provider, and still binds what is warm (P48)', async (context) => {
    const { expect } = context;
    const { site, provider, claim, claims, thingOf, poolkeeper } = await running(context, 1, {
      updateFilters: [{ pathMatch: '/spec' }],
    });
    const warm = await site.until(await site.create('handle', 'guid-warm', { provider: { name: 'thing' } }), isReady);
    expect(await poolkeeper('pause provider/thnig')).toMatchObject({
      code: 2,
      output: expect.stringContaining('did you mean thing?'),
    });
    expect(await poolkeeper('pause provider thing')).toEqual({ code: 0, output: 'ResourceProvider thing paused\n' });
    expect((await site.until(await claim('warm'), isReady)).status.resourceHandle.name).toBe(warm.metadata.name);
    const cold = await site.until(await claim('cold'), (one) => reasonOf(one, 'Bound') === 'Paused');
    await site.patch(provider, { spec: { override: { spec: { edited: true } } } });
    const end = after(-1000);
    await site.patch(claims[0], { spec: { lifespan: { end } } });
    await site.until(claims[0], ({ status }) => status.lifespan.end === end);
    await sleep(1000);
    expect((await thingOf(claims[0])).spec).toBeUndefined();

    expect((await poolkeeper('resume thing')).code).toBe(0);
    await site.untilGone(claims[0]);
    await site.until(cold, isReady);
    await until(async () => (await thingOf(warm)).spec?.edited === true);
  });
});
