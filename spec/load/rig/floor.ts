// The least that any operator must do for a bind, done by the benchmark on objects that the operator ignores:
// create the claim and see it, patch the handle, patch the claim's status and see that.
import { EventEmitter, once } from 'node:events';
import { MACHINE, RUNNING, sampleChoice } from '../../../bootstrap/load/sample.js';
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Handle } from '../../../protocols/api/resources.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { times } from './figures.js';

export const FLOOR_NAMESPACE = 'floor';

export class Floor {
  readonly #seen = new EventEmitter().setMaxListeners(0);
  #made = 0;

  constructor(
    private readonly api: KubernetesApi,
    private readonly names: Names,
  ) {}

  see({ metadata, status }: Claim): void {
    if (metadata.namespace === FLOOR_NAMESPACE) this.#seen.emit(`${metadata.name} ${status ? 'bound' : 'made'}`);
  }

  /** Makes handles, which is not timed, and gives their names. */
  prepare(count: number): Promise<string[]> {
    return Promise.all(
      times(count, async () => {
        const name = `guid-floor-${this.#made++}`;
        await this.api.create<Handle>({ ...this.names.kinds.handle, metadata: this.#metadata(name), spec: {} });
        return name;
      }),
    );
  }

  /** Milliseconds to bind them all at once. */
  async bind(handles: readonly string[]): Promise<number> {
    const startedAt = performance.now();
    return Math.max(...(await Promise.all(handles.map((name) => this.#bind(name))))) - startedAt;
  }

  async clear(handles: readonly string[]): Promise<void> {
    const references = handles.flatMap((name) => [this.#reference('claim', name), this.#reference('handle', name)]);
    await Promise.all(references.map((reference) => this.api.delete(reference)));
  }

  async #bind(name: string): Promise<number> {
    const [claim, handle] = [this.#reference('claim', name), this.#reference('handle', name)];
    const made = once(this.#seen, `${name} made`);
    const bound = once(this.#seen, `${name} bound`).then(() => performance.now());
    const metadata = this.#metadata(name);
    const created = this.api.create<Claim>({ ...this.names.kinds.claim, metadata, spec: { provider: sampleChoice() } });
    await Promise.race([made, created.then(() => made)]);
    await this.api.patch(handle, { spec: { resourceClaim: { ...claim } } });
    const state = { ...MACHINE, metadata, spec: { user: 'tester', disk: 20, class: 'fast' }, status: RUNNING };
    const status = { resourceHandle: { ...handle }, healthy: true, ready: true, resources: [{ state }] };
    await this.api.patch(claim, { status }, { subresource: 'status' });
    return bound;
  }

  #reference(kind: 'claim' | 'handle', name: string) {
    return this.names.reference(kind, name, FLOOR_NAMESPACE);
  }

  #metadata(name: string) {
    return { name, namespace: FLOOR_NAMESPACE, labels: { [this.names.keys.ignore]: 'true' } };
  }
}
