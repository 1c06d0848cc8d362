import { expect, it } from 'vitest';
import { referenceTo as to } from '../../../../protocols/kubernetes/object.js';
import { uniqueName } from '../../../support/control-plane/cluster.js';
import { refusal, type Stage } from './stage.js';

const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };

export function applying(stage: Stage): void {
  const { LOOSE, STRICT, make } = stage;
  const drafts = (kind: object) => {
    const name = uniqueName('applied');
    return (body: object, metadata = {}) => ({
      ...kind,
      metadata: { name, namespace: stage.namespace, ...metadata },
      ...body,
    });
  };

  it('creates by server-side apply, and removes only what it applied before', async () => {
    const draft = drafts(LOOSE);
    const object = await stage.api.apply(draft({ spec: { a: 1, b: 2 } }));
    await stage.api.patch(to(object), { spec: { theirs: 3 } });
    expect((await stage.api.apply(draft({ spec: { a: 4 } }), { force: true })).spec).toEqual({ a: 4, theirs: 3 });
  });

  it.each([
    ['a custom', LOOSE],
    ['a built-in', CONFIG_MAP],
  ])('guards an apply to %s kind by version and uid', async (_, kind) => {
    const draft = drafts(kind);
    const { metadata } = await stage.api.apply(draft({}, { resourceVersion: '1' }));
    expect(await refusal(stage.api.apply(draft({ data: { a: '1' } }, { resourceVersion: '1' })))).toBe('409 Conflict');
    await stage.api.delete(to(draft({}) as any));
    expect(await refusal(stage.api.apply(draft({}, { uid: metadata.uid })))).toBe('409 Conflict');
  });

  it('applies text that YAML would read otherwise', async () => {
    const data = { text: 'a\u0085b\u2028c\u007f\u009f\ufeff\u{1f600}\t"\\ #: /', on: 'no' };
    expect((await stage.api.apply(drafts(CONFIG_MAP)({ data }))).data).toEqual(data);
  });

  it('answers a dry run with what it would store, and stores nothing', async () => {
    const dry = { dryRun: true };
    const draft = drafts(STRICT)({ spec: { size: 1 } });
    for (const verb of ['create', 'apply'])
      expect((await stage.api[verb](draft, dry)).spec).toEqual({ size: 1, colour: 'red' });
    expect(await stage.api.get(to(draft as any))).toBeUndefined();

    const object = await make(STRICT, { spec: { size: 1, colour: 'blue' } });
    const answer = await stage.api.patch(to(object), [{ op: 'remove', path: '/spec/colour' }], dry);
    expect(answer.spec.colour).toBe('red');
    expect(await stage.api.get(to(object))).toEqual(object);
  });
}
