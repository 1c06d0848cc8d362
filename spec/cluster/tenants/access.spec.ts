// Access rules on a real API server, where the watch on namespaces, its grant and the ledger's conflicts are real.
import { expect, it, onTestFinished } from 'vitest';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { describeCluster, eventually, uniqueName } from '../../support/control-plane/describe.js';
import { startNats } from '../../support/nats.js';
import { thingProvider } from '../../support/world.js';
import { reasonOf, Tenancy } from './tenancy.js';

const WANTED = { spec: { provider: { name: 'thing' } } };

describeCluster('access', (cluster) => {
  async function offering(access?: object[]) {
    const t = await Tenancy.create(cluster);
    onTestFinished(() => t.site.stop());
    const override = { ...t.site.thing, metadata: { name: 'thing-{{ guid }}', namespace: t.lab } };
    return { t, provider: await t.site.create('provider', 'thing', thingProvider({ override, access })) };
  }

  it("needs no new grant until there is a rule, and then follows the namespace's labels (C45)", async () => {
    const { t, provider } = await offering();
    const user = uniqueName('operator');
    const { domain } = t.site.names;
    await cluster.grant(user, [
      { apiGroups: [domain, `things.${domain}`], resources: ['*'], verbs: ['*'] },
      { apiGroups: [''], resources: ['namespaces', 'events'], verbs: ['get', 'create'] },
    ]);
    await t.site.run({ KUBECONFIG: cluster.kubeconfigFor(user) });
    await t.shows(await t.claim(WANTED, 'before'), 'Bound');
    expect(cluster.requestsOf(user).filter(({ code, resource }) => code === 403 || resource === 'leases')).toEqual([]);

    await cluster.grant(user, [{ apiGroups: [''], resources: ['namespaces'], verbs: ['list', 'watch'] }]);
    await t.site.patch(provider, { spec: { access: [{ namespaceSelector: { matchLabels: { tier: 'gold' } } }] } });
    await t.site.until(provider, ({ status }) => status?.conditions[0].observedGeneration === 2);
    const claim = await t.shows(await t.claim(WANTED, 'after'), 'AccessDenied');
    const namespace = { apiVersion: 'v1', kind: 'Namespace', name: t.site.team };
    await cluster.api.patch(namespace, { metadata: { labels: { tier: 'gold' } } });
    await t.shows(claim, 'Bound');
  });

  it(
    'gives 200 claims at once exactly 5, on 3 replicas with one killed midway (I9)',
    { timeout: 180_000 },
    async () => {
      const nats = await startNats();
      onTestFinished(() => nats.stop());
      const { t } = await offering([{ namespaceSelector: {}, maxClaims: 5 }]);
      const replicas = await Promise.all([1, 2, 3].map(() => t.site.run({ NATS_URL: nats.url })));
      const shardsOf = ({ output }) => Number([...output.matchAll(/"shards":(\d+)/g)].at(-1)?.[1]);
      await eventually(() => replicas.every((replica) => shardsOf(replica) > 50 && shardsOf(replica) < 120));

      const bound = new Map<string, any>();
      let [most, killed] = [0, undefined as Promise<void> | undefined];
      const watch = cluster.api.watch<any>(
        t.site.names.kinds.claim,
        {},
        {
          listing: () => {},
          listed: () => {},
          trouble: () => {},
          changed: (type, claim) => {
            if (type === 'DELETED') bound.delete(claim.metadata.name);
            else if (claim.status?.resourceHandle) bound.set(claim.metadata.name, claim);
            most = Math.max(most, bound.size);
            if (most > 0) killed ??= replicas[0]!.stop('SIGKILL');
          },
        },
      );
      onTestFinished(() => watch.stop());
      const settled = (total: number) =>
        eventually(
          async () => {
            const reasons = (await t.site.list('claim')).map((claim) => reasonOf(claim)).sort();
            expect(reasons).toEqual([...Array(5).fill('Bound'), ...Array(total - 5).fill('LimitReached')]);
          },
          { intervalMs: 500 },
        );

      await Promise.all(Array.from({ length: 200 }, (_, index) => t.claim(WANTED, `claim-${index}`)));
      await settled(200);
      await Promise.all([...bound.values()].map((claim) => t.tenant.delete(referenceTo(claim))));
      await settled(195);
      expect([most, replicas[0]!.child.signalCode]).toEqual([5, 'SIGKILL']);
      await eventually(async () => expect(await t.site.list(t.site.thing)).toHaveLength(5));
      await eventually(async () => expect(await t.site.list('handle')).toHaveLength(5));
    },
  );
});
