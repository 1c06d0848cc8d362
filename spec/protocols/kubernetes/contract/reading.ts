import { expect, it } from 'vitest';
import { isKindNotServed } from '../../../../protocols/kubernetes/errors.js';
import { crdFor } from '../../../../protocols/testing/api/kinds.js';
import { referenceTo as to } from '../../../../protocols/kubernetes/object.js';
import { applyManifests, uniqueName } from '../../../support/control-plane/cluster.js';
import { eventually } from '../../../support/control-plane/eventually.js';
import { CONFIG_MAP } from '../support.js';
import { refusal, type Stage } from './stage.js';

export function reading(stage: Stage): void {
  const { LOOSE, GLOBAL, make, newNamespace, watching } = stage;

  it('R73, O31: plural, scope and subresources come from discovery, by group', async () => {
    expect(await stage.api.resolve(GLOBAL)).toEqual({
      ...GLOBAL,
      plural: 'oddities',
      namespaced: false,
      subresources: ['status'],
    });
    expect([...(await stage.api.resolve(LOOSE)).subresources].sort()).toEqual(['scale', 'status']);
    expect(await refusal(stage.api.resolve({ ...LOOSE, kind: 'Nothing' }))).toBe('404 KindNotServed');
    expect(await refusal(stage.api.list({ apiVersion: 'nothing.example.com/v1', kind: 'Loose' }))).toBe(
      '404 KindNotServed',
    );
    const global = await make(GLOBAL, {}, { namespace: 'ignored' });
    expect(global.metadata.namespace).toBeUndefined();
    expect(await stage.api.get({ ...to(global), namespace: 'also-ignored' })).toEqual(global);
  });

  it('R82: serves Events in both groups, and wants six digits in eventTime', async () => {
    const event = (eventTime: string) => ({
      ...{ eventTime, note: 'hello', reason: 'R', action: 'A', type: 'Normal' },
      ...{ reportingController: 'example.com/c', reportingInstance: 'i' },
      regarding: { ...CONFIG_MAP, name: 'x', namespace: stage.namespace },
    });
    const kind = { apiVersion: 'events.k8s.io/v1', kind: 'Event' };
    expect(await refusal(make(kind, event('2031-01-01T00:00:00.000Z')))).toBe('400 BadRequest');
    await make(kind, event('2031-01-01T00:00:00.000000Z'));
    const scope = { namespace: stage.namespace, fieldSelector: 'involvedObject.name=x' };
    expect(await stage.api.list({ apiVersion: 'v1', kind: 'Event' }, scope)).toMatchObject([
      { apiVersion: 'v1', message: 'hello' },
    ]);
  });

  it('R62: selects by labels and fields, and fills in the type of items', async () => {
    const own = await newNamespace();
    for (const [name, labels] of Object.entries({ a: { k: 'x' }, b: { k: 'y', m: '' }, c: {} })) {
      await make(CONFIG_MAP, {}, { name, labels, namespace: own });
    }
    const names = async (scope: object) =>
      (await stage.api.list(CONFIG_MAP, { namespace: own, ...scope }))
        .map(({ metadata }: any) => metadata.name)
        .join('');
    const cases = {
      k: 'ab',
      '!k': 'c',
      'k=x': 'a',
      'k!=x': 'bc',
      'k in (x, y),m': 'b',
      'k notin (x)': 'bc',
      'm=': 'b',
    };
    for (const [labelSelector, found] of Object.entries(cases)) expect(await names({ labelSelector })).toBe(found);
    expect(await names({ fieldSelector: 'metadata.name!=a' })).toBe('bc');
    expect(await refusal(names({ labelSelector: 'k in x' }))).toBe('400 BadRequest');
    expect(await refusal(names({ fieldSelector: 'data.k=x' }))).toBe('400 BadRequest');
    expect((await stage.api.list(CONFIG_MAP, { namespace: own }))[0]).toMatchObject(CONFIG_MAP);
  });

  it('R62: reads more than one page', async () => {
    const own = await newNamespace();
    await Promise.all(Array.from({ length: 510 }, () => make(CONFIG_MAP, {}, { namespace: own })));
    expect(await stage.api.list(CONFIG_MAP, { namespace: own })).toHaveLength(510);
  });

  it('R67, R68: a watch sees objects enter and leave its selector, and no write that changes nothing', async () => {
    const mirror = await watching(LOOSE, { namespace: stage.namespace, labelSelector: 'seen' });
    const object = await make(LOOSE, {}, { name: 'w' });
    for (const seen of ['1', '1', '2', null]) await stage.api.patch(to(object), { metadata: { labels: { seen } } });
    await eventually(() => expect(mirror.calls.slice(2)).toEqual(['ADDED w', 'MODIFIED w', 'DELETED w']));
    expect(mirror.events[2].metadata).toMatchObject({ labels: { seen: '2' } });
    expect(mirror.events[0].metadata).not.toHaveProperty('managedFields');
  });

  it('tells a custom ResourceClaim from the built-in one', async () => {
    const kind = { apiVersion: `${uniqueName('claims')}.example.com/v1`, kind: 'ResourceClaim' };
    await applyManifests(stage.api, [crdFor(kind)]);
    await make(kind);
    expect(await stage.api.list(kind, { namespace: stage.namespace })).toHaveLength(1);
    const builtIn = stage.api.list({ ...kind, apiVersion: 'resource.k8s.io/v1' }, { namespace: stage.namespace });
    expect(await builtIn.catch((error: unknown) => (isKindNotServed(error) ? [] : error))).toEqual([]);
    await stage.api.delete(to(crdFor(kind) as any));
  });
}
