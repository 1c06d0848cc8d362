import { readFileSync, readdirSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { admit } from '../../../bootstrap/manifests/admit.js';
import { DEFAULT_DOMAIN, Names } from '../../../protocols/api/names.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { runLint } from '../../bootstrap/commands/run-lint.js';
import { describeCluster, parseManifests, uniqueName } from '../../support/control-plane/describe.js';

const FOLDER = new URL('../../../deploy/crds/', import.meta.url);

describeCluster('our CRDs and lint --cluster', (cluster) => {
  const domain = `${uniqueName('crds')}.example.com`;
  const { kinds } = new Names('', domain);
  let home: string;
  const draft = (kind, name, spec, namespace = home): any => ({ ...kinds[kind], metadata: { name, namespace }, spec });
  const lint = (...flags) => runLint('--cluster', '--kubeconfig', cluster.kubeconfig, '--domain', domain, ...flags);

  beforeAll(async () => {
    const texts = readdirSync(FOLDER).map((file) => readFileSync(new URL(file, FOLDER), 'utf8'));
    await cluster.apply(texts.flatMap((text) => parseManifests(text.replaceAll(DEFAULT_DOMAIN, domain))));
    home = await cluster.namespace();
  });

  it('keep the fields that only we have', async () => {
    const spec = {
      requireParameters: true,
      redactState: ['/data'],
      template: { style: 'eta' },
      parameters: [{ name: 'a', default: { value: [1, { b: null }] } }],
    };
    const stored: any = await cluster.api.create(draft('provider', 'ours', spec));
    const status = {
      conditions: [
        {
          type: 'Ready',
          status: 'False',
          reason: 'EtaDisabled',
          message: '',
          lastTransitionTime: '2031-04-09T09:00:00Z',
        },
      ],
    };
    expect(await cluster.api.patch(referenceTo(stored), { status }, { subresource: 'status' })).toMatchObject({
      spec,
      status,
    });
    await cluster.api.delete(referenceTo(stored));
  });

  it.each([
    ['provider', { redactState: ['data'] }],
    ['provider', { template: { style: 'legacy' } }],
    [
      'provider',
      { unknown: 1, vars: { a: null }, override: null, parameters: [{ name: 'a', default: { value: null } }] },
    ],
    ['pool', { minAvailable: 1.5 }],
    ['pool', { resources: [{ provider: { name: 'bare' } }] }],
    ['claim', { lifespan: { end: '2031-04-09' } }],
    ['claim', { lifespan: { end: '2031-04-09T09:00:00.000+05:00' }, resources: [{ provider: { name: 'bare' } }] }],
  ])('judge a %s with %j as lint does offline', async (kind, spec) => {
    const given = draft(kind, uniqueName('judged'), spec);
    const stored: any = await cluster.api.create(given).catch((error) => void expect(error.code).toBe(422));
    expect(admit(given).object?.spec).toEqual(stored?.spec);
    if (stored) await cluster.api.delete(referenceTo(stored));
  });

  it('lint --cluster reports faults and what a move changes if Poolboy has run, and only reads', async () => {
    const elsewhere = await cluster.namespace();
    const [, pool] = await cluster.apply([
      draft('provider', 'vm', { override: {}, requireParameters: true, healthCheck: 'status.up\n' }),
      draft('pool', 'warm', { provider: { name: 'absent' } }),
      draft('provider', 'stray', {}, elsewhere),
      draft('claim', 'mine', { provider: { name: 'vm' } }, elsewhere),
    ]);
    const withoutPoolboy = JSON.parse((await lint('-o', 'json')).output).findings;
    expect(withoutPoolboy.map(({ reason }) => reason).sort()).toEqual(['ProviderNotFound', 'Unused']);

    await cluster.api.patch(referenceTo(pool!), { status: { diffBase: '{}' } }, { subresource: 'status' });
    const reader = uniqueName('reader');
    await cluster.grant(reader, [{ apiGroups: [domain], resources: ['*'], verbs: ['list'] }]);
    const { code, output } = await lint('--kubeconfig', cluster.kubeconfigFor(reader));
    expect(output.trim().split('\n').sort()).toEqual([
      'Checked 4 objects: 1 error, 2 warnings.',
      `error: ResourcePool ${home}/warm: spec.provider.name: ResourceProvider (absent) not found`,
      ...[
        `warning: ResourceProvider ${home}/vm: spec.healthCheck: Poolboy takes a condition with a line break as always true; it will now be evaluated`,
        `warning: ResourceProvider ${elsewhere}/stray: metadata.namespace: will be ignored: only those in ${home} count`,
      ].sort(),
    ]);
    expect(code).toBe(1);
    await expect(lint('--operator-namespace', 'wrong')).rejects.toThrow(`is the operator's namespace ${home}?`);
    await expect(lint('--domain', 'none.example.com')).rejects.toThrow('is --domain right?');
  });
});
