// `status`, `explain` and `render` on the examples, against a real API server and a real `poolkeeper run`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isUsable } from '../../../actors/rules/handle/status.js';
import { runWorkloads } from '../../support/kubelet.js';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { command as explain } from '../../../bootstrap/commands/explain.js';
import { command as render } from '../../../bootstrap/commands/render.js';
import { command as status } from '../../../bootstrap/commands/status.js';
import { DEFAULT_DOMAIN } from '../../../protocols/api/names.js';
import { runCommand } from '../../bootstrap/commands/run-command.js';
import { describeCluster, eventually, readManifests, uniqueName } from '../../support/control-plane/describe.js';
import { MAIN, Site } from '../../support/site.js';

describeCluster('the command line', (cluster) => {
  let site: Site;
  const flags = (kubeconfig = cluster.kubeconfig) => ['--kubeconfig', kubeconfig, '--domain', site.names.domain];
  const older = { provider: { name: 'preview', parameterValues: { postgres: 16 } }, disableCreation: true };
  let stopWorkloads: () => Promise<void>;

  beforeAll(async () => {
    site = await Site.create(cluster);
    const examples = readManifests('deploy/examples').map((manifest) => ({
      ...manifest,
      apiVersion: manifest.apiVersion.replace(DEFAULT_DOMAIN, site.names.domain),
    }));
    const [pool] = (await cluster.apply(examples.slice(0, -1), site.names.namespace)).slice(-1);
    await site.run();
    stopWorkloads = runWorkloads(cluster.api, site.names.domain);
    await site.until(pool, (it) => it.status?.readyHandles === 3);
    const [claim] = await cluster.apply(examples.slice(-1), site.team);
    await site.until(claim, (it) => it.status?.ready && it.status.outputs);
    await eventually(async () => (await site.list('handle')).filter(isUsable).length === 4);
    await site.until(await site.create('claim', 'picky', older), (it) => it.status?.conditions);
  });
  afterAll(() => Promise.all([stopWorkloads?.(), site?.stop()]));

  it('serves the example claim warm, with its branch set and its password left out of the status', async () => {
    const [claim] = await site.list('claim');
    expect(claim.status.resources[0].state.metadata.annotations.branch).toBe('fix-1');
    expect(claim.status.resources[4].state.subjects[0].name).toBe(`system:serviceaccounts:${site.team}`);
    expect(claim.status.resourcePool.name).toBe('previews');
    expect(claim.status.resources[1].state).toMatchObject({ kind: 'Secret' });
    expect(claim.status.resources[1].state).not.toHaveProperty('data');
  });

  it('shows the status, finding the operator’s namespace by itself', async () => {
    const { code, stdout } = await runCommand(status, ...flags());
    expect(stdout).toMatch(/previews +█{12} +3\/3 +0 +1 +filled[^]*Not known without NATS[^]*picky .*WaitingForHandle/);
    expect(code).toBe(0);
  });

  it('explains a claim down to the field, and with its events', async () => {
    const { stdout } = await runCommand(explain, 'picky', '-n', site.team, ...flags());
    expect(stdout).toContain('database: /parameters/postgres is 17, and the claim wants 16');
    const cold = await site.create('claim', 'cold', { provider: older.provider });
    await eventually(async () => {
      const { stdout } = await runCommand(explain, `${site.team}/cold`, '-o', 'json', ...flags());
      const events = expect.arrayContaining([expect.objectContaining({ reason: 'ColdBuild' })]);
      expect(JSON.parse(stdout)).toMatchObject({ state: 'ready', events });
    });
    await site.delete(cold);
    await site.untilGone(cold);
  });

  it('answers a tenant whose only right is to get claims', async () => {
    const tenant = uniqueName('tenant');
    await cluster.grant(tenant, [{ apiGroups: [site.names.domain], resources: ['resourceclaims'], verbs: ['get'] }]);
    const { stdout, code } = await runCommand(
      explain,
      'picky',
      '-n',
      site.team,
      ...flags(cluster.kubeconfigFor(tenant)),
    );
    expect(stdout).toMatch(
      /WaitingForHandle[^]*database was built with other values, at \/parameters\/postgres[^]*Not compared: you may not list/,
    );
    expect(code).toBe(0);
  });

  it('renders what the server holds, status and all', async () => {
    const path = join(cluster.address.folder, `${uniqueName('export')}.json`);
    writeFileSync(path, JSON.stringify([...(await site.list('provider')), ...(await site.list('claim'))]));
    const { stdout, code } = await runCommand(render, path, '-o', 'json');
    expect(
      JSON.parse(stdout)
        .items.map(({ kind }: any) => kind)
        .join(' '),
    ).toBe(Array(2).fill('Namespace Secret Service StatefulSet RoleBinding').join(' '));
    expect(code).toBe(0);
  });

  it('watches until Ctrl-C, printing a line of JSON for each change, and exits 1 once a claim fails', async () => {
    const child = spawn(process.execPath, [MAIN, 'status', '--watch', '-o', 'json', ...flags()], { env: {} });
    onTestFinished(() => void child.kill('SIGKILL'));
    let output = '';
    child.stdout.on('data', (chunk) => (output += chunk));
    const latest = () => JSON.parse(output.split('\n').at(-2)!);
    await eventually(() => latest().ok);
    await site.create('claim', 'typo', { provider: { name: 'previw' } });
    await eventually(() => latest().claims.notReady[0].reason === 'ProviderNotFound');
    child.kill('SIGINT');
    expect(await once(child, 'exit')).toEqual([0, null]);
    expect((await runCommand(status, ...flags())).code).toBe(1);
    expect((await runCommand(explain, `${site.team}/typo`, ...flags())).code).toBe(1);
  });

  it('names a wrong domain, and a name that no claim can have', async () => {
    await expect(runCommand(status, ...flags(), '--domain', 'no.example.com')).rejects.toThrow('is --domain right?');
    await expect(runCommand(explain, 'a/b/c', ...flags())).rejects.toThrow('is not the name of a claim');
  });
});
