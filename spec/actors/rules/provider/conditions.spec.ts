import { describe, expect, it } from 'vitest';
import { claimCondition } from '../../../../actors/rules/provider/conditions.js';
import { visibleState } from '../../../../actors/rules/provider/state.js';
import { claim, contextOf, DOMAIN, entry, failureOf, handle, names, provider, state } from './fixtures.js';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

function holds(when, providers, held = handle(), rest = {}) {
  const mode = providers.length > 0 ? { provider: { name: providers[0].metadata.name } } : {};
  const mine = claim({ ...mode, autoDelete: { when } }, { status: { ready: true } });
  return claimCondition(contextOf(providers, rest), mine, held, 'autoDelete');
}

describe('claimCondition', () => {
  it('T20 sees the claim’s parts, the views and the vars', () => {
    const when =
      "status.ready and metadata.name == 'mine' and spec.provider.name == resource_provider.name and a + b == 3";
    expect(holds(when, [provider('p', { vars: { a: 1, b: 1 } })], handle({ vars: { b: 2 } }))).toBe(true);
    expect(holds('resource_provider is none', [])).toBe(true);
  });

  it('T2 D18 is false for a false condition of several lines, or for none', () => {
    expect(holds('not status.ready or\nfalse\n', [])).toBe(false);
    expect(holds(undefined, [])).toBe(false);
  });

  it('names the claim and the field when it fails', () => {
    expect(failureOf(() => holds('status.ready +', [])).message).toMatch(
      /^ResourceClaim mine, spec\.autoDelete\.when: /,
    );
  });

  it('D49 does not draw from the handle’s seed', () => {
    const draws = Array.from({ length: 40 }, () => holds("('[ab]' | strgen) == 'a'", [], handle(), { seed: 'seed' }));
    expect(new Set(draws).size).toBe(2);
  });

  describe('with redactState', () => {
    const copy = { metadata: { annotations: { [LAST_APPLIED]: 'SECRET' } } };
    const top = provider(
      'top',
      {
        vars: { root: 'SECRET', derived: '{{ root }}', open: 'visible' },
        linkedResourceProviders: [{ name: 'login', parameterValues: { password: '{{ derived }}', other: 'SECRET' } }],
        override: { note: 'SECRET' },
      },
      copy,
    );
    const login = (spec) =>
      provider('login', { template: { definition: { stringData: { a: '{{ password }}', b: '{{ pin }}' } } }, ...spec });
    const template = { stringData: { a: 'SECRET' }, type: 'Opaque' };
    const held = handle(
      { vars: { pin: 'SECRET' }, resources: [entry('login', { template })] },
      { ...copy, status: { diffBase: 'SECRET' } },
    );
    const redacting = [top, login({ redactState: ['/data'] })];

    it.each(['root', 'derived', 'pin', 'resource_handle', 'resource_provider'])(
      'K10 keeps the secret out of %s',
      (name) => {
        const when = `'SECRET' in (${name} | string)`;
        expect(holds(when, [top, login({})], held)).toBe(true);
        expect(holds(when, redacting, held)).toBe(false);
        expect(holds(when, [top], held)).toBe(false);
      },
    );

    it('leaves the rest in sight', () => {
      expect(
        holds("open == 'visible' and resource_handle.resources[0].template.type == 'Opaque'", redacting, held),
      ).toBe(true);
    });
  });
});

describe('visibleState', () => {
  const visible = (redactState, object) => visibleState(names, provider('p', { redactState }), state(object));

  it('C34 trims bookkeeping, and an emptied annotation map', () => {
    const metadata = { generation: 2, managedFields: [], annotations: { [`${DOMAIN}/resource-index`]: '0' } };
    expect(visible(undefined, { metadata, spec: { a: 1 }, status: { diffBase: '{}', up: true } })).toStrictEqual(
      state({ spec: { a: 1 }, status: { up: true } }),
    );
  });

  it('K10 removes redacted fields, and the copy that kubectl keeps', () => {
    const object = {
      metadata: { annotations: { [LAST_APPLIED]: 'copy', a: 'b' } },
      data: { 'a/b': 1, c: 2 },
      list: [1, { k: 2 }, 3],
    };
    expect(visible(undefined, object)).toEqual(state(object));
    expect(visible(['/data/a~1b', '/list/0', '/list/1/k', '/list/9', '/kind/x', '/none/x'], object)).toStrictEqual(
      state({ metadata: { annotations: { a: 'b' } }, data: { c: 2 }, list: [null, {}, 3] }),
    );
  });

  it('shows only the identity when it cannot know what to hide', () => {
    expect(visible(['data'], { data: { a: 1 } })).toEqual(state());
    expect(visibleState(names, undefined, state({ data: { a: 1 } }))).toEqual(state());
  });
});
