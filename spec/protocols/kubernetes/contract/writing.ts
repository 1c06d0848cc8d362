import { expect, it } from 'vitest';
import { referenceTo as to } from '../../../../protocols/kubernetes/object.js';
import { CONFIG_MAP } from '../support.js';
import { refusal, STATUS, type Stage } from './stage.js';

export function writing(stage: Stage): void {
  const { LOOSE, STRICT, make } = stage;

  it('creates with server-set metadata, and without empty collections or managedFields (R79)', async () => {
    const empty = { labels: {}, annotations: {}, finalizers: [] };
    const object = await make(LOOSE, { spec: { a: 'ü😀' } }, { name: undefined, generateName: 'g-', ...empty });
    expect(object).toEqual({
      ...LOOSE,
      spec: { a: 'ü😀' },
      metadata: {
        namespace: stage.namespace,
        name: expect.stringMatching(/^g-[a-z0-9]{5}$/),
        generateName: 'g-',
        generation: 1,
        uid: expect.stringMatching(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/),
        resourceVersion: expect.any(String),
        creationTimestamp: expect.stringMatching(/:\d\dZ$/),
      },
    });
    expect(await refusal(make(LOOSE, {}, { name: object.metadata.name }))).toBe('409 AlreadyExists');
    expect(await refusal(make(LOOSE, {}, { namespace: 'absent' }))).toBe('404 NotFound');
    expect(await stage.api.get({ ...to(object), name: 'absent?x=1#' })).toBeUndefined();
  });

  it('does not resend a create whose own name is taken, though a generateName makes the server ask for that', async () => {
    const { name } = (await make(LOOSE)).metadata;
    await expect(make(LOOSE, {}, { name, generateName: 'g-' })).rejects.toMatchObject({
      reason: 'AlreadyExists',
      details: { retryAfterSeconds: 1 },
    });
  });

  it('R68, R69: guards writes by version, and a write that changes nothing keeps it', async () => {
    const first = await make(LOOSE, { spec: { a: 1 } });
    const { resourceVersion } = first.metadata;
    expect(await stage.api.patch(to(first), { spec: { a: 1 } })).toEqual(first);
    const second = await stage.api.patch(to(first), { metadata: { resourceVersion }, spec: { a: 2 } });
    const guard = { op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion };
    expect(await refusal(stage.api.patch(to(first), { metadata: { resourceVersion } }))).toBe('409 Conflict');
    expect(await refusal(stage.api.patch(to(first), { metadata: { resourceVersion } }, STATUS))).toBe('409 Conflict');
    expect(await refusal(stage.api.patch(to(first), [guard]))).toBe('409 Conflict');
    expect(await refusal(stage.api.replace(first))).toBe('409 Conflict');
    const edited = (metadata: object) => ({ ...second, metadata: { ...second.metadata, ...metadata } });
    expect(await refusal(stage.api.replace(edited({ resourceVersion: undefined })))).toBe('422 Invalid');
    expect(await refusal(stage.api.replace(edited({ uid: 'other' })))).toBe('409 Conflict');
    expect(await refusal(stage.api.patch({ ...to(first), name: 'absent' }, {}))).toBe('404 NotFound');
  });

  it('a wrong uid stops a patch of the object, but not of its status', async () => {
    const object = await make(LOOSE);
    const patch = { metadata: { uid: 'other' }, status: { a: 1 } };
    expect(await refusal(stage.api.patch(to(object), patch))).toBe('422 Invalid');
    expect((await stage.api.patch(to(object), patch, STATUS)).status).toEqual({ a: 1 });
  });

  it('R78: keeps status apart, and counts generations of everything else but metadata', async () => {
    const object = await make(LOOSE, { spec: { a: 1 }, status: { s: 0 } });
    const view = ({ spec, status, metadata }: any) => [spec.a, status?.s, metadata.generation, metadata.labels?.l];
    const patch = (n: number) => ({ spec: { a: n }, status: { s: n }, metadata: { labels: { l: `${n}` } } });
    expect(view(object)).toEqual([1, undefined, 1, undefined]);
    expect(view(await stage.api.patch(to(object), patch(2), STATUS))).toEqual([1, 2, 1, undefined]);
    expect(view(await stage.api.patch(to(object), patch(1)))).toEqual([1, 2, 1, '1']);
    expect(view(await stage.api.patch(to(object), patch(3)))).toEqual([3, 2, 2, '3']);

    const plain = await make(STRICT, { status: { ready: true } });
    expect(await refusal(stage.api.patch(to(plain), {}, STATUS))).toBe('404 NotFound');
    expect(await refusal(stage.api.patch(to(await make(CONFIG_MAP)), {}, STATUS))).toBe('404 NotFound');
    expect((await stage.api.patch(to(plain), { status: { ready: false } })).metadata.generation).toBe(2);
  });

  it('scales through the scale subresource', async () => {
    const object = await make(LOOSE, { spec: { size: 1, other: true } });
    const scale = (replicas: number, metadata = {}) =>
      stage.api.patch(to(object), { metadata, spec: { replicas } }, { subresource: 'scale' });
    expect(await scale(4)).toMatchObject({ kind: 'Scale', spec: { replicas: 4 }, status: { replicas: 0 } });
    expect(await stage.api.get(to(object))).toMatchObject({
      spec: { size: 4, other: true },
      metadata: { generation: 2 },
    });
    expect(await refusal(scale(5, { resourceVersion: object.metadata.resourceVersion }))).toBe('409 Conflict');
  });

  it('stores a NetworkPolicy with its `from` clause', async () => {
    const ingress = [{ from: [{ podSelector: { matchLabels: { a: 'b' } } }] }];
    const kind = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' };
    expect((await make(kind, { spec: { podSelector: {}, ingress } })).spec.ingress).toEqual(ingress);
  });
}
