import { expect, it } from 'vitest';
import { isKindNotServed, isNamespaceTerminating } from '../../../../protocols/kubernetes/errors.js';
import { crdFor } from '../../../../protocols/testing/api/kinds.js';
import { referenceTo as to } from '../../../../protocols/kubernetes/object.js';
import { applyManifests } from '../../../support/control-plane/cluster.js';
import { eventually } from '../../../support/control-plane/eventually.js';
import { CONFIG_MAP, failure, NAMESPACE } from '../support.js';
import { HELD, ownedBy, refusal, RELEASE, type Stage } from './stage.js';

export function deleting(stage: Stage): void {
  const { LOOSE, FLEETING, make, newNamespace, gone, watching } = stage;

  it('R75: a terminating namespace refuses creates, takes patches, and waits for finalizers', async () => {
    const doomed = await newNamespace();
    const held = await make(CONFIG_MAP, {}, { namespace: doomed, ...HELD });
    const terminating = await stage.api.delete({ ...NAMESPACE, name: doomed });
    expect(terminating.status.phase).toBe('Terminating');
    await eventually(async () => isNamespaceTerminating(await failure(make(CONFIG_MAP, {}, { namespace: doomed }))));
    await eventually(async () => expect((await stage.api.get(to(held))).metadata.deletionTimestamp).toBeDefined());
    await stage.api.patch(to(held), RELEASE);
    await gone(terminating);
  });

  it('R74: a deleted CRD is served until its objects have gone, and is picked up again', async () => {
    const held = await make(FLEETING, {}, HELD);
    const mirror = await watching(FLEETING, {});
    const crd = await stage.api.delete(to(crdFor(FLEETING) as any));
    await eventually(() => expect(mirror.objects.get(held.metadata.name).metadata.deletionTimestamp).toBeDefined());
    await eventually(async () => expect([403, 405]).toContain((await failure(make(FLEETING))).code));
    for (const object of await stage.api.list(FLEETING))
      await stage.api.patch(to(object), RELEASE).catch(() => undefined);
    await gone(crd);
    await eventually(() => isKindNotServed(mirror.error));
    expect(mirror.names).toEqual([]);
    expect(isKindNotServed(await failure(stage.api.get(to(held))))).toBe(true);
    await applyManifests(stage.api, [crdFor(FLEETING)]);
    await make(FLEETING, {}, { name: 'again' });
    await eventually(() => expect([mirror.names, mirror.error]).toEqual([['again'], undefined]));
  });

  it('R76: deletes only if the preconditions hold, and takes 404 for success', async () => {
    const object = await make(CONFIG_MAP);
    const { uid, resourceVersion } = object.metadata;
    expect(await refusal(stage.api.delete(to(object), { uid: 'other' }))).toBe('409 Conflict');
    expect(await refusal(stage.api.delete(to(object), { uid, resourceVersion: '1' }))).toBe('409 Conflict');
    expect(await stage.api.delete(to(object), { uid, resourceVersion })).toBeUndefined();
    expect(await stage.api.delete(to(object), { uid })).toBeUndefined();
    const pod = await make({ apiVersion: 'v1', kind: 'Pod' }, { spec: { containers: [{ name: 'c', image: 'i' }] } });
    expect(await stage.api.delete(to(pod))).toBeUndefined();
  });

  it('R67, R76: an object lingers until its last finalizer goes, which answers with the old version', async () => {
    const object = await make(LOOSE, {}, HELD);
    const { name } = object.metadata;
    const mirror = await watching(LOOSE, { namespace: stage.namespace, fieldSelector: `metadata.name=${name}` });
    const { metadata } = await stage.api.delete(to(object));
    expect(metadata).toMatchObject({ generation: 2, deletionTimestamp: expect.any(String) });
    expect((await stage.api.delete(to(object))).metadata).toEqual(metadata);
    expect(await refusal(stage.api.patch(to(object), { metadata: { finalizers: ['example.com/new'] } }))).toBe(
      '422 Invalid',
    );
    expect((await stage.api.patch(to(object), RELEASE)).metadata.resourceVersion).toBe(metadata.resourceVersion);
    await eventually(() => expect(mirror.calls.slice(2)).toEqual([`MODIFIED ${name}`, `DELETED ${name}`]));
    expect(mirror.events[1].metadata.finalizers).toEqual(HELD.finalizers);
  });

  it('R77: collects dependents of owners that are gone or in another namespace, unless orphaned', async () => {
    const [owner, keeper, leaver] = [await make(CONFIG_MAP), await make(CONFIG_MAP), await make(CONFIG_MAP)];
    const child = await make(CONFIG_MAP, {}, ownedBy(owner));
    const grandchild = await make(CONFIG_MAP, {}, ownedBy(child));
    const both = [owner, keeper].flatMap((each) => ownedBy(each).ownerReferences);
    const shared = await make(CONFIG_MAP, {}, { ownerReferences: both });
    const orphan = await make(CONFIG_MAP, {}, ownedBy(leaver));
    await gone(await make(CONFIG_MAP, {}, { namespace: await newNamespace(), ...ownedBy(await make(CONFIG_MAP)) }));
    await stage.api.delete(to(owner));
    await stage.api.delete(to(leaver), { propagationPolicy: 'Orphan' });
    await Promise.all([gone(grandchild), gone(leaver)]);
    await eventually(async () => expect((await stage.api.get(to(shared))).metadata.ownerReferences).toHaveLength(1));
    expect((await stage.api.get(to(orphan))).metadata.ownerReferences).toBeUndefined();
  });

  it('R76: a foreground delete waits for blocking dependents', async () => {
    const owner = await make(CONFIG_MAP);
    const child = await make(CONFIG_MAP, {}, { ...ownedBy(owner), ...HELD });
    await stage.api.delete(to(owner), { propagationPolicy: 'Foreground' });
    await eventually(async () => expect((await stage.api.get(to(child))).metadata.deletionTimestamp).toBeDefined());
    expect((await stage.api.get(to(owner))).metadata.finalizers).toEqual(['foregroundDeletion']);
    await stage.api.patch(to(child), RELEASE);
    await gone(owner);
  });
}
