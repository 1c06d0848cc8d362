import { describe, expect, it } from 'vitest';
import { generateEntries } from '../../../../actors/rules/provider/entries.js';
import { handleView } from '../../../../actors/rules/provider/views.js';
import { claim, contextOf, entry, handle, names, provider } from './fixtures.js';

function seen(expression, subjects, spec = {}) {
  const top = provider('p', { template: { definition: { value: `{{ (${expression}) | object }}` } }, ...spec });
  return generateEntries(contextOf([top]), top, {}, subjects)[0].template!.value;
}

/** Reads the attributes that `expected` names through a template. */
function expectView(name, subjects, expected, spec = {}) {
  const pairs = Object.keys(expected).map((key) => `'${key}': ${name}.${key}`);
  expect(seen(`{${pairs.join(', ')} }`, subjects, spec)).toEqual(expected);
}

describe('views', () => {
  const [T1, T2, T3, T4] = [1, 2, 3, 4].map((day) => `2031-05-0${day}T00:00:00Z`);

  it('T24 of a bare claim has empty maps and lists, and otherwise none', () => {
    expectView(
      'resource_claim',
      { claim: claim() },
      {
        status: {},
        labels: {},
        annotations: {},
        resources: [],
        status_resources: [],
        parameter_values: {},
        deletion_timestamp: null,
        has_resource_provider: false,
        resource_provider_name: null,
        has_resource_handle: false,
        resource_handle_name: null,
        is_detached: false,
        resource_pool_name: null,
        approval_state: null,
        is_approved: false,
        lifespan_start_timestamp: '2031-04-09T08:00:00Z',
        lifespan_end_timestamp: null,
        lifespan_end_datetime: null,
      },
    );
  });

  const bound = claim(
    { provider: { name: 'p', parameterValues: { a: 'asked' } }, lifespan: { end: T4 } },
    {
      metadata: { annotations: { [names.keys.poolName]: 'warm' } },
      status: {
        approval: { state: 'pending' },
        provider: { name: 'p', parameterValues: { a: 'accepted' } },
        resourceHandle: { ...names.reference('handle', 'guid-x7k2p'), detached: true },
        resources: [{ name: 'r' }],
        lifespan: { start: T1, firstReady: T2, end: T3, maximum: '5d', relativeMaximum: '2d' },
      },
    },
  );

  it('T24 of a bound claim', () => {
    expectView(
      'resource_claim',
      { claim: bound },
      {
        name: 'mine',
        namespace: 'team',
        uid: 'uid-mine',
        kind: 'ResourceClaim',
        meta: bound.metadata,
        spec: bound.spec,
        reference: names.reference('claim', 'mine', 'team'),
        status_resources: [{ name: 'r' }],
        has_resource_provider: true,
        resource_provider_name: 'p',
        parameter_values: { a: 'accepted' },
        has_resource_handle: true,
        resource_handle_name: 'guid-x7k2p',
        resource_handle_namespace: 'poolboy',
        is_detached: true,
        resource_pool_name: 'warm',
        approval_state: 'pending',
        is_approved: true,
        lifespan_start_timestamp: T1,
        lifespan_first_ready_timestamp: T2,
        lifespan_end_timestamp: T3,
        requested_lifespan_end_timestamp: T4,
        lifespan_maximum: '5d',
        lifespan_relative_maximum: '2d',
      },
    );
  });

  it('T24 gives lifespans as datetimes that compare with now', () => {
    const days = ['lifespan_start', 'lifespan_first_ready', 'lifespan_end', 'requested_lifespan_end'].map(
      (name) => `resource_claim['${name}_datetime'].day`,
    );
    expect(seen(`[${days}]`, { claim: bound })).toEqual([1, 2, 3, 4]);
    expect(seen('resource_claim.lifespan_end_datetime > now(true)', { claim: bound })).toBe(true);
  });

  it('T24 of a handle', () => {
    expectView(
      'resource_handle',
      { handle: handle() },
      {
        guid: 'x7k2p',
        vars: {},
        parameter_values: {},
        preference_score: 0,
        resource_annotations: {},
        resource_labels: {},
        is_bound: false,
        is_from_resource_pool: false,
        is_ready: null,
        is_healthy: null,
        lifespan_end_timestamp: null,
      },
    );
    const spec = {
      resourceClaim: names.reference('claim', 'mine', 'team'),
      resourcePool: names.reference('pool', 'warm'),
      provider: { name: 'p', parameterValues: { a: 1 } },
      resources: [entry('p')],
      preferenceScore: 2.5,
      lifespan: { end: T1 },
    };
    expectView(
      'resource_handle',
      { handle: handle(spec, { status: { ready: false, resources: [{}] } }) },
      {
        is_bound: true,
        resource_claim_name: 'mine',
        resource_claim_namespace: 'team',
        is_from_resource_pool: true,
        resource_pool_name: 'warm',
        resource_pool_namespace: 'poolboy',
        parameter_values: { a: 1 },
        resources: [entry('p')],
        preference_score: 2.5,
        is_ready: false,
        is_healthy: true,
        lifespan_end_timestamp: T1,
      },
    );
  });

  it('T24 of a provider', () => {
    const spec = { vars: { v: '{{ 1 }}' }, parameters: [{ name: 'a', default: { value: 0 } }, { name: 'b' }] };
    expectView(
      'resource_provider',
      {},
      { name: 'p', resource_name: 'p', vars: spec.vars, parameter_defaults: { a: 0 } },
      spec,
    );
  });

  it('D19 offers nothing but its attributes', () => {
    expect(
      seen('[resource_claim.constructor is defined, resource_claim.apiVersion is defined]', { claim: bound }),
    ).toEqual([false, false]);
  });

  it('holds the handle’s seed nowhere, not even in copies that other tools keep', () => {
    const copy = JSON.stringify({ metadata: { annotations: { [names.keys.randomSeed]: 'SECRET' } } });
    const annotations = {
      [names.keys.randomSeed]: 'SECRET',
      'kubectl.kubernetes.io/last-applied-configuration': copy,
      note: 'kept',
    };
    const view = handleView(names, handle({}, { metadata: { annotations }, status: { diffBase: copy } }))!;
    expect(JSON.stringify(view)).not.toContain('SECRET');
    expect(view.annotations).toEqual({ note: 'kept' });
  });
});
