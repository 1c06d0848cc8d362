import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { regenerated } from '../../../../actors/rules/handle/entries.js';
import { wantedObject } from '../../../../actors/rules/handle/wanted.js';
import { appliedBody, unapplied } from '../../../../actors/rules/update/applied.js';
import { filteredUpdate } from '../../../../actors/rules/update/filtered.js';
import { jsonPatch } from '../../../../protocols/testing/api/patches.js';
import { contextOf, handle, names, provider, state } from '../provider/fixtures.js';

const filters = (...all) => all.map((one) => (typeof one === 'string' ? { pathMatch: one } : one));
const update = (updateFilters, stored, wanted, tried?) =>
  filteredUpdate(
    names,
    provider('p', { updateFilters }),
    state(stored),
    state({ ...wanted, metadata: { annotations: {} } }),
    tried && state(tried),
  );
const updated = (updateFilters, stored, wanted, tried?): any =>
  jsonPatch(structuredClone(state(stored)), structuredClone(update(updateFilters, stored, wanted, tried).operations));
const encoded = (data) => Object.fromEntries(Object.entries<string>(data).map(([key, text]) => [key, btoa(text)]));

describe('P52 a Secret', () => {
  const stored = { kind: 'Secret', data: encoded({ user: 'nobody', password: 'old', theirs: 'x' }) };
  const wanted = { kind: 'Secret', stringData: { user: 'ann', password: 'new' } };

  it.each([
    [['/stringData/user'], { user: 'ann', password: 'old', theirs: 'x' }],
    [['/data/user'], { user: 'ann', password: 'old', theirs: 'x' }],
    [['/data(/.*)?'], { user: 'ann', password: 'new' }],
    [['/stringData'], { user: 'ann', password: 'new', theirs: 'x' }],
    [[{ pathMatch: '/stringData/password', allowedOps: [] }, '/data/.*'], { user: 'ann', password: 'old' }],
    [[], { user: 'nobody', password: 'old', theirs: 'x' }],
  ])('under %j', (given, expected) => {
    expect(updated(filters(...given), stored, wanted).data).toEqual(encoded(expected));
  });

  it('gets a key although it has no data', () => {
    expect(updated(filters('/stringData/user'), { kind: 'Secret' }, wanted).data).toEqual(encoded({ user: 'ann' }));
  });

  it('keeps the random values that Poolboy drew', () => {
    const definition = { stringData: { password: "{{ '[a-z]{12}' | strgen }}", user: 'ann' } };
    const override = { apiVersion: 'v1', kind: 'Secret', stringData: { theirs: "{{ '[a-z]{12}' | strgen }}" } };
    const context = contextOf([provider('p', { template: { enable: true, definition }, override })], { seed: 's' });
    const dataUnder = (status) => {
      const { handle: one } = regenerated(context, handle({ provider: { name: 'p' } }, { status }), undefined);
      const input = { handle: one, index: 0, states: [state(stored)], references: [], fixed: false, variables: {} };
      return updated(filters('/data/.*'), stored, wantedObject(context, input)).data;
    };
    expect(dataUnder({ diffBase: '{}' })).toEqual({ ...stored.data, user: btoa('ann') });
    expect(dataUnder({}).password).not.toBe(stored.data.password);
  });
});

