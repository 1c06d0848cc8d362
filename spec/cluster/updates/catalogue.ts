// One operator for all the cases of a file. Its intervals are an hour, so nothing is mended by a periodic reconcile.
import { afterAll, beforeAll } from 'vitest';
import { eventually, uniqueName, type Cluster } from '../../support/control-plane/index.js';
import { Site } from '../../support/site.js';

export const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
export const APPLY = { updatePolicy: 'Apply' };

export const condition = (object: any, type: string) =>
  object.status?.conditions?.find((one: any) => one.type === type);

export function catalogue(cluster: Cluster) {
  const user = uniqueName('operator');
  const stage = {
    site: undefined as unknown as Site,

    /** A provider of one object, which is named after it and the handle. */
    provider(name: string, object: object, { definition, ...spec }: any = {}): Promise<any> {
      const metadata = { name: `${name}-{{ guid }}`, namespace: stage.site.team };
      const template = { enable: true, definition };
      const readinessCheck = 'metadata.name is defined';
      return stage.site.create('provider', name, {
        template,
        override: { metadata, ...object },
        readinessCheck,
        ...spec,
      });
    },

    async claim(name: string, provider = name, parameterValues?: object): Promise<any> {
      return stage.ready(await stage.site.create('claim', name, { provider: { name: provider, parameterValues } }));
    },

    ready: (object: any): Promise<any> => stage.site.until(object, (one) => condition(one, 'Ready')?.status === 'True'),

    give: (claim: any, parameterValues: object) => stage.site.patch(claim, { spec: { provider: { parameterValues } } }),

    async objectOf(claim: any, index = 0): Promise<any> {
      const { status } = await stage.site.until(claim, (one) => one.status.resources?.[index]?.state);
      return cluster.api.get(status.resources[index].reference);
    },

    handleOf: (claim: any): Promise<any> => cluster.api.get(claim.status.resourceHandle),

    /** Waits until the claim's handle has been through one more reconcile, which must have changed its object. */
    async touch(claim: any, index = 0): Promise<any> {
      const mark = uniqueName('mark');
      const key = `${stage.site.names.domain}/resource-mark`;
      await stage.site.patch(await stage.handleOf(claim), { spec: { resourceAnnotations: { [key]: mark } } });
      return stage.site.until(await stage.objectOf(claim, index), ({ metadata }) => metadata.annotations[key] === mark);
    },

    /** Those of the operator, with dry runs. */
    writesTo: ({ metadata }: any): string[] =>
      cluster
        .requestsOf(user)
        .filter(
          ({ name, namespace, verb }) => name === metadata.name && namespace === metadata.namespace && verb !== 'get',
        )
        .map(({ verb, code }) => `${verb} ${code}`),

    warned: ({ metadata }: any, text: string) =>
      eventually(async () => {
        const scope = {
          namespace: metadata.namespace,
          fieldSelector: `involvedObject.uid=${metadata.uid},type=Warning`,
        };
        const events = await cluster.api.list<any>({ apiVersion: 'v1', kind: 'Event' }, scope);
        return events.some(({ message }) => message.includes(text));
      }),

    run: () =>
      stage.site.run({
        KUBECONFIG: cluster.kubeconfigFor(user),
        MANAGE_CLAIMS_INTERVAL: '3600',
        MANAGE_HANDLES_INTERVAL: '3600',
      }),
  };

  beforeAll(async () => {
    [stage.site] = await Promise.all([Site.create(cluster), cluster.grant(user)]);
    await stage.run();
  });
  afterAll(() => stage.site.stop());
  return stage;
}
