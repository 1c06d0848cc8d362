import { beforeAll } from 'vitest';
import type { KubernetesApi } from '../../../../protocols/kubernetes/api.js';
import { crdFor } from '../../../../protocols/testing/api/kinds.js';
import { referenceTo } from '../../../../protocols/kubernetes/object.js';
import { applyManifests, uniqueName } from '../../../support/control-plane/cluster.js';
import { eventually } from '../../../support/control-plane/eventually.js';
import { failure, Mirror, NAMESPACE } from '../support.js';

export const STATUS = { subresource: 'status' } as const;
export const HELD = { finalizers: ['example.com/hold'] };
export const RELEASE = { metadata: { finalizers: null } };

const SCHEMA = {
  type: 'object',
  properties: {
    spec: {
      type: 'object',
      required: ['size'],
      properties: {
        size: { type: 'integer', minimum: 1, maximum: 9 },
        colour: { type: 'string', enum: ['red', 'blue'], default: 'red' },
        code: { type: 'string', pattern: '^[a-z]+$', maxLength: 4 },
        note: { type: 'string', nullable: true },
        port: { 'x-kubernetes-int-or-string': true },
        free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
        parts: {
          type: 'array',
          maxItems: 2,
          items: { type: 'object', properties: { n: { type: 'number', default: 1 } } },
        },
        tags: { type: 'object', additionalProperties: { type: 'string' } },
      },
    },
    status: { type: 'object', properties: { ready: { type: 'boolean' } } },
  },
};

export const refusal = (call: Promise<unknown>) => failure(call).then(({ code, reason }) => `${code} ${reason}`);

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: any) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, blockOwnerDeletion: true }],
});

export type Stage = ReturnType<typeof setStage>;

/** A namespace and some kinds of its own. `api` and `namespace` are set once the suite has begun. */
export function setStage(client: () => KubernetesApi) {
  const apiVersion = `${uniqueName('contract')}.example.com/v1`;
  const stage = {
    api: undefined as any,
    namespace: '',
    LOOSE: { apiVersion, kind: 'Loose' },
    STRICT: { apiVersion, kind: 'Strict' },
    GLOBAL: { apiVersion, kind: 'Global' },
    FLEETING: { apiVersion, kind: 'Fleeting' },
    newNamespace: async (): Promise<string> =>
      (await client().create({ ...NAMESPACE, metadata: { generateName: 'c-' } })).metadata.name,
    make: (kind: object, body = {}, metadata = {}): Promise<any> =>
      stage.api.create({
        ...kind,
        metadata: { name: uniqueName('o'), namespace: stage.namespace, ...metadata },
        ...body,
      }),
    gone: (object: any) => eventually(async () => (await client().get(referenceTo(object))) === undefined),
    async watching(kind: any, scope: object) {
      const mirror = new Mirror();
      client().watch(kind, scope, mirror);
      await eventually(() => mirror.calls.length > 1);
      return mirror;
    },
  };

  beforeAll(async () => {
    stage.api = client();
    stage.namespace = await stage.newNamespace();
    await applyManifests(client(), [
      crdFor(stage.LOOSE, { scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' } }),
      crdFor(stage.STRICT, { schema: SCHEMA, status: false }),
      crdFor(stage.GLOBAL, { namespaced: false, plural: 'oddities' }),
      crdFor(stage.FLEETING),
    ]);
  });
  return stage;
}
