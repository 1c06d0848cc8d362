// Shard labels on a real API server, whose selectors, watch cache and admission policies are real.
import { expect, it, onTestFinished } from 'vitest';
import { labelFor } from '../../../actors/kernel/shard-label.js';
import { keyOf } from '../../../protocols/kubernetes/object.js';
import { claimShardKey } from '../../../protocols/messages/shard-keys.js';
import { describeCluster, eventually, uniqueName } from '../../support/control-plane/describe.js';
import { startNats } from '../../support/nats.js';
import { Site, type OperatorProcess } from '../../support/site.js';
import { thingProvider } from '../../support/world.js';

const ADMISSION = 'admissionregistration.k8s.io/v1';

describeCluster('shares', (cluster) => {
  it(
    'survive a rolling upgrade, an edited label, a policy, a kill and a rollback (R94 to R97)',
    { timeout: 240_000 },
    async () => {
      const [site, nats, strict] = await Promise.all([Site.create(cluster), startNats(), cluster.namespace('strict')]);
      onTestFinished(async () => void (await Promise.all([site.stop(), nats.stop()])));
      const { shard } = site.names.keys;
      const older = () => site.run({ NATS_URL: nats.url, SHARD_LABELS: 'false' });
      const newer = () => site.run({ NATS_URL: nats.url });
      const labelOf = (object) => object.metadata.labels?.[shard];

      const policy = uniqueName('no-labels');
      const rule = { apiGroups: [`things.${site.names.domain}`], apiVersions: ['*'], resources: ['things'] };
      await cluster.api.create<any>({
        ...{ apiVersion: ADMISSION, kind: 'ValidatingAdmissionPolicy', metadata: { name: policy } },
        spec: {
          matchConstraints: { resourceRules: [{ ...rule, operations: ['CREATE', 'UPDATE'] }] },
          validations: [{ expression: `request.namespace != '${strict}' || !has(object.metadata.labels)` }],
        },
      });
      await cluster.api.create<any>({
        ...{ apiVersion: ADMISSION, kind: 'ValidatingAdmissionPolicyBinding', metadata: { name: policy } },
        spec: { policyName: policy, validationActions: ['Deny'] },
      });
      for (const [name, namespace] of Object.entries({ thing: site.team, strict })) {
        const override = { ...site.thing, metadata: { name: 'thing-{{ guid }}', namespace } };
        await site.create('provider', name, thingProvider({ override }));
      }

      let made = 0;
      const claim = async (name: string) => {
        const created = await site.create('claim', `c${made++}`, { provider: { name } });
        return site.until(created, ({ status }) => status?.resources?.[0]?.state);
      };
      /** Every claim shows a change to its object. */
      async function follows(phase: string) {
        await Promise.all((await site.list(site.thing)).map((thing) => site.patch(thing, { status: { phase } })));
        for (const one of await site.list('claim'))
          await site.until(one, ({ status }) => status.resources[0].state.status?.phase === phase);
      }
      const everything = async () =>
        (await Promise.all([site.list('claim'), site.list('handle'), site.list(site.thing)])).flat();
      const essence = async () => (await everything()).map(({ metadata, spec }) => [metadata.uid, spec]);
      const areLabelled = () =>
        eventually(async () => {
          for (const object of await everything()) {
            const { name, namespace, annotations } = object.metadata;
            const owner = object.spec.resourceClaim?.name ?? annotations?.[site.names.keys.claimName] ?? name;
            const right = labelFor(claimShardKey(keyOf({ name: owner, namespace: site.team })));
            expect(labelOf(object), name).toBe(namespace === strict ? undefined : right);
          }
          return true;
        });

      const old: OperatorProcess = await older();
      const claims = await Promise.all([...Array(6).fill('thing'), 'strict', 'strict'].map(claim));
      await follows('Old');
      const before = await essence();
      const first = await newer();
      await follows('Mixed');
      await Promise.all([old.stop(), newer()]);
      await areLabelled();
      expect(await essence()).toEqual(before);

      await Promise.all(['thing', 'strict'].map(claim));
      const things = (await site.list(site.thing)).filter(labelOf);
      for (const [index, object] of [...claims, ...things].entries())
        await site.patch(object, { metadata: { labels: { [shard]: String(index) } } });
      await follows('Edited');
      await areLabelled();
      const grown = await essence();

      await first.stop('SIGKILL');
      await follows('Killed');
      await older();
      await site.operators[2]!.stop();
      await follows('Back');
      expect(await essence()).toEqual(grown);
    },
  );
});
