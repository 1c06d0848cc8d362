import { expect, it, onTestFinished } from 'vitest';
import { command as status } from '../../../bootstrap/commands/status.js';
import { runCommand } from '../../bootstrap/commands/run-command.js';
import { describeCluster, eventually, uniqueName } from '../../support/control-plane/describe.js';
import { Site } from '../../support/site.js';

describeCluster('LEADER_ELECTION', (cluster) => {
  it('R59: has one replica work, and the standby take over when it leaves or dies', async () => {
    const site = await Site.create(cluster);
    onTestFinished(() => site.stop());
    const { domain, namespace } = site.names;
    const users = [0, 1, 2].map(() => uniqueName('operator'));
    const leases = { apiGroups: ['coordination.k8s.io'], resources: ['leases'] };
    const rules = [
      { apiGroups: [domain, `things.${domain}`], resources: ['*'], verbs: ['*'] },
      { apiGroups: [''], resources: ['namespaces', 'events'], verbs: ['get', 'create'] },
      { ...leases, verbs: ['create'] },
      { ...leases, resourceNames: [`poolkeeper.${domain}`], verbs: ['get', 'update'] },
    ];
    await Promise.all(users.map((user) => cluster.grant(user, rules)));
    const run = (index: number) =>
      site.run({ LEADER_ELECTION: 'true', KUBECONFIG: cluster.kubeconfigFor(users[index]!) });
    const provider = { name: 'thing' };
    const override = { ...site.thing, metadata: { namespace: site.team } };
    await site.create('provider', 'thing', { template: { enable: true }, override });
    const serves = async (name: string) =>
      site.until(await site.create('claim', name, { provider }), (claim) => claim.status?.resourceHandle);
    const flags = ['--kubeconfig', cluster.kubeconfig, '--domain', domain, '--operator-namespace', namespace];

    const [first, second] = [await run(0), await run(1)];
    await site.create('pool', 'warm', { minAvailable: 3, provider });
    await serves('one');
    expect((await runCommand(status, ...flags)).stdout).toContain('replica-0 leads.');
    expect(cluster.requestsOf(users[1]!).filter(({ verb }) => !['get', 'list', 'watch'].includes(verb))).toEqual([]);

    await first.stop();
    expect(first.child.exitCode).toBe(0);
    await serves('two');
    await run(2);
    await second.stop('SIGKILL');
    await serves('three');
    expect((await runCommand(status, ...flags)).stdout).toContain('replica-2 leads.');
    await eventually(async () => expect(await site.list('handle')).toHaveLength(6));
  });
});
