// What an edit to a claim does, and what the operator leaves alone in one.
import { describe, expect, it } from 'vitest';
import { command as lint } from '../../../bootstrap/commands/lint.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { runCommand } from '../../bootstrap/commands/run-command.js';
import { describeCluster, eventually } from '../../support/control-plane/describe.js';
import { catalogue, condition, CONFIG_MAP } from './catalogue.js';

const HOUR = 3_600_000;

describeCluster('a claim', (cluster) => {
  const stage = catalogue(cluster);
  const { provider, claim, give, objectOf } = stage;
  const until = (object: any, test: (object: any) => unknown) => stage.site.until(object, test);
  const apply = (name: string, spec: object): Promise<any> =>
    cluster.api.apply(
      { ...stage.site.names.kinds.claim, metadata: { name, namespace: stage.site.team }, spec } as any,
      { fieldManager: 'flux' },
    );
  const filters = { updateFilters: [{ pathMatch: '/data/.*' }] };

  it.concurrent.each([
    ['no-default', undefined],
    ['static-default', { value: '5' }],
    ['default-template', { template: "{{ '[a-z]{4}' | strgen }}" }],
  ])('says that a parameter which left its spec stays in force (C51): %s', async (name, fallback) => {
    const definition = { data: { interval: '{{ interval | default(omit) }}' } };
    const parameters = [
      { name: 'interval', allowUpdate: true, default: fallback },
      { name: 'drawn', default: { template: 'x' } },
    ];
    await provider(name, CONFIG_MAP, { definition, parameters, ...filters });
    const mine = await claim(name, name, { interval: '60' });
    await give(mine, { interval: null });
    const { reason, message } = condition(await until(mine, (one) => condition(one, 'UpToDate')), 'UpToDate');
    expect([reason, message]).toEqual(['ParameterRetained', expect.stringContaining('does not name interval, but')]);
    await stage.warned(mine, 'interval');
    await cluster.api.patch(referenceTo(mine), [
      { op: 'add', path: '/spec/provider/parameterValues/interval', value: null },
    ]);
    await until(mine, (one) => !condition(one, 'UpToDate') && one.status.resources[0].state.data?.interval !== '60');
  });

  describe.concurrent('that is applied server-side', () => {
    it('keeps the spec of its manifest, and gets its defaults all the same (C10)', async () => {
      await provider(
        'listed',
        {
          ...CONFIG_MAP,
          metadata: {
            namespace: stage.site.team,
            labels: { size: '{{ resource_claim.spec.resources[0].template.data.size }}' },
          },
        },
        {
          ...filters,
          default: { data: { size: 'small', password: "{{ '[a-z]{12}' | strgen }}" } },
          validation: { checks: [{ name: 'sized', check: 'data.size is defined' }] },
        },
      );
      const specOf = (owner: string) => ({
        resources: [{ provider: { name: 'listed' }, template: { data: { owner } } }],
      });
      const mine = await stage.ready(await apply('listed', specOf('ann')));
      const { data, metadata } = await objectOf(mine);
      expect([data, metadata.labels]).toEqual([
        { owner: 'ann', size: 'small', password: expect.stringMatching(/^[a-z]{12}$/) },
        { size: 'small' },
      ]);
      expect(await apply('listed', specOf('ann'))).toMatchObject({ metadata: { generation: 1 } });

      // As after a restore without status, which must not draw another password.
      await stage.site.patch(mine, { status: null });
      await stage.ready(mine);
      await apply('listed', specOf('bo'));
      const after = await until(mine, ({ status }) => status.resources[0].state?.data.owner === 'bo');
      expect([after.spec, after.status.resources[0].state.data]).toEqual([specOf('bo'), { ...data, owner: 'bo' }]);
    });

    it('keeps that spec while it waits for approval (C7, C10)', async () => {
      await provider('approved', CONFIG_MAP, { approval: { required: true }, default: { data: { size: 'small' } } });
      const spec = { resources: [{ provider: { name: 'approved' } }] };
      const mine = await until(await apply('approved', spec), ({ status }) => status?.approval);
      await stage.site.patch(mine, { status: { approval: { state: 'approved' } } });
      expect((await objectOf(await stage.ready(mine))).data).toEqual({ size: 'small' });
      expect(await apply('approved', spec)).toMatchObject({ metadata: { generation: 1 } });
    });

    it('gets its provisioning time back outside its spec, and can be extended by its manifest (C37)', async () => {
      await provider('slow', CONFIG_MAP, {
        lifespan: { default: '1h', maximum: '1d' },
        readinessCheck: 'data is defined',
      });
      const spec = { provider: { name: 'slow' } };
      const mine = await until(await apply('slow', spec), ({ status }) => status?.lifespan);
      const object = await objectOf(mine);
      await eventually(() => Date.now() > Date.parse(mine.status.lifespan.start) + 1000);
      await stage.site.patch(object, { data: { up: 'yes' } });
      const ready = await until(
        mine,
        ({ status: { lifespan } }) => Date.parse(lifespan.end) === Date.parse(lifespan.firstReady) + HOUR,
      );
      expect(ready.spec).toEqual(spec);

      const end = new Date(Date.parse(ready.status.lifespan.end) + HOUR).toISOString().replace('.000', '');
      await apply('slow', { ...spec, lifespan: { end } });
      await until(mine, ({ status }) => status.lifespan.end === end);
    });
  });

  it('is not needed for lint --cluster to find a misspelt field (P57)', async () => {
    const spec = { containers: [{ name: 'c', image: '{{ image }}', securitycontext: { runAsNonRoot: true } }] };
    const pod = { apiVersion: 'v1', kind: 'Pod', spec };
    await provider('plain', pod, { vars: { image: 'x' } });
    await provider(
      'demanding',
      { ...pod, metadata: { namespace: '{{ resource_claim.namespace }}' } },
      { parameters: [{ name: 'image', required: true }], resourceRequiresClaim: true },
    );
    const { domain, namespace } = stage.site.names;
    const { stdout } = await runCommand(
      lint,
      '--cluster',
      '--kubeconfig',
      cluster.kubeconfig,
      '--domain',
      domain,
      '--operator-namespace',
      namespace,
      '-o',
      'json',
    );
    const field = '/spec/override/spec/containers/0/securitycontext';
    const message = expect.stringContaining('unknown field "spec.containers[0].securitycontext"');
    expect(JSON.parse(stdout).findings.filter(({ reason }: any) => reason === 'ApiWarning')).toMatchObject(
      ['demanding', 'plain'].map((name) => ({ name, field, message })),
    );
    expect(await cluster.api.list(pod, { namespace: stage.site.team })).toEqual([]);
  });
});
