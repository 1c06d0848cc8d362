// `poolkeeper load` as built, against servers that the specs started.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from 'nats';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { arrivalsOf } from '../../../bootstrap/load/scenario.js';
import { describeCluster, eventually } from '../../support/control-plane/describe.js';
import { startNats, type Nats } from '../../support/nats.js';
import { MAIN, Site } from '../../support/site.js';

/** Its home is an empty folder, so it finds no kubeconfig but the one that it is given. */
function load(args: string, env: Record<string, string> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'poolkeeper-load-'));
  const child = spawn(process.execPath, [MAIN, 'load', ...args.split(' ')], {
    cwd: folder,
    env: { HOME: folder, ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (chunk) => (output[name] += chunk));
  onTestFinished(() => {
    child.kill('SIGKILL');
    rmSync(folder, { recursive: true });
  });
  const ended = once(child, 'close').then(([code]) => {
    const files = readdirSync(folder).sort();
    return { code, ...output, files, result: files[1] && JSON.parse(readFileSync(join(folder, files[1]), 'utf8')) };
  });
  return { child, ended };
}

describeCluster('poolkeeper load', (cluster) => {
  let site: Site;
  let nats: Nats;

  beforeAll(async () => {
    [site, nats] = await Promise.all([Site.create(cluster), startNats()]);
    await site.create('provider', 'thing', {
      parameters: [{ name: 'size', required: true, validation: { openAPIV3Schema: { type: 'integer' } } }],
      template: { enable: true },
      override: { ...site.thing, metadata: { name: 'thing-{{ guid }}', namespace: site.team } },
    });
    await site.run();
  });
  afterAll(() => Promise.all([site?.stop(), nats?.stop()]));

  const CLUSTER = 'cluster --context local --provider thing --parameter size=2 --until bound';

  async function expectNothingLeft(run: string) {
    const labelSelector = `${site.names.domain}/load-run=${run}`;
    const namespaces = await cluster.api.list({ apiVersion: 'v1', kind: 'Namespace' }, { labelSelector });
    expect(namespaces.filter(({ metadata }) => !metadata.deletionTimestamp)).toEqual([]);
    expect(await Promise.all([site.list('claim'), site.list('handle'), site.list(site.thing)])).toEqual([[], [], []]);
  }

  it.each([
    ['cluster --provider thing', 'name the cluster with --context'],
    ['cluster --context local', /name a ResourceProvider to claim from with --provider; .* has thing/],
    ['cluster --context local --provider thing --domain none.example.com', 'does not serve none.example.com'],
    ['cluster --context local --provider thing --rate 100', 'allow them with --max-claims'],
    ['bus --replicas 2', 'give --nats'],
    ['bus --rate 1e3', 'must be a number from'],
  ])('refuses %s', async (args, message) => {
    expect(await load(args, site.env).ended).toMatchObject({
      code: 2,
      files: [],
      stderr: expect.stringMatching(message),
    });
  });

  it('makes real claims through workers that it finds over NATS', async () => {
    const env = { ...site.env, NATS_URL: nats.url };
    const workers = [load('worker --context local', env), load('worker --context local', env)];
    const { code, stdout, stderr, files, result } = await load(`${CLUSTER} --scenario burst --count 7 --workers 2`, env)
      .ended;
    expect(code, stdout + stderr).toBe(0);
    expect(result).toMatchObject({ claims: { offered: 7, served: 7, cold: 7 }, workers: { length: 2 } });
    expect(files).toEqual(['html', 'json'].map((type) => `poolkeeper-load-${result.run}.${type}`));
    for (const { ended } of workers) expect((await ended).code).toBe(0);
    await expectNothingLeft(result.run);
  });

  it('cleans up when it is interrupted', async () => {
    const { child, ended } = load(`${CLUSTER} --rate 2 --duration 120 --hold 600`, site.env);
    await eventually(async () => (await site.list(site.thing)).length > 1);
    child.kill('SIGINT');
    const { code, result } = await ended;
    expect([code, result.outcome]).toEqual([130, 'interrupted']);
    await expectNothingLeft(result.run);
  });

  it('loads replicas of its own over NATS, in subjects of its own, and leaves no bucket', async () => {
    const onlooker = await connect({ servers: nats.url });
    onTestFinished(() => onlooker.close());
    const spaces = new Set<string>();
    onlooker.subscribe('poolkeeper.>', { callback: (_, { subject }) => void spaces.add(subject.split('.')[1]!) });
    await onlooker.flush();

    const env = { NATS_URL: nats.url, NATS_INSTALLATION: 'production' };
    const worker = load('worker --group bus', env);
    const args = 'bus --group bus --workers 1 --rate 6 --duration 2 --hold 0 --pool-size 5 -o json';
    const { code, stdout, stderr, result } = await load(args, env).ended;
    expect(code, stdout + stderr).toBe(0);
    expect(JSON.parse(stdout)).toEqual(result);
    expect(result.claims.served).toBe(arrivalsOf(result.scenario).length);
    expect(Object.keys(result.busy)).toContain('replica-1');
    expect((await worker.ended).code).toBe(0);
    expect([...spaces]).toEqual([`load-${result.run}`]);
    expect(await (await onlooker.jetstreamManager()).streams.names().next()).toEqual([]);
  });
});