describe('P51 a list', () => {
  const [app, proxy] = [
    { name: 'app', image: 'a' },
    { name: 'proxy', image: 'p' },
  ];
  const keep = { pathMatch: '/.*', allowedOps: ['add', 'replace'] };

  it.each([
    ['containers', ['/containers/0/image'], [proxy, app], [{ ...app, image: 'b' }], [proxy, { ...app, image: 'b' }]],
    ['containers', ['/containers/0(/.*)?'], [proxy, app], [app], [proxy, app]],
    ['containers', [keep], [proxy, app], [{ name: 'new' }, app], [proxy, { name: 'new' }, app]],
    ['containers', ['/.*'], [proxy, app], [app, proxy], [app, proxy]],
    ['containers', [keep], [proxy, app], [app, proxy], [proxy, app]],
    ['ports', ['/ports/0/port'], [{ port: 80, protocol: 'TCP' }], [{ port: 81 }], [{ port: 81, protocol: 'TCP' }]],
    [
      'ports',
      [keep],
      [{ port: 9 }, { port: 80, protocol: 'TCP' }],
      [{ port: 80, a: 1 }],
      [{ port: 9 }, { port: 80, protocol: 'TCP', a: 1 }],
    ],
    [
      'volumeMounts',
      [keep],
      [{ mountPath: '/t' }, { mountPath: '/a' }],
      [{ mountPath: '/a', name: 'n' }],
      [{ mountPath: '/t' }, { mountPath: '/a', name: 'n' }],
    ],
    ['users', [keep], [proxy, app], [{ ...app, image: 'b' }], [proxy, { ...app, image: 'b' }]],
    ['users', ['/users/0/name'], [app], [{ ...app, name: 'b' }], [{ ...app, name: 'b' }]],
    ['finalizers', [keep], ['theirs'], ['ours'], ['theirs', 'ours']],
    ['args', [keep], ['a', 'b'], ['c'], ['c', 'b']],
  ])('of %s under %j goes from %j towards %j', (field, given, stored, wanted, expected) => {
    expect(updated(filters(...given), { [field]: stored }, { [field]: wanted })[field]).toEqual(expected);
  });

  const item = fc.record({ name: fc.constantFrom(...'abcde'), value: fc.nat(2) }, { requiredKeys: ['name'] });
  const list = fc.array(item, { maxLength: 6 });

  it('becomes the wanted one if all is permitted', () => {
    const reaches = (field, stored, wanted) =>
      expect(updated(filters('/.*'), { [field]: stored }, { [field]: wanted })[field]).toEqual(wanted);
    fc.assert(
      fc.property(fc.constantFrom('env', 'other'), list, list, (...all) => void reaches(...all)),
      { seed: 15, numRuns: 500 },
    );
  });

  it('never has an item of another name changed, whatever the filters', () => {
    const filter = fc.record({
      pathMatch: fc.constantFrom('.*/0(/.*)?', '.*/[12](/.*)?', '.*'),
      allowedOps: fc.subarray(['add', 'remove', 'replace']),
    });
    const theirs = { name: 'theirs', value: 'x' };
    const spares = (given, stored, wanted) => {
      const { env } = updated(given, { env: [theirs, ...stored] }, { env: wanted });
      expect(env.filter(({ name, value }) => (name === 'theirs') !== (value === 'x'))).toEqual([]);
    };
    fc.assert(fc.property(fc.array(filter, { maxLength: 3 }), list, list, spares), { seed: 15, numRuns: 500 });
  });
});

describe('P53 a removal', () => {
  const stored = { spec: { size: 3, note: 'n', tuning: { a: 1, b: 2 }, env: [{ name: 'old' }, { name: 'injected' }] } };
  const wanted = { spec: { env: [] } };

  it('is tried first, and left out where the server puts the field back', () => {
    expect(update(filters('/spec/.*'), stored, wanted).needsDryRun).toBe(true);
    const tried = { spec: { size: 1, tuning: { a: 0 }, env: [{ name: 'injected' }] } };
    expect(updated(filters('/spec/[^/]*', '/spec/env/.*'), stored, wanted, tried).spec).toEqual({
      ...tried.spec,
      size: 3,
      tuning: { a: 1 },
    });
  });

  it('is among the dropped changes if no filter permits it', () => {
    expect(update([], { spec: { a: 1 } }, { spec: {} })).toMatchObject({ operations: [], needsDryRun: false });
    expect(update([], { spec: { a: 1 } }, { spec: {} }).dropped).toContainEqual({
      op: 'remove',
      path: '/spec/a',
      from: 1,
    });
  });
});

describe('P55 an apply', () => {
  const bodyOf = (spec) => appliedBody(names, state({ spec }));
  const stored = { ...bodyOf({ a: 1, b: 1, empty: [] }), spec: { a: 1, b: 1, theirs: 1 } } as any;

  it('is due only if the definition has changed, or the object has drifted from it', () => {
    expect(unapplied(stored, bodyOf({ a: 1, b: 1, empty: [] }))).toEqual([]);
    expect(unapplied(stored, bodyOf({ a: 1, empty: [] }))).toHaveLength(1);
    expect(unapplied({ ...stored, spec: { b: 1 } }, bodyOf({ a: 1, b: 1, empty: [] }))).toHaveLength(1);
  });

  it('carries none of the metadata that the server maintains', () => {
    expect(Object.keys(bodyOf({}).metadata)).toEqual(['name', 'annotations']);
  });
});
