import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { ConfigMaps, createOperator, defineKind, Nodes, Pods, Secrets } from '../../../bootstrap/library/kernel.js';
import { EVERY_FIELD, FIELDS } from '../../support/schemas.js';
import { harnessFor, nothing, widgetOperator } from '../../support/widgets.js';

const kindWith = (spec: z.ZodType, rest = {}) =>
  defineKind('example.com/v1', 'Site', { plural: 'sites', spec, ...rest });
const operatorOf = (kind: any, declare: (sites: any) => unknown = nothing) => {
  const operator = createOperator('sites.example.com');
  declare(operator.controller(kind));
  return operator;
};
const schemaOf = (kind: any) => (operatorOf(kind).crds()[0] as any).spec.versions[0].schema.openAPIV3Schema.properties;

const SIZED = z.object({ size: z.int().default(1) });
const SIZED_TREE: z.ZodType = SIZED.extend({ children: z.array(z.lazy(() => SIZED_TREE)) });

describe('a kind with a schema', () => {
  it('R89 keeps a default that the server can fill in', () => {
    const spec = z.object({ maybe: SIZED.nullable(), either: z.union([z.int(), z.boolean()]).default(true) });
    expect(schemaOf(kindWith(spec)).spec.properties).toMatchObject({
      maybe: { properties: { size: { default: 1 } } },
      either: { default: true },
    });
  });

  it.each(Object.keys(FIELDS))('R89 has a structural CRD: %s', (name) => {
    expect(schemaOf(kindWith(EVERY_FIELD)).spec.properties[name]).toEqual(FIELDS[name]![1]);
  });

  it('R89 has a status with room for the summary, in which nothing is required', () => {
    const { status } = schemaOf(kindWith(z.object({}), { status: z.object({ url: z.string() }) }));
    expect([Object.keys(status.properties), status.required]).toEqual([
      ['reason', 'message', 'lastUpdate', 'conditions', 'url'],
      undefined,
    ]);
  });

  it.each([
    [() => schemaOf(kindWith(z.object({ at: z.date() }))), /Site.spec cannot be put in a CRD: Date/],
    [
      () => schemaOf(kindWith(z.object({ n: z.string().transform(Number) }))),
      /Site.spec cannot be put in a CRD: Transform/,
    ],
    [() => schemaOf(kindWith(z.object({ on: z.array(z.stringbool()) }))), /on.\* is converted from string to boolean/],
    ...[z.union([SIZED, z.string()]), z.tuple([SIZED]), z.object({ a: z.int() }).catchall(SIZED), SIZED_TREE].map(
      (field): [() => unknown, RegExp] => [
        () => schemaOf(kindWith(z.object({ field }))),
        /default of 'size' is inside/,
      ],
    ),
    [() => kindWith({ '~standard': {} } as any), /Standard JSON Schema/],
    [() => kindWith(z.object({}), { plural: 'Sites' }), /plural in lowercase/],
  ])('R89 is refused if no CRD can stand for it: %#', (attempt, message) => expect(attempt).toThrow(message));

  it.each([false, true])(
    'R89 gets its defaults, and no handler while it breaks a refinement (declared: %s)',
    async (declared) => {
      const [create, remove] = [vi.fn(), vi.fn()];
      const Sites = kindWith(
        z.object({
          size: z
            .int()
            .default(1)
            .refine((size) => size % 2 === 1, 'must be odd'),
        }),
      );
      const h = harnessFor(
        operatorOf(Sites, (sites) =>
          (declared ? sites.declare({}) : sites).onCreate('x', create).onDelete('x', remove),
        ),
      );
      await h.start();
      await h.create(Sites, 'good', { spec: {} });
      await h.create(Sites, 'bad', { spec: { size: 2 } });
      expect(create.mock.calls).toMatchObject([[{ body: { spec: { size: 1 } } }]]);
      expect((declared ? h.get(Sites, 'bad')!.status : h.events[0])!.message).toBe(
        'validation error(s): spec.size: must be odd',
      );
      await h.delete(Sites, 'bad');
      expect(remove).toHaveBeenCalledTimes(1);
    },
  );
});

describe('printed RBAC', () => {
  const operator = operatorOf(kindWith(z.object({})), (sites) =>
    sites.watch(Nodes).declare({ kinds: [ConfigMaps], dependents: () => [] }),
  )
    .permit(Secrets, ['get'], { namespace: 'vault' })
    .permit(Pods, ['get'], { subresource: 'log' });
  const rights = (options: object) =>
    operator
      .rbac(options)
      .flatMap(({ metadata, rules = [] }: any) =>
        rules.map(({ resources, verbs }: any) => `${metadata.namespace ?? '*'} ${resources} ${verbs}`),
      );
  const namespaced = [
    'sites get,list,watch,patch',
    'sites/status patch',
    'events create',
    'configmaps get,list,watch,create,patch,delete',
    'pods/log get',
  ];

  it.each([[undefined], [['x', 'y']]])('R89 is what was declared, in the namespaces %j', (namespaces) => {
    const expected = (namespaces ?? ['*']).flatMap((namespace) => namespaced.map((rule) => `${namespace} ${rule}`));
    expect(rights({ namespaces }).sort()).toEqual([...expected, '* nodes list,watch', 'vault secrets get'].sort());
  });

  it('R89 never guesses', () => {
    expect(() => widgetOperator(nothing).rbac()).toThrow('need the plural of Widget');
    expect(() => operatorOf(Pods, (pods) => pods.declare({ dependents: () => [] })).rbac()).toThrow('list the kinds');
  });
});

describe('webhook configurations', () => {
  const operator = createOperator('sites.example.com').mutate(Pods, 'inject', nothing, {
    selector: { inject: 'yes' },
    failurePolicy: 'Ignore',
  });

  it('R88 go through a Service, and keep to the selector and the namespaces that are served', () => {
    const service = { name: 'sites-example-com', namespace: 'ops' };
    expect(
      operator.webhookConfigurations({ operatorNamespace: 'ops', namespaces: ['x'], certificate: 'tls' }),
    ).toMatchObject([
      { kind: 'Service', metadata: service, spec: { ports: [{ port: 443, targetPort: 9443 }] } },
      {
        kind: 'MutatingWebhookConfiguration',
        metadata: { annotations: { 'cert-manager.io/inject-ca-from': 'ops/tls' } },
        webhooks: [
          {
            name: 'inject.sites.example.com',
            failurePolicy: 'Ignore',
            clientConfig: { service: { ...service, path: '/mutate/inject' } },
            rules: [{ apiGroups: [''], resources: ['pods'], operations: ['CREATE', 'UPDATE'] }],
            objectSelector: { matchExpressions: [{ key: 'inject', operator: 'In', values: ['yes'] }] },
            namespaceSelector: { matchExpressions: [{ key: 'kubernetes.io/metadata.name', values: ['x'] }] },
          },
        ],
      },
    ]);
  });

  it('R88 never publish a private key', () => {
    expect(() => operator.webhookConfigurations({ ca: 'BEGIN CERTIFICATE BEGIN PRIVATE KEY' })).toThrow(
      'without its key',
    );
  });
});
