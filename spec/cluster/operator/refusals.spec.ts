// What a real API server answers when a webhook or a grant is missing, and where the operator shows it.
import { expect, it } from 'vitest';
import { describeCluster, untilRefused, uniqueName } from '../../support/control-plane/describe.js';
import { freePorts } from '../../support/control-plane/processes.js';
import { Site } from '../../support/site.js';

const conditionOf = (object: any, type: string) => object.status?.conditions?.find((one: any) => one.type === type);
const provider = { name: 'thing' };

describeCluster('a refused write', (cluster) => {
  async function newSite(): Promise<Site> {
    const site = await Site.create(cluster);
    const override = { ...site.thing, metadata: { namespace: site.team } };
    await site.create('provider', 'thing', { template: { enable: true }, override });
    return site;
  }

  it.concurrent('R70: a failing webhook is named on the claim, without a round of retries', async (test) => {
    const site = await newSite();
    test.onTestFinished(() => site.stop());
    const [port] = await freePorts(1);
    const [configuration] = await cluster.apply([
      {
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: 'ValidatingWebhookConfiguration',
        metadata: { name: uniqueName('down') },
        webhooks: [
          {
            name: 'down.example.com',
            clientConfig: { url: `https://127.0.0.1:${port}` },
            rules: [
              {
                apiGroups: [`things.${site.names.domain}`],
                apiVersions: ['*'],
                resources: ['*'],
                operations: ['CREATE'],
              },
            ],
            sideEffects: 'None',
            admissionReviewVersions: ['v1'],
          },
        ],
      },
    ]);
    const probe = { ...site.thing, metadata: { generateName: 'probe-', namespace: site.team } };
    await untilRefused(() => cluster.api.create(probe), 'failed calling webhook');
    const operator = await site.run({ LOG_LEVEL: 'debug' });

    const claim = await site.create('claim', 'mine', { provider });
    const failing = await site.until(claim, (current) => conditionOf(current, 'Ready')?.reason === 'ApiUnavailable');
    expect(conditionOf(failing, 'Ready').message).toContain('the admission webhook "down.example.com" failed');
    expect(operator.output).not.toMatch(/webhook.*Retrying a request|Retrying a request.*webhook/);

    await site.delete(configuration);
    await site.until(claim, (current) => conditionOf(current, 'Ready').status === 'True');
  });

  it.concurrent("a missing grant on a scaling's status is named on the pool, which still refills", async (test) => {
    const site = await newSite();
    test.onTestFinished(() => site.stop());
    const user = uniqueName('operator');
    const plurals = ['claims', 'handles', 'pools', 'providers', 'watches'].map((name) => `resource${name}`);
    const resources = ['resourcepoolscalings', ...plurals.flatMap((plural) => [plural, `${plural}/status`])];
    await cluster.grant(user, [
      { apiGroups: [site.names.domain], resources, verbs: ['*'] },
      { apiGroups: ['', `things.${site.names.domain}`], resources: ['things', 'events', 'namespaces'], verbs: ['*'] },
    ]);
    const pool = await site.create('pool', 'warm', { minAvailable: 3, provider });
    await site.create('scaling', 'more', { resourcePool: { name: 'warm' }, count: 5 });
    await site.run({ KUBECONFIG: cluster.kubeconfigFor(user) });

    // The scaling's five are made together, before their count is refused.
    await site.until(pool, ({ status }) => status?.resourceHandleCount?.available === 5);
    await site.patch(pool, { spec: { minAvailable: 7 } });
    const filled = await site.until(pool, ({ status }) => status.resourceHandleCount.available === 7);
    expect(conditionOf(filled, 'Degraded')).toMatchObject({
      reason: 'Forbidden',
      message: expect.stringContaining('cannot patch resource "resourcepoolscalings/status"'),
    });
  });
});
