// Finds, creates, updates or applies, and assesses one dependent of one owner (R51, R52, R54).
import { frozen } from '../../../protocols/json/value.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { isAlreadyExists, isConflict } from '../../../protocols/kubernetes/errors.js';
import { isTerminating, keyOf, type Draft, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { guarded, patchBetween } from '../../kernel/patch.js';
import type { Turn } from '../../kernel/turn.js';
import type { Assessment, Dependent, Found } from '../definition/declaration.js';
import { PermanentError } from '../definition/outcome.js';
import { edited } from '../object/object-patch.js';
import { controlledBy, controllerOf } from '../object/ownership.js';
import type { Lease } from '../shared-stores.js';
import type { Applied } from './applied.js';

type OwnerTurn = Pick<
  Turn<KubernetesObject, unknown>,
  'object' | 'call' | 'ownCall' | 'signal' | 'assertOwned' | 'log' | 'warn'
>;

export class DependentObject implements Found {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  namespace: string | undefined;
  object: KubernetesObject | undefined;
  /** Set if it is watched. Otherwise every look is a live read. */
  lease?: Lease;
  readonly #api: KubernetesApi;
  readonly #turn: OwnerTurn;
  readonly #applier: Applied;

  constructor(
    readonly declared: Dependent,
    api: KubernetesApi,
    turn: OwnerTurn,
    applier: Applied,
  ) {
    this.apiVersion = declared.kind.apiVersion;
    this.kind = declared.kind.kind;
    this.name = declared.name ?? turn.object.metadata.name;
    this.namespace = declared.namespace ?? turn.object.metadata.namespace;
    this.#api = api;
    this.#turn = turn;
    this.#applier = applier;
  }

  /** Settles the namespace, which depends on the kind's scope. */
  async locate(): Promise<void> {
    const { namespaced } = await this.#api.resolve(this.declared.kind, this.#turn.call);
    if (!namespaced) this.namespace = undefined;
    else if (!this.namespace) throw new PermanentError('it needs a namespace, since its owner has none');
    const { namespace } = this.#turn.object.metadata;
    // The garbage collector would take such a reference for a missing owner, and delete the dependent (R77).
    if (this.declared.owned && this.declared.created && namespace !== undefined && namespace !== this.namespace)
      throw new PermanentError(
        `it cannot be owned from the namespace ${namespace}: set owned: false, and add a cleanup`,
      );
  }

  async find(): Promise<void> {
    if (!this.lease) return this.#read();
    await this.lease.ready(this.#turn.signal);
    this.object = frozen(this.lease.store.get(keyOf(this)));
  }

  async createOrUpdate(): Promise<void> {
    const { owned, created, updated, adopt, applied, pruned = true } = this.declared;
    if (applied && owned && pruned && !this.#applier.canPrune(this))
      throw new PermanentError(
        "it could never be pruned: list its kind in the declaration's kinds, or set pruned: false",
      );
    // Unlike a create, an apply does not fail on an object that the cache has yet to show.
    if (!this.object && applied && this.lease) await this.#read();
    if (!this.object && created && !applied && (await this.#create())) return;
    const { object, kind, name } = this;
    if (!object) return applied ? this.#apply(undefined) : undefined;
    const owner = this.#turn.object;
    const controller = controllerOf(object);
    const isToBeOurs = adopt || (owned && created);
    if (controller && controller.uid !== owner.metadata.uid && (isToBeOurs || updated || applied))
      throw new Error(`it is controlled by ${controller.kind} '${controller.name}' with uid ${controller.uid}`);
    const isOurs = object.metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid);
    if (isToBeOurs && !isOurs && !adopt) {
      const fault = `already exists and is not owned by this ${owner.kind}, so it is left alone`;
      if (updated || applied) throw new Error(`it ${fault}: delete it, or declare it with adopt: true`);
      this.#turn.warn('NotOwned', `${kind} '${name}' ${fault}`);
    }
    if (isTerminating(object)) return;
    if (applied) return this.#apply(object);
    const next = updated ? edited(object, this.declared.update!) : object;
    await this.#update(object, adopt && !controller ? { ...next, metadata: controlledBy(owner, next.metadata) } : next);
  }

  assess(): Assessment {
    const { object, kind, name, namespace } = this;
    const where = namespace ? `in the namespace ${namespace}` : 'in the cluster';
    if (!object) return { type: 'Pending', message: `${kind} '${name}' was not found: there is none ${where}` };
    if (isTerminating(object)) return { type: 'Pending', message: `${kind} '${name}' is being deleted` };
    return this.declared.assess?.(object) ?? { type: 'Ready' };
  }

  async #read(): Promise<void> {
    const { apiVersion, kind, name, namespace } = this;
    const reference = { apiVersion, kind, name, namespace };
    this.object = frozen(
      await (this.lease?.store.read(reference, this.#turn.ownCall) ?? this.#api.get(reference, this.#turn.ownCall)),
    );
  }

  async #build(): Promise<Draft & { metadata: { name: string } }> {
    const { apiVersion, kind, name, namespace, declared } = this;
    const built = await declared.build!();
    const metadata = { ...built.metadata, name, namespace };
    return {
      ...built,
      apiVersion,
      kind,
      metadata: declared.owned ? controlledBy(this.#turn.object, metadata) : metadata,
    };
  }

  async #apply(object: KubernetesObject | undefined): Promise<void> {
    const draft = this.#applier.marked(await this.#build(), this.declared.pruned ?? true);
    if (object && this.#applier.isCurrent(object, draft)) return;
    const { uid, resourceVersion } = object?.metadata ?? {};
    const metadata = { ...draft.metadata, uid, resourceVersion };
    // Fields are taken from others only in the very version that was judged to be ours.
    const options = { ...this.#turn.ownCall, fieldManager: this.#applier.fieldManager, force: object !== undefined };
    this.#turn.assertOwned();
    try {
      this.object = frozen(await (this.lease?.store ?? this.#api).apply({ ...draft, metadata }, options));
    } catch (error) {
      if (isConflict(error) && this.lease) await this.#read();
      throw error;
    }
    const isSame = this.object.metadata.resourceVersion === resourceVersion;
    this.#applier.settle(isSame ? object! : this.object);
    if (!isSame) this.#turn.log.info({}, `${object ? 'Updated' : 'Created'} ${this.kind} '${this.name}'`);
  }

  /** False if someone was quicker, in which case the object is theirs as it was read. */
  async #create(): Promise<boolean> {
    const { kind, name } = this;
    const draft = await this.#build();
    this.#turn.assertOwned();
    try {
      this.object = frozen(await (this.lease?.store ?? this.#api).create(draft, this.#turn.ownCall));
      this.#turn.log.info({}, `Created ${kind} '${name}'`);
      return true;
    } catch (error) {
      if (!isAlreadyExists(error)) throw error;
      await this.#read();
      // It has gone again, perhaps before any watch could say so.
      if (!this.object) throw error;
      return false;
    }
  }

  async #update(object: KubernetesObject, next: KubernetesObject): Promise<void> {
    const { apiVersion, kind, name, namespace, lease } = this;
    const difference = next !== object && patchBetween(object, next);
    if (!difference) return;
    const patch = guarded(difference, object.metadata.resourceVersion);
    try {
      const answer = await (lease?.store.patch(object, patch, this.#turn.ownCall) ??
        this.#api.patch({ apiVersion, kind, name, namespace }, patch, this.#turn.ownCall));
      if (!answer) throw new Error('it went while it was being updated');
      this.object = frozen(answer);
    } catch (error) {
      if (isConflict(error) && lease) await this.#read();
      throw error;
    }
    if (this.object.metadata.resourceVersion !== object.metadata.resourceVersion)
      this.#turn.log.info({}, `Updated ${kind} '${name}'`);
  }
}
