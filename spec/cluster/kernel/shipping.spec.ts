// The example that prints its own manifests, run from an installed package with nothing but what it printed.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import {
  ConfigMaps,
  createOperator,
  defineKind,
  Deployments,
  dependent,
  Leases,
} from '../../../bootstrap/library/kernel.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { selfSigned } from '../../support/certificates.js';
import { describeCluster, eventually, uniqueName } from '../../support/control-plane/describe.js';
import { freePorts, parseManifests } from '../../support/control-plane/index.js';
import { CHECKOUT, installPackage } from '../../support/installed.js';
import { EVERY_FIELD, FIELDS } from '../../support/schemas.js';
import { OperatorProcess } from '../../support/site.js';

const Books = defineKind<any>('example.com/v1', 'Book');
const TSX = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;

describeCluster('an operator that prints its manifests', (cluster) => {
  async function install(manifests: object[]) {
    const applied = await cluster.apply(manifests);
    const webhooks = applied.filter(({ kind }) => kind.endsWith('WebhookConfiguration'));
    onTestFinished(async () => void (await Promise.all(webhooks.map((one) => cluster.api.delete(referenceTo(one))))));
  }

  it('R88 R89 R90 R91 validates, applies, prunes and hands over with only those rights', async () => {
    const { project, root } = await installPackage();
    const [folder, namespace, ports] = [
      join(project, 'shipping'),
      await cluster.namespace('books'),
      await freePorts(2),
    ];
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(join(folder, 'node_modules'), { recursive: true });
    symlinkSync(join(CHECKOUT, 'node_modules/zod'), join(folder, 'node_modules/zod'));
    const file = join(folder, 'books.ts');
    cpSync(join(root, 'deploy/examples/operators/books.ts'), file);
    expect(readFileSync(file, 'utf8').split('\n').length).toBeLessThan(100);

    const print = async (...args: string[]) =>
      parseManifests(
        (
          await promisify(execFile)(process.execPath, ['--import', TSX, file, ...args], {
            env: { WATCH_NAMESPACE: namespace },
          })
        ).stdout,
      );
    const mistyped = expect(print('crd')).rejects.toThrow('Did you mean crds?');
    const { cert } = selfSigned(folder, 'tls', 'IP:127.0.0.1');
    const printed = [
      print('crds'),
      print('rbac', '-n', namespace),
      print('webhooks', '--url', `https://127.0.0.1:${ports[0]}`, '--ca-file', cert),
    ];
    await install((await Promise.all(printed)).flat());
    await mistyped;

    const user = `system:serviceaccount:${namespace}:books.example.com`;
    const start = (HOSTNAME: string, port: number) => {
      const env = {
        KUBECONFIG: cluster.kubeconfigFor(user),
        WATCH_NAMESPACE: namespace,
        OPERATOR_NAMESPACE: namespace,
      };
      const replica = new OperatorProcess({ ...env, HOSTNAME, WEBHOOK_CERT_DIR: folder, WEBHOOK_PORT: `${port}` }, [
        process.execPath,
        '--import',
        TSX,
        file,
      ]);
      onTestFinished(() => replica.stop('SIGKILL'));
      return replica.ready();
    };
    const leader = await start('leader', ports[1]!);
    await eventually(() => leader.output.includes('This replica leads'));
    // The standby is the one that the API server asks.
    const standby = await start('standby', ports[0]!);
    expect(leader.output).toMatch(/The library is opening[^]*"Ready"/);

    const book = { ...Books, name: 'tale', namespace };
    const chapters = (...names: string[]) => names.map((name) => ({ name, text: `about ${name}` }));
    const create = (spec: object, options = {}) =>
      cluster.api.create({ ...Books, metadata: { name: 'tale', namespace }, spec }, options);
    await eventually(() =>
      expect(create({ chapters: chapters('a', 'a') }, { dryRun: true })).rejects.toThrow(
        'spec.chapters: two chapters have the same name',
      ),
    );
    await create({ chapters: chapters('a', 'b') });
    const reach = (observedGeneration: number, names: string[]) =>
      eventually(async () => {
        const conditions = [{ type: 'Ready', status: 'True', observedGeneration }];
        expect((await cluster.api.get(book))!.status).toMatchObject({ words: 2 * names.length, conditions });
        expect(await cluster.api.list(ConfigMaps, { namespace })).toMatchObject(
          names.map((name) => ({ data: { 'en.txt': `about ${name}` } })),
        );
      });
    await reach(1, ['a', 'b']);
    await expect(cluster.api.patch(book, { spec: { language: 'fr' } })).rejects.toThrow('a translation is a new Book');
    await cluster.api.patch({ ...ConfigMaps, name: 'tale-a', namespace }, { data: { 'en.txt': 'drift' } });
    await reach(1, ['a', 'b']);
    expect(standby.output).not.toContain('ConfigMap');

    await leader.stop();
    await cluster.api.patch(book, { spec: { chapters: chapters('b', 'c') } });
    await reach(2, ['b', 'c']);
    expect(leader.child.exitCode).toBe(0);
    expect(await cluster.api.list(Leases, { namespace })).toMatchObject([
      { spec: { holderIdentity: expect.stringMatching(/^standby_/) } },
    ]);
    expect(cluster.requestsOf(user).filter(({ code }) => code === 403)).toEqual([]);
  });

  it('R88 R89 R90 has a CRD that keeps every sort of field, mutates, and applies a respelled value once', async () => {
    const [domain, namespace, [port]] = [
      `${uniqueName('fields')}.example.com`,
      await cluster.namespace(),
      await freePorts(1),
    ];
    const Samples = defineKind(`${domain}/v1`, 'Sample', { plural: 'samples', spec: EVERY_FIELD });
    const operator = createOperator(domain).mutate(
      Samples,
      'sign',
      ({ draft, operation }) => (draft.spec.described = operation),
      { operations: ['CREATE'] },
    );
    const labels = { app: 'sample' };
    const containers = [{ name: 'main', image: 'none', resources: { requests: { cpu: '0.5' } } }];
    const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } };
    operator.controller(Samples).declare({
      kinds: [Deployments],
      dependents: () => [dependent(Deployments, { applied: true, build: () => ({ spec }) })],
    });
    const certDir = join(cluster.address.folder, domain);
    mkdirSync(certDir);
    const ca = readFileSync(selfSigned(certDir, 'tls', 'IP:127.0.0.1').cert, 'utf8');
    await install([...operator.crds(), ...operator.webhookConfigurations({ url: `https://127.0.0.1:${port}`, ca })]);
    await cluster.grant(domain);
    const running = await operator.start({
      kubeconfig: cluster.kubeconfigFor(domain),
      namespace,
      env: {},
      log: silentLogger,
      webhooks: { certDir, port },
    });
    onTestFinished(() => running.stop());
    await running.ready;

    const values = Object.fromEntries(Object.entries(FIELDS).map(([name, [, , value]]) => [name, value]));
    const create = (options = {}) =>
      cluster.api.create<any>({ ...Samples, metadata: { name: 'a', namespace }, spec: values }, options);
    await eventually(async () =>
      expect((await create({ dryRun: true })).spec).toEqual({ ...values, described: 'CREATE' }),
    );
    const sample = referenceTo(await create());
    for (const positive of [1, 2]) {
      await cluster.api.patch(sample, { spec: { positive } });
      const status = { conditions: [{ status: 'True', observedGeneration: positive }] };
      await eventually(async () => expect(await cluster.api.get(sample)).toMatchObject({ status }));
    }
    expect(
      cluster.requestsOf(domain).filter(({ verb, resource }) => verb === 'patch' && resource === 'deployments'),
    ).toHaveLength(1);
  });

  it('R88 validates a change that comes through the scale subresource, with the printed rights', async () => {
    const [domain, namespace, [port]] = [
      `${uniqueName('scale')}.example.com`,
      await cluster.namespace(),
      await freePorts(1),
    ];
    const Disks = defineKind(`${domain}/v1`, 'Disk', {
      plural: 'disks',
      spec: z.object({ copies: z.int() }),
      scale: { specReplicasPath: '.spec.copies', statusReplicasPath: '.status.copies' },
    });
    const operator = createOperator(domain).validate(
      Disks,
      'grow',
      ({ body, old }) =>
        old && body.spec.copies < old.spec.copies ? `${old.spec.copies} to ${body.spec.copies} shrinks` : [],
      { selector: { guarded: 'yes' } },
    );
    const certDir = join(cluster.address.folder, domain);
    mkdirSync(certDir);
    const ca = readFileSync(selfSigned(certDir, 'tls', 'IP:127.0.0.1').cert, 'utf8');
    await install([...operator.crds(), ...operator.rbac({ operatorNamespace: namespace })]);
    for (const guarded of ['yes', 'no'])
      await cluster.api.create({
        ...Disks,
        metadata: { name: guarded, namespace, labels: { guarded } },
        spec: { copies: 2 },
      });
    await install(operator.webhookConfigurations({ url: `https://127.0.0.1:${port}`, ca }));
    const running = await operator.start({
      kubeconfig: cluster.kubeconfigFor(`system:serviceaccount:${namespace}:${domain}`),
      env: {},
      log: silentLogger,
      webhooks: { certDir, port },
    });
    onTestFinished(() => running.stop());
    await running.ready;

    const scale = (name: string, replicas: number, options = {}) =>
      cluster.api.patch({ ...Disks, name, namespace }, { spec: { replicas } }, { subresource: 'scale', ...options });
    await eventually(() => expect(scale('yes', 0, { dryRun: true })).rejects.toThrow('2 to 0 shrinks'));
    await scale('yes', 3);
    await scale('no', 1);
    expect(await cluster.api.list(Disks, { namespace })).toMatchObject([
      { spec: { copies: 1 } },
      { spec: { copies: 3 } },
    ]);
  });
});
