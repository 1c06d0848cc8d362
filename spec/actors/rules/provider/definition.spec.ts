import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { buildDefinition } from '../../../../actors/rules/provider/definition.js';
import { filteredUpdate } from '../../../../actors/rules/update/filtered.js';
import { applyPatch, jsonObject, SEEDED } from '../../../protocols/json/arbitraries.js';
import { claim, contextOf, DOMAIN, entry, failureOf, handle, names, provider, state } from './fixtures.js';

const VM = { apiVersion: 'lab/v1', kind: 'VM' };

function build(override, { template, spec, enable = true, seed, ...input }: any = {}): any {
  const context = contextOf([provider('vm', { override, template: { enable } })], { seed });
  return buildDefinition(context, {
    handle: handle({ resources: [entry('vm'), entry('vm', { name: 'main', template })], ...spec }),
    index: 1,
    states: [],
    references: [],
    fixed: false,
    variables: {},
    ...input,
  });
}

describe('buildDefinition', () => {
  it('P30 T4 merges the override over a template that stays data', () => {
    const template = { spec: { a: 1, text: '{{ guid }}' } };
    expect(build({ ...VM, spec: { a: '{{ guid }}' } }, { template }).spec).toEqual({ a: 'x7k2p', text: '{{ guid }}' });
  });

  const claimed = { resourceClaim: { name: 'c', namespace: 'team' } };
  const user = { user: { metadata: { name: 'u' } }, identities: [] };

  it.each([
    ['requester_user.metadata.name', {}, /; a handle has no requester until it is claimed$/],
    ['requester_user.metadata.name', { spec: claimed }, /openshift.io\/requester, which the claim's namespace lacks$/],
    ['requester_identity.extra.email', { spec: claimed, requester: user }, /only OpenShift's users have identities$/],
    ['requester_user.absent.name', { spec: claimed, requester: user }, /column 4\)$/],
    ['other.name', { spec: claimed }, /column 4\)$/],
  ])('P35 says why %s is undefined, case %#', (path, input, message) => {
    expect(failureOf(() => build({ ...VM, spec: `{{ ${path} }}` }, input))).toEqual({
      reason: 'TemplateError',
      message: expect.stringMatching(message),
    });
  });

  it('P2 takes the override literally without template.enable', () => {
    expect(build({ ...VM, spec: '{{ guid }}' }, { enable: false }).spec).toBe('{{ guid }}');
  });

  it.each([
    [{ kind: 'VM' }, 'without an apiVersion'],
    [{ apiVersion: 'v1' }, 'without a kind'],
    [{ ...VM, apiVersion: 'a/b/c' }, 'with an invalid apiVersion'],
    [{ ...VM, metadata: { name: 'a/b' } }, 'with an invalid metadata.name'],
    [{ ...VM, metadata: { name: 7 } }, 'with an invalid metadata.name'],
    [{ ...VM, metadata: { namespace: '..' } }, 'with an invalid metadata.namespace'],
    [{ ...VM, metadata: 'text' }, 'whose metadata is not a map'],
  ])('P31 refuses %j', (template, what) => {
    expect(failureOf(() => build({}, { template }))).toEqual({
      reason: 'InvalidDefinition',
      message: `Template processing by ResourceProvider vm for ResourceHandle guid-x7k2p produced definition ${what}!`,
    });
  });

  it.each([
    [undefined, { generateName: 'guid1-', name: 'guid1-x7k2p' }],
    [{ generateName: 'vm-' }, { generateName: 'vm-', name: 'vm-x7k2p' }],
    [{ name: 'system:reader', namespace: '' }, { name: 'system:reader' }],
  ])('P31 P32 names %j, and supplies no namespace', (metadata, expected) => {
    const { annotations, ...rest } = build({ ...VM, ...(metadata && { metadata }) }).metadata;
    expect(rest).toEqual(expected);
  });

  it('P33 D28 D46 keeps to a recorded reference only once it is fixed', () => {
    const override = { ...VM, metadata: { name: 'new', namespace: 'new' } };
    const place = (reference, fixed) => {
      const { name, namespace } = build(override, { references: [undefined, { ...VM, ...reference }], fixed }).metadata;
      return [name, namespace];
    };
    expect(place({ name: 'old', namespace: 'old' }, true)).toEqual(['old', 'old']);
    expect(place({ name: 'old' }, true)).toEqual(['old', undefined]);
    expect(place({ name: 'old', kind: 'Typo' }, false)).toEqual(['new', 'new']);
    expect(failureOf(() => place({ name: 'old', kind: 'Pod' }, true)).message).toBe(
      'ResourceHandle guid-x7k2p would change from kind Pod to VM!',
    );
    expect(failureOf(() => place({ name: 'old', apiVersion: 'v1' }, true)).message).toBe(
      'ResourceHandle guid-x7k2p would change from apiVersion v1 to lab/v1!',
    );
  });

  it('P34 O16 lays the handle’s annotations and labels, then ours, over the definition', () => {
    const spec = {
      resourceAnnotations: { b: '{{ 1 }}', [`${DOMAIN}/resource-index`]: '9' },
      resourceLabels: { b: 'handle' },
      resourceClaim: names.reference('claim', 'mine', 'team'),
      resourcePool: names.reference('pool', 'warm'),
    };
    const requester = {
      user: { metadata: { name: 'user-1' } },
      identities: [{ extra: { email: 'u@example.com' } }, {}],
    };
    const own = { a: 'own', b: 'own' };
    const { metadata } = build({ ...VM, metadata: { annotations: own, labels: own } }, { spec, requester });
    const ours = {
      'provider-name': 'vm',
      'provider-namespace': 'poolboy',
      'handle-name': 'guid-x7k2p',
      'handle-namespace': 'poolboy',
      'handle-uid': 'uid-guid-x7k2p',
      index: '1',
      'claim-name': 'mine',
      'claim-namespace': 'team',
      'pool-name': 'warm',
      'pool-namespace': 'poolboy',
      'requester-user': 'user-1',
      'requester-email': 'u@example.com',
      'requester-name': '',
      'requester-preferred-username': '',
    };
    expect(metadata.labels).toEqual({ a: 'own', b: 'handle' });
    expect(metadata.annotations).toEqual({
      a: 'own',
      b: '{{ 1 }}',
      ...Object.fromEntries(Object.entries(ours).map(([key, value]) => [`${DOMAIN}/resource-${key}`, value])),
    });
  });

  it('O16 leaves out identity annotations without an identity, even if the template has them', () => {
    const template = { metadata: { annotations: { [names.keys.requesterEmail]: 'admin@example.com' } } };
    const { annotations } = build(VM, {
      template,
      requester: { user: { metadata: { name: 'u' } }, identities: [] },
    }).metadata;
    expect(Object.keys(annotations).filter((key) => key.includes('requester'))).toEqual([names.keys.requesterUser]);
  });

  const seen = (expression, input = {}) => build({ ...VM, seen: `{{ [${expression}] | object }}` }, input).seen;

  it('T6 T15 T23 gives none or empty for what is not there', () => {
    expect(seen('resource_claim, resource_template, resource_state, requester_user, requester_identity')).toEqual(
      Array(5).fill(null),
    );
    expect(
      seen('resource_reference, requester_identities, resource_states, resource_references, resource_templates'),
    ).toEqual([{}, [], [null, null], [null, null], [null, null]]);
  });

  it('T15 T22 T23 D22 shows the override the entries, whole states, references and the requester', () => {
    const input = {
      template: { t: 1 },
      claim: claim(),
      states: [undefined, state({ metadata: { generation: 4 } })],
      references: [undefined, { ...VM, name: 'r' }],
      requester: { user: { metadata: { name: 'u' } }, identities: [{ id: 1 }, { id: 2 }] },
      variables: { port: 80, guid: 'hidden' },
    };
    const expression =
      `guid, port, resource_index, resource_name, resource_template.t, resource_templates[1].t, resource_claim.name,
      resource_state.metadata.generation, resource_states[1].kind, resource_reference.name, resource_references[1].name,
      requester_user.metadata.name, requester_identity.id, requester_identities[1].id`.replaceAll('\n', '');
    expect(seen(expression, input)).toEqual(['x7k2p', 80, 1, 'main', 1, 1, 'mine', 4, 'Thing', 'r', 'r', 'u', 1, 2]);
  });

  it('D49 draws a password that is stable for one entry and differs between entries', () => {
    const password = (index) => build({ ...VM, pw: "{{ '[a-z]{20}' | strgen }}" }, { seed: 'seed', index }).pw;
    expect(password(0)).toBe(password(0));
    expect(password(0)).not.toBe(password(1));
  });

  it('names the provider, field, path and cause of a broken template', () => {
    const { reason, message } = failureOf(() => build({ ...VM, spec: { size: '{{ nope }}' } }));
    expect(reason).toBe('TemplateError');
    expect(message).toMatch(/^ResourceProvider vm, spec\.override: .*size/);
    expect(message).toContain('nope');
  });
});

