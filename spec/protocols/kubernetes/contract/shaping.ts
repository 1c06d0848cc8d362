import { randomBytes } from 'node:crypto';
import { expect, it } from 'vitest';
import { isTooLarge } from '../../../../protocols/kubernetes/errors.js';
import { referenceTo as to } from '../../../../protocols/kubernetes/object.js';
import { failure } from '../support.js';
import { refusal, type Stage } from './stage.js';

export function shaping(stage: Stage): void {
  const { LOOSE, STRICT, make } = stage;

  it('R79: prunes and defaults by the schema', async () => {
    const free = { any: [{ thing: null }] };
    const spec = { size: 1, extra: 1, code: null, note: null, colour: null, port: 'http', free, parts: [{ x: 1 }] };
    const object = await make(STRICT, { spec, other: 1 });
    expect(object.spec).toEqual({ size: 1, colour: 'red', note: null, port: 'http', free, parts: [{ n: 1 }] });
    expect(object.other).toBeUndefined();
    expect(await stage.api.patch(to(object), { spec: { extra: 2 } })).toMatchObject({ metadata: { generation: 1 } });
  });

  it.each([
    ['spec.size', { size: undefined }],
    ['spec.size', { size: 1.5 }],
    ['spec.size', { size: 0 }],
    ['spec.size', { size: 10 }],
    ['spec.colour', { colour: 'green' }],
    ['spec.code', { code: 'A' }],
    ['spec.code', { code: 'abcde' }],
    ['spec.port', { port: true }],
    ['spec.parts', { parts: [{}, {}, {}] }],
    ['spec.parts[0].n', { parts: [{ n: 'x' }] }],
    ['spec.tags.a', { tags: { a: 1 } }],
  ])('refuses a bad %s: %j', async (field, spec) => {
    const { code, details } = await failure(make(STRICT, { spec: { size: 1, ...spec } }));
    expect([code, details.causes?.[0]?.field]).toEqual([422, field]);
  });

  it.each([
    [{ a: { b: 1, c: 2 } }, { a: { b: null, d: 3 } }, { a: { c: 2, d: 3 } }],
    [
      { a: { b: 1 }, l: [1, 2] },
      { a: {}, l: [3] },
      { a: { b: 1 }, l: [3] },
    ],
    [{ a: 1 }, { a: { b: null, c: { d: null } }, z: null }, { a: { c: {} } }],
    [{ l: [1] }, { l: [null, { a: null, b: 1 }] }, { l: [null, { b: 1 }] }],
    [{}, { n: { l: [{ a: null }] } }, { n: { l: [{}] } }],
    [{ a: {} }, { a: [{ b: null }] }, { a: [{ b: null }] }],
    [{ keep: null }, { constructor: 1, prototype: 2, z: 3 }, { keep: null, constructor: 1, prototype: 2, z: 3 }],
  ] as object[][])('R80: merges %j and %j', async (spec, patch, result) => {
    expect((await stage.api.patch(to(await make(LOOSE, { spec })), { spec: patch })).spec).toEqual(result);
  });

  it.each([
    [
      { op: 'add', path: '/spec/a~1b~0', value: null },
      { 'a/b~': null, l: [1, 2] },
    ],
    [{ op: 'add', path: '/spec/l/-', value: 3 }, { l: [1, 2, 3] }],
    [{ op: 'add', path: '/spec/l/0', value: { n: null } }, { l: [{ n: null }, 1, 2] }],
    [{ op: 'replace', path: '/spec/l/1', value: 0 }, { l: [1, 0] }],
    [{ op: 'remove', path: '/spec/l/0' }, { l: [2] }],
    [{ op: 'move', from: '/spec/l', path: '/spec/m' }, { m: [1, 2] }],
    [{ op: 'test', path: '/spec/absent', value: null }, { l: [1, 2] }],
    [{ op: 'test', path: '/spec/l', value: [1] }, 422],
    [{ op: 'add', path: '/spec/absent/a', value: 1 }, 422],
    [{ op: 'add', path: '/spec/l/3', value: 1 }, 422],
    [{ op: 'remove', path: '/spec/absent' }, 422],
    [
      { op: 'replace', path: '/spec/absent', value: 1 },
      { absent: 1, l: [1, 2] },
    ],
    [{ op: 'replace', path: '/spec/absent/a', value: 1 }, 422],
    [{ op: 'replace', path: '/spec/l/2', value: 1 }, 422],
  ])('R81: applies %j wholly or not at all', async (operation, result) => {
    const object = await make(LOOSE, { spec: { l: [1, 2] } });
    const patching = stage.api.patch(to(object), [{ op: 'add', path: '/other', value: 1 }, operation]);
    expect(
      await patching.then(
        ({ spec }: any) => spec,
        ({ code }: any) => code,
      ),
    ).toEqual(result);
    expect((await stage.api.get(to(object))).other).toBe(result === 422 ? undefined : 1);
  });

  it('R82: limits names, labels, annotations and size', async () => {
    for (const metadata of [
      { name: 'Upper' },
      { name: 'a'.repeat(254) },
      { name: undefined },
      { labels: { a: 'v'.repeat(64) } },
      { labels: { 'a b': 'v' } },
      { annotations: { a: 'v'.repeat(256 * 1024) } },
    ]) {
      expect(await refusal(make(LOOSE, {}, metadata))).toBe('422 Invalid');
    }
    expect(await refusal(make(LOOSE, {}, { labels: { a: 1 } }))).toBe('400 BadRequest');
    for (const [mebibytes, code] of [
      [1.6, 500],
      [2.5, 500],
      [3.2, 413],
    ]) {
      const error = await failure(
        make(LOOSE, { spec: { a: randomBytes(Math.floor(mebibytes! * 2 ** 19)).toString('hex') } }),
      );
      expect([isTooLarge(error), error.code, error.mayHaveApplied]).toEqual([true, code, false]);
    }
  });
}
