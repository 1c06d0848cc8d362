// One spec's corner of the real cluster: a pool name of its own, which prefixes its namespaces.
import { expect } from 'vitest';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import type { ObjectReference } from '../../../protocols/kubernetes/object.js';
import { eventually, uniqueName } from '../../support/control-plane/index.js';
import * as objects from '../../support/quota/objects.js';

type ClaimRef = ReturnType<typeof objects.claimRef>;

export class Site {
  readonly name = uniqueName('budget');
  readonly pool = objects.poolRef(this.name);
  #serial = 0;

  constructor(readonly api: KubernetesApi) {}

  get = (reference: ObjectReference): Promise<any> => this.api.get(reference);
  status = async () => (await this.get(this.pool)).status;
  quota = (namespace: string) => this.get(objects.quotaRef(namespace, this.name));
  edit = (reference: ObjectReference, spec: any) => this.api.patch(reference, { spec });
  label = (namespace: string, budget: string) =>
    this.api.patch(objects.namespaceRef(namespace), { metadata: { labels: { budget } } });

  createPool(hard: any = objects.STANDARD, spec: any = {}, name = this.name) {
    return this.api.create(objects.poolManifest(name, hard, spec));
  }

  async namespace(budget = this.name) {
    const name = `${this.name}-${this.#serial++}`;
    await this.api.create(objects.namespaceManifest(name, budget));
    return name;
  }

  /** Names ascend, so the order of creation is the order of the queue even within one second. */
  async claim(namespace: string, amounts: any, pool = '', name = `claim-${100 + this.#serial++}`) {
    await this.api.create(objects.claimManifest(namespace, name, amounts, pool));
    return objects.claimRef(namespace, name);
  }

  /** The quota controller admits no Pod until it has counted the namespace. */
  async runPod(namespace: string, cpu = '100m', memory?: string) {
    const container = { name: 'work', image: 'work', resources: { requests: { cpu, memory } } };
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'work', namespace },
      spec: { containers: [container] },
    };
    await eventually(async () => (await this.quota(namespace)).status?.hard?.['requests.cpu'] !== undefined);
    await eventually(() => this.api.create(pod));
    return { apiVersion: 'v1', kind: 'Pod', name: 'work', namespace };
  }

  reaches(claim: ClaimRef, conditions: Record<string, string>) {
    return eventually(async () => {
      const stored = await this.get(claim);
      expect(objects.conditionsOf(stored)).toEqual(conditions);
      const generations = [stored.status, ...stored.status.conditions].flatMap((it) => it.observedGeneration ?? []);
      if (conditions.Ready === objects.READY)
        expect(new Set(generations)).toEqual(new Set([stored.metadata.generation]));
      return stored;
    });
  }

  async granted(claim: ClaimRef, pool = this.name) {
    const { metadata, status } = await this.reaches(claim, objects.GRANTED);
    const stored = await this.get(objects.poolRef(pool));
    const owner = { name: pool, uid: stored.metadata.uid };
    expect(status.pool).toEqual(owner);
    expect(metadata.ownerReferences).toEqual([{ ...this.pool, ...owner }]);
    expect(stored.status.claims[claim.namespace]).toContainEqual(expect.objectContaining({ uid: metadata.uid }));
  }

  shows(part: object) {
    return eventually(async () => expect(await this.status()).toMatchObject(part));
  }

  limits(namespace: string, hard: object | undefined) {
    return eventually(async () => expect((await this.quota(namespace)).spec.hard).toEqual(hard));
  }

  gone(reference: ObjectReference) {
    return eventually(async () => expect(await this.get(reference)).toBeUndefined());
  }
}

export function denied(request: Promise<unknown>, message: string) {
  return expect(request).rejects.toMatchObject({ code: 403, message: expect.stringContaining(message) });
}
