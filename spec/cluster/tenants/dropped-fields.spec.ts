import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { describeCluster, eventually } from '../../support/control-plane/describe.js';
import { MAIN } from '../../support/site.js';
import { Tenancy } from './tenancy.js';

describeCluster('CRDs that drop the fields which close a provider', (cluster) => {
  it('are reported by the operator and by lint --cluster', async () => {
    const t = await Tenancy.create(cluster);
    onTestFinished(() => t.site.stop());
    const lint = async () =>
      (await promisify(execFile)(process.execPath, [MAIN, 'lint', '--cluster'], { env: t.site.env })).stdout;
    expect(await lint()).toContain('0 warnings');
    const crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
    const reference = { ...crd, name: `resourceproviders.${t.site.names.domain}` };
    const path = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/access';
    await cluster.api.patch(reference, [{ op: 'remove', path }]);
    await eventually(async () => expect(await lint()).toContain('They drop access from a ResourceProvider'));
    await cluster.api.patch(reference, [{ op: 'remove', path: path.replace(/access$/, 'objects') }]);
    await eventually(async () => expect(await lint()).toContain('They drop access, objects from'));
    await cluster.api.patch(reference, [{ op: 'remove', path: '/spec/versions/0/subresources' }]);
    const operator = await t.site.run();
    await eventually(() => expect(operator.output).toContain("The installed CRDs are Poolboy's"));
  });
});
