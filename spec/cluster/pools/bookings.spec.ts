// Sets on a real API server, with three replicas that have only the rights that the chart gives them.
import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { render } from '../../support/chart/helm.js';
import { describeCluster, eventually, findProgram, uniqueName } from '../../support/control-plane/describe.js';
import { startNats } from '../../support/nats.js';
import { MAIN, Site } from '../../support/site.js';
import { HOUR, thingProvider } from '../../support/world.js';

const BUILD_MS = 1000;
const RBAC = 'rbac.authorization.k8s.io';

describeCluster('bookings', (cluster) => {
  let site: Site;
  let nats: Awaited<ReturnType<typeof startNats>>;
  let tenant: string;
  const watches: { stop(): void }[] = [];
  const follow = (kind, changed) =>
    watches.push(cluster.api.watch(kind, {}, { listing() {}, listed() {}, trouble() {}, changed }));
  const kubectl = async (...args: string[]) =>
    promisify(execFile)((await findProgram('kubectl'))!, ['-n', site.team, ...args], {
      env: { KUBECONFIG: tenant, HOME: dirname(tenant) },
    });
  const book = (name: string, spec: object, namespace = site.team) =>
    site.create('claimSet', name, spec, { namespace });
  const seatsOf = async ({ metadata }) =>
    (await site.list('claim')).filter((claim) => claim.metadata.ownerReferences?.[0].uid === metadata.uid);
  const readiness = ({ status }) => status?.conditions?.find(({ type }) => type === 'Ready');

  beforeAll(async () => {
    [site, nats] = await Promise.all([Site.create(cluster), startNats()]);
    const [operator, organiser] = [uniqueName('operator'), uniqueName('organiser')];
    const managedKinds = [{ apiGroups: [`things.${site.names.domain}`], resources: ['things'] }];
    const chart = await render({ operatorDomain: { name: site.names.domain }, deploy: false, rbac: { managedKinds } });
    const grant = (user: string, role: string) => [
      { ...chart.all('ClusterRole').find(({ metadata }) => metadata.name === role), metadata: { name: user } },
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRoleBinding',
        metadata: { name: user },
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: user },
        subjects: [{ apiGroup: RBAC, kind: 'User', name: user }],
      },
    ];
    await cluster.apply([...grant(operator, 'poolboy'), ...grant(organiser, 'poolboy-tenant')]);
    tenant = cluster.kubeconfigFor(organiser);

    const override = { ...site.thing, metadata: { name: 'thing-{{ guid }}', namespace: site.team } };
    for (const name of ['workshop', 'gpu'])
      await site.create('provider', name, thingProvider({ override, lifespan: { default: '1h', maximum: '8h' } }));
    follow(site.thing, (type, thing) => {
      const finish = () => site.patch(thing, { status: { phase: 'Ready' } }).catch(() => undefined);
      if (type === 'ADDED') setTimeout(finish, BUILD_MS);
    });
    const env = { NATS_URL: nats.url, KUBECONFIG: cluster.kubeconfigFor(operator) };
    await Promise.all([site.run(env), site.run(env), site.run(env)]);
  });

  afterAll(async () => {
    watches.forEach((watch) => watch.stop());
    await site?.stop();
    await nats?.stop();
  });

  it('has all 40 seats ready at the start, while another namespace claims as fast as it can (B4, B5)', async () => {
    const provider = { name: 'workshop' };
    await site.create('pool', 'workshop', { provider, minAvailable: 10 });
    const startMs = Math.ceil(Date.now() / 1000) * 1000 + HOUR / 4 + 2000;
    const [start, end] = [toTimestamp(startMs), toTimestamp(startMs + 8 * HOUR)];

    const namespace = await cluster.namespace('script');
    const grabbed: any[] = [];
    let isOver = false;
    const script = (async () => {
      while (!isOver) {
        const claim = await site.create('claim', `job-${grabbed.length}`, { provider }, { namespace });
        grabbed.push(await site.until(claim, ({ status }) => status?.resourceHandle));
      }
    })();
    await eventually(() => grabbed.length > 0);
    const spec = { count: 40, template: { spec: { provider } }, start, end, leadTime: '15m', allOrNothing: true };
    const set = await book('morning', spec);
    await kubectl('wait', `resourceclaimsets.${site.names.domain}/morning`, '--for=condition=Ready', '--timeout=90s');
    const before = grabbed.length;
    await eventually(() => grabbed.length > before + 2);
    isOver = true;
    await script;

    const seats = await seatsOf(set);
    expect(seats.map((seat) => readiness(seat).status)).toEqual(Array(40).fill('True'));
    for (const { status } of seats) expect(status.lifespan).toMatchObject({ start, end });
    const handles = [...seats, ...grabbed].map(({ status }) => status.resourceHandle.name);
    expect(new Set(handles).size).toBe(handles.length);

    await expect(site.patch(set, { spec: { start: toTimestamp(startMs + HOUR) } })).rejects.toThrow(
      /start cannot be changed/,
    );
    await expect(site.patch(set, { spec: { count: 1001 } })).rejects.toThrow(/less than or equal to 1000/);
    await kubectl('scale', `resourceclaimsets.${site.names.domain}/morning`, '--replicas=39');
    await site.until(set, ({ status }) => status.seats === 39 && status.ready === 39);
    const explain = [MAIN, 'explain', 'pkset/morning', '-n', site.team];
    const { stdout } = await promisify(execFile)(process.execPath, explain, {
      env: { ...site.env, KUBECONFIG: tenant },
    });
    expect(stdout).toContain('39 of 39 seats are ready');
  }, 150_000);

  it('gives one of two sets all its seats and the other none, with a replica killed midway (B6)', async () => {
    const provider = { name: 'gpu' };
    await site.create('pool', 'gpu', { provider, minAvailable: 2, maxTotal: 12 });
    const spec = { count: 8, template: { spec: { provider, pools: ['gpu'] } }, allOrNothing: true };
    const everBound = new Set<string>();
    let killed: Promise<void> | undefined;
    follow(site.names.kinds.claim, (_, { metadata, spec, status }) => {
      if (spec.provider.name !== 'gpu' || !status?.resourceHandle) return;
      everBound.add(metadata.ownerReferences[0].name);
      const isTheirs = ({ output }) =>
        new RegExp(`"name":"${metadata.ownerReferences[0].name}".*Its turn`).test(output);
      killed ??= eventually(() => site.operators.find(isTheirs) ?? null).then((owner) => owner.stop('SIGKILL'));
    });
    const rival = await cluster.namespace('rival');
    const sets = await Promise.all([book('red', spec), book('blue', spec, rival)]);

    await eventually(() => killed !== undefined);
    await killed;
    const [winner, loser] = everBound.has('red') ? sets : sets.toReversed();
    await site.until(winner, ({ status }) => status.bound === 8 && !status.admission);
    await site.until(loser, (set) => /leaves no room for 8 more/.test(readiness(set)?.message));
    expect([...everBound]).toEqual([winner.metadata.name]);

    await site.delete(winner);
    await site.until(loser, (set) => readiness(set).status === 'True');
  }, 150_000);
});
