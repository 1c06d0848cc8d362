// Plans an edit, applies it, and holds the plan against what the operator has done.
import { expect } from 'vitest';
import { MASK } from '../../../actors/rules/explain/masking.js';
import { compare } from '../../../bootstrap/commands/plan/compare.js';
import { sortFiles } from '../../../bootstrap/commands/plan/files.js';
import { parseManifests } from '../../../bootstrap/manifests/parse.js';
import { valueAt } from '../../../protocols/json/pointer.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { jsonPatch } from '../../../protocols/testing/api/patches.js';
import { eventually } from '../../support/control-plane/index.js';
import type { Site } from '../../support/site.js';

export const documents = (objects: object[]) => objects.map((object) => JSON.stringify(object)).join('\n---\n');

export function planOf({ names, team }: Site, api: KubernetesApi, objects: object[]) {
  const files = sortFiles(parseManifests('edit.yaml', Buffer.from(documents(objects)), false), names.domain);
  expect(files.faults).toEqual([]);
  return compare(api, files, { names, namespace: team, now: Date.now(), etaEnabled: false, progress: () => {} });
}

const version = ({ metadata }: any) => metadata.generation ?? metadata.resourceVersion;
const idOf = ({ kind, name }: any) => `${kind} ${name}`;

/** For the handles whose objects are in that namespace. */
export function rehearsal(site: Site, planner: KubernetesApi, namespace: string) {
  const { api } = site.cluster;
  const referencesOf = ({ status }: any): any[] =>
    status?.resources?.flatMap(({ reference }: any) => reference ?? []) ?? [];
  const handles = async () =>
    (await api.list<any>(site.names.kinds.handle, { namespace: site.names.namespace })).filter((handle) =>
      referencesOf(handle).some((one) => one.namespace === namespace),
    );
  const objects = async (): Promise<Record<string, any>> => {
    const found = await Promise.all((await handles()).flatMap(referencesOf).map((one) => api.get<any>(one)));
    return Object.fromEntries(found.filter(Boolean).map((one) => [idOf({ ...one, ...one.metadata }), one]));
  };
  const content = ({ status, metadata: { labels, annotations }, ...rest }: any) => {
    const { [site.names.keys.applied]: hash, 'deployment.kubernetes.io/revision': revision, ...others } = annotations;
    return { ...rest, metadata: { labels, annotations: others } };
  };

  /** Waits until each handle has been through a reconcile that began after now. */
  const settle = async () =>
    Promise.all(
      (await handles()).map(async (handle) => {
        // A reconcile begins by putting this label back, so the second one shows that the first has ended.
        const label = site.names.keys[handle.spec.resourceClaim ? 'claimName' : 'poolName'];
        for (let round = 0; round < 2; round++) {
          await site.patch(handle, { metadata: { labels: { [label]: null } } });
          await site.until(handle, ({ metadata }) => metadata.labels[label]);
        }
      }),
    );

  return {
    objects,
    settle,
    async check(...edits: any[]) {
      const before = await objects();
      const plan = await planOf(site, planner, edits);
      expect(Object.values(await objects()).map(version), 'planning writes nothing').toEqual(
        Object.values(before).map(version),
      );
      const patched = new Map(plan.patched.flatMap((group) => group.objects).map((one) => [idOf(one), one.changes]));
      const deleted = plan.deleted.map(idOf);
      const verify = async () => {
        const after = await objects();
        const kept = Object.keys(before).filter((id) => !deleted.includes(id));
        expect(Object.keys(after).sort()).toEqual([...kept, ...plan.created.map(idOf)].sort());
        for (const id of kept) {
          const operations = (patched.get(id) ?? []).map(({ op, path, to = null }) => ({
            op,
            path,
            value: JSON.stringify(to).includes(MASK) ? (valueAt(after[id], path) ?? null) : to,
          }));
          expect(content(after[id]), id).toEqual(content(jsonPatch(structuredClone(before[id]), operations)));
          expect(version(after[id]) !== version(before[id]), `${id} was written`).toBe(patched.has(id));
        }
      };
      for (const stored of await site.cluster.apply(edits)) {
        const seen = ({ status }: any) => status?.observedGeneration ?? status?.conditions?.[0].observedGeneration;
        await site.until(stored, (one) => seen(one) >= stored.metadata.generation!);
      }
      await eventually(verify);
      await settle();
      await verify();
      return plan;
    },
  };
}