describe('filteredUpdate', () => {
  const operations = (updateFilters, existing, wanted) =>
    filteredUpdate(names, provider('p', { updateFilters }), state(existing), state(wanted)).operations;
  const updated = (filters, existing, wanted) => applyPatch(state(existing), operations(filters, existing, wanted));

  it.each([
    [undefined, { cpu: 2, note: 'hi' }],
    [[{ pathMatch: '/spec/.*', allowedOps: ['replace'] }], { cpu: 4, note: 'hi' }],
    [[{ pathMatch: '/spec/.*' }], { cpu: 4, net: { ip: 'auto' } }],
    [[{ pathMatch: '/spec/net/ip' }], { cpu: 2, note: 'hi' }],
    [
      [
        { pathMatch: '/spec/cpu', allowedOps: ['add'] },
        { pathMatch: '/spec/.*', allowedOps: ['add', 'replace'] },
      ],
      { cpu: 2, note: 'hi', net: { ip: 'auto' } },
    ],
  ])('P38 P39 filters %j', (filters, expected) => {
    expect(updated(filters, { spec: { cpu: 2, note: 'hi' } }, { spec: { cpu: 4, net: { ip: 'auto' } } }).spec).toEqual(
      expected,
    );
  });

  const annotated = (annotations) => ({ metadata: { annotations } });

  it('P39 changes only our annotations without filters, unless a filter comes first', () => {
    const existing = annotated({ theirs: 'a', [names.keys.poolName]: 'old', [`${DOMAIN}/other`]: 'a' });
    const wanted = annotated({ theirs: 'b', [names.keys.claimName]: 'mine' });
    expect(updated([], existing, wanted).metadata.annotations).toEqual({
      theirs: 'a',
      [`${DOMAIN}/other`]: 'a',
      [names.keys.claimName]: 'mine',
    });
    expect(operations([{ pathMatch: '/metadata/.*', allowedOps: [] }], existing, wanted)).toEqual([]);
  });

  it('P39 leaves the init timestamp on a managed claim', () => {
    expect(operations([], annotated({ [names.keys.claimInitTimestamp]: 'then' }), annotated({}))).toEqual([]);
  });

  it('P40 D33 creates the annotation map only when it is needed', () => {
    expect(updated([], {}, annotated({ [names.keys.index]: '0', x: 'y' })).metadata.annotations).toEqual({
      [names.keys.index]: '0',
    });
    expect(operations([], {}, annotated({ x: 'y' }))).toEqual([]);
  });

  it('P40 D37 never patches what the API server maintains', () => {
    const metadata = {
      uid: 'other',
      resourceVersion: '5',
      generation: 2,
      creationTimestamp: 't',
      managedFields: [],
      deletionTimestamp: 't',
      deletionGracePeriodSeconds: 0,
    };
    expect(operations([{ pathMatch: '.*' }], { metadata }, annotated({}))).toEqual([]);
  });

  it('P38 adds no list item past one that was dropped', () => {
    expect(updated([{ pathMatch: '/l/[13]' }], { l: [0] }, { l: [0, 1, 2, 3] }).l).toEqual([0, 1]);
  });

  it('P38 is a valid patch whatever the filters drop', () => {
    const filter = fc.record({
      pathMatch: fc.constantFrom('.*/0', '.*/1', '.*/2', '.*/[13]', '.*/a', '.*'),
      allowedOps: fc.subarray(['add', 'remove', 'replace']),
    });
    const applies = (filters, a, b) =>
      updated(filters, { spec: a }, { spec: b, ...annotated({ a: 'a' }) }).kind === 'Thing';
    fc.assert(fc.property(fc.array(filter, { maxLength: 3 }), jsonObject, jsonObject, applies), SEEDED);
  });
});
