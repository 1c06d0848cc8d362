// The examples of the handler and the declarative style, run from an installed package in processes of their own.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { transformWithEsbuild } from 'vite';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { describeCluster, eventually, readManifests, uniqueName } from '../../support/control-plane/describe.js';
import { CHECKOUT, installPackage } from '../../support/installed.js';
import { startNats, type Nats } from '../../support/nats.js';
import { OperatorProcess } from '../../support/site.js';

const ACCOUNT = { apiVersion: 'example.com/v1', kind: 'Account' };
const WEBSITE = { apiVersion: 'example.com/v1', kind: 'Website' };
const core = (kind: string) => ({ apiVersion: 'v1', kind });
const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment' };
const resolve = createRequire(import.meta.url).resolve;

describeCluster('the example operators', (cluster) => {
  let folder: string;
  let nats: Nats;
  const running: OperatorProcess[] = [];
  const crdOf = (example: string) => readManifests(join(folder, `${example}.crd.yaml`));

  beforeAll(async () => {
    const { project, root } = await installPackage();
    folder = join(project, 'operators');
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(join(folder, 'node_modules'), { recursive: true });
    symlinkSync(join(CHECKOUT, 'node_modules/zod'), join(folder, 'node_modules/zod'));
    cpSync(join(root, 'deploy/examples/operators'), folder, { recursive: true });
    // Once, since a loader would take seconds at each of twenty starts.
    for (const path of ['accounts', 'websites'].map((example) => join(folder, example))) {
      const { code } = await transformWithEsbuild(readFileSync(`${path}.ts`, 'utf8'), `${path}.ts`);
      writeFileSync(`${path}.js`, code);
    }
    await cluster.apply([...crdOf('accounts'), ...crdOf('websites')]);
    nats = await startNats();
  });
  afterEach(() => Promise.all(running.splice(0).map((replica) => replica.stop('SIGKILL'))));
  afterAll(() => nats?.stop());

  /** One example in a namespace of its own, as a user whose requests are audited. */
  async function stage(example: string) {
    const [namespace, user] = [await cluster.namespace(example), uniqueName(example)];
    await cluster.grant(user);
    const replicas: OperatorProcess[] = [];
    const start = (env = {}) => {
      const replica = new OperatorProcess(
        {
          KUBECONFIG: cluster.kubeconfigFor(user),
          WATCH_NAMESPACE: namespace,
          HOSTNAME: `replica-${replicas.length}`,
          ...env,
        },
        [process.execPath, join(folder, `${example}.js`)],
      );
      for (const list of [replicas, running]) list.push(replica);
      return replica.ready();
    };
    const startMany = async (count: number) => {
      const started = await Promise.all(
        Array.from({ length: count }, () => start(count > 1 ? { NATS_URL: nats.url } : {})),
      );
      const isShare = (shards = 0) => shards > 50 && shards < 120;
      if (count > 1) await eventually(() => started.every((replica) => isShare(shardsOf(replica))));
      return started;
    };
    return {
      ...{ namespace, start, startMany },
      create: (kind: object, name: string, fields: object) =>
        cluster.api.create<any>({ ...kind, metadata: { name, namespace }, ...fields } as any),
      list: (kind: any) => cluster.api.list<any>(kind, { namespace }),
      /** The names of the objects about which that was logged, once for each time. */
      said: (message: string, by = replicas) =>
        by
          .flatMap(linesOf)
          .flatMap(({ msg, object }) => (msg === message && object.namespace === namespace ? [object.name] : []))
          .sort(),
      requests: () => cluster.requestsOf(user),
    };
  }

  const linesOf = ({ output }: OperatorProcess) =>
    output
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line));
  const shardsOf = (replica: OperatorProcess) => linesOf(replica).findLast((line) => 'shards' in line)?.shards;
  const names = Array.from({ length: 24 }, (_, index) => `n${10 + index}`);
  const isWrite = ({ verb }: { verb: string }) => !['get', 'list', 'watch'].includes(verb);

  /** Kills one replica, and brings another only if none is left. */
  async function killOne(site: Awaited<ReturnType<typeof stage>>, replicas: OperatorProcess[]) {
    await replicas[0].stop('SIGKILL');
    if (replicas.length === 1) await site.start();
  }

  it('type-check against the installed package, which refuses wrong types', async () => {
    cpSync(join(CHECKOUT, 'spec/cluster/kernel/typed.ts'), join(folder, 'typed.ts'));
    const tsc = [resolve('typescript/bin/tsc'), '-p', folder, '--typeRoots', join(CHECKOUT, 'node_modules/@types')];
    const { stdout } = await promisify(execFile)(process.execPath, tsc).catch((failure) => failure);
    expect(stdout).toBe('');
  });

  it.each([1, 3])(
    'R21 R60 handle every account and repeat no finished handler, with one of %i replicas killed midway',
    async (count) => {
      const site = await stage('accounts');
      const replicas = await site.startMany(count);
      await Promise.all(names.map((name) => site.create(ACCOUNT, name, { spec: { plan: 'gold' } })));
      const isHalfHandled = ({ metadata }: any) =>
        Object.keys(metadata.annotations ?? {}).some((key) => key.endsWith('/handler-progress'));
      await eventually(async () => (await site.list(ACCOUNT)).every(isHalfHandled));
      for (const replica of replicas) expect(site.said("Handler 'secret' succeeded", [replica])).not.toEqual([]);

      await killOne(site, replicas);
      await site.create(core('ConfigMap'), 'gold', { data: { quota: '7' } });
      await eventually(async () =>
        (await site.list(ACCOUNT)).every((account) => account.status.quota === 7 && !isHalfHandled(account)),
      );
      const accounts = await site.list(ACCOUNT);
      expect((await site.list(core('Secret'))).map(({ metadata }) => metadata.name)).toEqual(
        accounts.map(({ status }) => status.secret).sort(),
      );

      await Promise.all(accounts.map((account) => cluster.api.delete(referenceTo(account))));
      await eventually(async () => (await site.list(ACCOUNT)).length === 0);
      expect(await site.list(core('Secret'))).toEqual([]);
      await eventually(() => {
        for (const id of ['secret', 'quota', 'revoke']) expect(site.said(`Handler '${id}' succeeded`)).toEqual(names);
      });
    },
  );

  it.each([1, 3])('R47 R60 make every website ready, with one of %i replicas killed midway', async (count) => {
    const site = await stage('websites');
    const replicas = await site.startMany(count);
    const created = Promise.all(names.map((name) => site.create(WEBSITE, name, { spec: { html: name } })));
    await eventually(() => linesOf(replicas[0]).some(({ object }) => object), { intervalMs: 5 });
    await killOne(site, replicas);
    await created;

    const reach = (status: object) =>
      eventually(async () =>
        expect(await site.list(WEBSITE)).toMatchObject(names.map(() => ({ spec: { replicas: 1 }, status }))),
      );
    await reach({ reason: 'Pending', message: '0 of 1 ready' });
    const deployments = await site.list(DEPLOYMENT);
    const status = { replicas: 1, readyReplicas: 1 };
    await Promise.all(
      deployments.map((one) => cluster.api.patch(referenceTo(one), { status }, { subresource: 'status' })),
    );
    await reach({ reason: 'Ready', url: expect.stringMatching(/^http:\/\/n\d+\./) });
    expect((await site.list(core('ConfigMap'))).map(({ data }) => data['index.html'])).toEqual(names);
    expect(await site.list(core('Service'))).toHaveLength(names.length);
    expect(site.requests().filter(({ verb, resource }) => verb === 'patch' && resource === 'deployments')).toEqual([]);
  });

  it.each([
    ['accounts', ACCOUNT, { plan: 'gold', expires: '2099-01-01T00:00:00Z' }, { quota: 7, expired: false }],
    ['websites', WEBSITE, { html: 'hello' }, { reason: 'Pending' }],
  ])(
    'R17 R61 write nothing for %s at rest after a restart, and exit cleanly on SIGTERM',
    async (example, kind, spec, status) => {
      const site = await stage(example);
      await site.create(core('ConfigMap'), 'gold', { data: { quota: '7' } });
      const handle = async (name: string) => {
        const object = await site.create(kind, name, { spec });
        await eventually(async () => expect(await cluster.api.get(referenceTo(object))).toMatchObject({ status }));
      };
      const first = await site.start();
      await handle('resting');
      await first.stop();
      expect(first.child.exitCode).toBe(0);
      const ofResting = () => site.requests().filter((request) => isWrite(request) && request.name === 'resting');
      const before = ofResting();
      expect(before).not.toEqual([]);

      // By the time a newer object is done and the replica has drained, the older one has had its cycle.
      const second = await site.start();
      await handle('newer');
      await second.stop();
      expect(ofResting()).toEqual(before);
    },
  );

  it('R59 yield to a copy of higher priority, which hands back when it exits', async () => {
    const site = await stage('accounts');
    await site.create(core('ConfigMap'), 'gold', { data: { quota: '7' } });
    const handles = async (replica: OperatorProcess, name: string) => {
      await site.create(ACCOUNT, name, { spec: { plan: 'gold' } });
      await eventually(() => site.said("Handler 'quota' succeeded", [replica]).includes(name));
    };
    const resident = await site.start({ NATS_URL: nats.url });
    await handles(resident, 'a');
    const laptop = await site.start({ NATS_URL: nats.url, OPERATOR_PRIORITY: '100' });
    await eventually(() => shardsOf(laptop) === 256 && shardsOf(resident) === 0);
    await handles(laptop, 'b');
    await laptop.stop();
    await handles(resident, 'c');
    expect(site.said("Handler 'secret' succeeded")).toEqual(['a', 'b', 'c']);
  });

  it('R74 need no restart when their CRD is deleted and reinstalled', async () => {
    // Deleting a CRD waits on finalizers in every namespace, so this replica serves them all.
    const site = await stage('accounts');
    const replica = await site.start({ WATCH_NAMESPACE: '' });
    const handle = async (name: string) => {
      await eventually(() => site.create(ACCOUNT, name, { spec: { plan: 'none' } }));
      await eventually(async () => expect((await site.list(ACCOUNT))[0].status.secret).toBeDefined());
    };
    await handle('before');
    const [crd] = crdOf('accounts') as any[];
    await cluster.api.delete(referenceTo(crd));
    await eventually(async () => (await cluster.api.get(referenceTo(crd))) === undefined);
    expect(await site.list(core('Secret'))).toEqual([]);
    await cluster.apply([crd]);
    await handle('after');
    await eventually(() => expect(site.said("Handler 'secret' succeeded", [replica])).toEqual(['after', 'before']));
  });
});
