// The stored revisions of providers. Nothing is asked of the API server until a rollout is in use, so an installation
// without one needs no grant for them.
import type { Names } from '../../protocols/api/names.js';
import type { Handle } from '../../protocols/api/resources.js';
import { REVISION, type Revision, type Snapshot } from '../../protocols/api/revision.js';
import type { CallOptions } from '../../protocols/kubernetes/api.js';
import { isAlreadyExists } from '../../protocols/kubernetes/errors.js';
import { keyOf } from '../../protocols/kubernetes/object.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Store } from '../kernel/store.js';
import { Problem, problemOf } from '../rules/problems.js';
import type { Context } from '../rules/provider/context.js';
import { pinsOf } from '../rules/rollout/pins.js';
import { atRevisions, newRevision, revisionName, snapshotOf } from '../rules/rollout/revisions.js';

export class Revisions {
  readonly #kernel: Kernel;
  readonly #names: Names;
  readonly #current: Pick<Context, 'provider'>;
  #store?: Store<Revision>;

  constructor(kernel: Kernel, names: Names, provider: Context['provider']) {
    this.#kernel = kernel;
    this.#names = names;
    this.#current = { provider };
  }

  /** The first use starts the watch. */
  get store(): Store<Revision> {
    const scope = { namespace: this.#names.namespace, labelSelector: this.#names.keys.revisionHash };
    return (this.#store ??= this.#kernel.store({ kind: REVISION, scope, optional: true }));
  }

  /** Stores a revision, unless it is stored. */
  async keep(snapshot: Snapshot, call: CallOptions): Promise<void> {
    const { store } = this;
    if (store.entry(keyOf(this.#address(snapshot)))) return;
    const others = store.isLoaded
      ? [...store.entries()].map(({ object }) => object)
      : await this.#kernel.api.list<Revision>(REVISION, { namespace: this.#names.namespace }, call);
    await store.create(newRevision(this.#names, snapshot, others), call).catch((error: unknown) => {
      if (!isAlreadyExists(error)) throw error;
    });
  }

  /** The providers as that handle is to see them. Revisions that cannot be stored or read are added to `problems`. */
  async contextFor(context: Context, handle: Handle, call: CallOptions, problems: Problem[]): Promise<Context> {
    const snapshots: Snapshot[] = [];
    const lost: string[] = [];
    for (const [name, hash] of pinsOf(this.#names, handle)) {
      const provider = this.#current.provider(name);
      const current = provider && snapshotOf(this.#current, provider);
      let snapshot = current?.hash === hash ? current : undefined;
      try {
        if (snapshot) await this.keep(snapshot, call);
        else snapshot = await this.#read({ provider: name, hash }, call);
      } catch (error) {
        problems.push(problemOf(error, `Revision ${hash} of ResourceProvider ${name}`));
      }
      if (snapshot) snapshots.push(snapshot);
      else lost.push(name);
    }
    return atRevisions(context, snapshots, lost);
  }

  async #read(pin: Pick<Snapshot, 'provider' | 'hash'>, call: CallOptions): Promise<Snapshot> {
    const address = this.#address(pin);
    const revision = this.store.get(keyOf(address)) ?? (await this.store.read(address, call));
    if (revision?.data?.specs) return revision.data;
    const message = `ControllerRevision ${address.name} is missing, so nothing is updated. Restore it, or promote the handle`;
    throw new Problem('RevisionNotFound', message, true);
  }

  #address(pin: Pick<Snapshot, 'provider' | 'hash'>): { name: string; namespace: string } {
    return { name: revisionName(pin), namespace: this.#names.namespace };
  }
}
