import { describe, expect, it } from 'vitest';
import { linterOf } from '../../../../actors/rules/lint/index.js';
import { provider } from '../provider/fixtures.js';

const map = (name: string, value = 'x', more: object = {}) => ({
  name,
  manifest: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'lab-{{ guid }}' }, data: { value } },
  ...more,
});
const login = {
  name: 'login',
  manifest: { apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'lab' }, stringData: { password: 'x' } },
};

function findings(spec: object, ...others: object[]): string[] {
  const subjects = [provider('preview', spec), ...others].map((object) => ({ kind: 'provider', object }) as any);
  return linterOf(subjects, {})(subjects[0]).map((one) => `${one.severity} ${one.field}: ${one.message}`);
}

describe('lint, on a provider with objects', () => {
  it('finds nothing in one that is right', () => {
    const spec = {
      parameters: [{ name: 'size', default: { value: 1 }, validation: { openAPIV3Schema: { type: 'integer' } } }],
      vars: { host: "{{ objects['my-db'].metadata.name }}" },
      objects: [
        map('app', '{{ host }} {{ guid }} {{ size }} {{ resource_claim.name }}', { when: 'size > 0' }),
        map('my-db', '{% for objects in [{"a": 1}] %}{{ objects.a }}{% endfor %}', { readyWhen: 'data.value == size' }),
        login,
      ],
      outputs: { login: '{{ objects.login.metadata.name }}' },
      secretOutputs: { password: '{{ objects.login.data.password | b64decode }}' },
    };
    expect(findings(spec)).toEqual([]);
  });

  const AT = 'error /spec/objects/0/manifest/data/value:';
  it.each([
    [[map('a', '{{ objects.logn.kind }}'), login], `${AT} there is no object named logn; did you mean login?`],
    [
      [map('a', '{{ objects.keys.kind }}'), map('keys')],
      `${AT} objects.keys is a method of every map; write objects['keys']`,
    ],
    [
      [map('a', '{{ objects[guid] }}')],
      `${AT} must name an object, as in objects.NAME, since the order follows from that`,
    ],
    [[map('a', '{{ objects.my-db }}'), map('my-db')], `${AT} there is no object named my; write objects['my-db']`],
    [[map('a', '{{ brunch }}')], `${AT} brunch is not defined here`],
    [
      [map('a', '{{ objects.a.kind }}')],
      'error /spec/objects/0/manifest: objects refer to each other in a circle: a -> a',
    ],
    [[map('a'), map('a')], 'error /spec/objects/1/name: a is declared twice'],
    [[{ name: 'a', manifest: { apiVersion: 'v1' } }], 'error /spec/objects/0/manifest: has no kind'],
    [
      [map('a', 'x', { when: 'objects.login' }), login],
      'error /spec/objects/0/when: objects is not defined here; a when is decided before any object exists',
    ],
    [
      [map('a', 'x', { readyWhen: 'objects.login.data' }), login],
      'error /spec/objects/0/readyWhen: sees only its own object, and not objects.login',
    ],
  ])('P64 refuses %j', (objects, expected) => {
    expect(findings({ objects })).toContain(expected);
  });

  const at = (metadata: object, apiVersion = 'v1', kind = 'ConfigMap') => ({
    name: 'a',
    manifest: { apiVersion, kind, metadata },
  });
  const database = at({ name: 'db-{{ guid }}' }, 'lab.example.com/v1', 'Database');
  const cache = map('cache', 'x', { when: 'size > 1' });
  const parameters = [{ name: 'size', default: { value: 1 }, allowUpdate: true }];
  it.each([
    [[database], /^warning .*0: a counts as ready before its controller has written a status/],
    [[at({}, 'gateway.networking.k8s.io/v1', 'Gateway')], /^warning .* counts as ready/],
    [[at({ name: 'a' })], /^error .*metadata: a ConfigMap needs metadata.namespace$/],
    [[at({ name: 'preview' }, 'v1', 'Namespace')], /^warning .* is the same in every environment/],
    [[at({ name: 'a-{{ size }}', namespace: '{{ guid }}' })], /^warning .* a new value of size will not reach this/],
    [[map('a'), { ...map('a'), name: 'b' }], /^error .*1.* has the same kind, namespace and name as a$/],
    [[map('a', '{{ objects.login.stringData.password }}'), login], /^error .* read data.password \| b64decode$/],
    [[map('a', '{{ objects.login.data.pasword }}'), login], /^warning .* no key pasword; did you mean password\?$/],
    [[map('a', '{{ objects.cache.kind }}'), cache], /^warning .* cache is missing while its when is false/],
  ])('points out the trap in %j', (objects, expected) => {
    expect(findings({ parameters, objects })).toEqual([expect.stringMatching(expected)]);
  });

  it.each([
    [[{ ...database, readyWhen: 'true' }]],
    [[at({ name: "a-{{ '[a-z]{8}' | strgen }}" }, 'rbac.authorization.k8s.io/v1', 'ClusterRole')]],
    [[cache, { ...cache, name: 'small', when: 'size <= 1' }]],
    [[cache, map('a', '{{ objects.cache.kind if objects.cache is defined else 0 }}')]],
    [[cache, map('a', '{{ objects.cache.kind }}', { when: 'size > 1' })]],
  ])('sees no trap in %j', (objects) => {
    expect(findings({ parameters, objects })).toEqual([]);
  });

  it('refuses the fields of the other style, and a pointer that misses the objects of a link', () => {
    expect(findings({ objects: [login], readinessCheck: 'true' })).toEqual([
      'error /spec/readinessCheck: does not go with spec.objects; give an object a readyWhen',
    ]);
    const linkedResourceProviders = [{ name: 'part', templateVars: [{ name: 'n', from: '/metadata/name' }] }];
    expect(findings({ objects: [map('a')], linkedResourceProviders }, provider('part', { objects: [login] }))).toEqual([
      'error /spec/linkedResourceProviders/0/templateVars/0/from: must begin with /objects/NAME, where part has the objects login',
    ]);
  });

  it('checks the names in outputs, and keeps a Secret out of the plain ones', () => {
    const outputs = { a: '{{ objects.logn.kind }}', b: '{{ objects.login.data.password }}' };
    expect(findings({ objects: [login], outputs })).toEqual([
      'error /spec/outputs/a: there is no object named logn; did you mean login?',
      expect.stringMatching(/^error \/spec\/outputs\/b: .* secretOutputs$/),
    ]);
  });
});
