// Finds, creates, updates and assesses one dependent of one owner (R51, R52, R54).
import { frozen } from '../../../protocols/json/value.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { isAlreadyExists, isConflict } from '../../../protocols/kubernetes/errors.js';
import { isTerminating, keyOf, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { guarded, patchBetween } from '../../kernel/patch.js';
import type { Turn } from '../../kernel/turn.js';
import type { Assessment, Dependent, Found } from '../definition/declaration.js';
import { PermanentError } from '../definition/outcome.js';
import { edited } from '../object/object-patch.js';
import { controlledBy, controllerOf } from '../object/ownership.js';
import type { Lease } from '../shared-stores.js';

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

  constructor(
    readonly declared: Dependent,
    api: KubernetesApi,
    turn: OwnerTurn,
  ) {
    this.apiVersion = declared.kind.apiVersion;
    this.kind = declared.kind.kind;
    this.name = declared.name ?? turn.object.metadata.name;
    this.namespace = declared.namespace ?? turn.object.metadata.namespace;
    this.#api = api;
    this.#turn = turn;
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
    const { owned, created, updated, adopt } = this.declared;
    if (!this.object && created && (await this.#create())) return;
    const { object, kind, name } = this;
    if (!object) return;
    const owner = this.#turn.object;
    const controller = controllerOf(object);
    const isToBeOurs = adopt || (owned && created);
    if (controller && controller.uid !== owner.metadata.uid && (isToBeOurs || updated))
      throw new Error(`it is controlled by ${controller.kind} '${controller.name}' with uid ${controller.uid}`);
    const isOurs = object.metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid);
    if (isToBeOurs && !isOurs && !adopt) {
      const fault = `already exists and is not owned by this ${owner.kind}, so it is left alone`;
      if (updated) throw new Error(`it ${fault}: delete it, or declare it with adopt: true`);
      this.#turn.warn('NotOwned', `${kind} '${name}' ${fault}`);
    }
    if (isTerminating(object)) return;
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

  /** False if someone was quicker, in which case the object is theirs as it was read. */
  async #create(): Promise<boolean> {
    const { apiVersion, kind, name, namespace, declared } = this;
    const owner = this.#turn.object;
    const built = await declared.build!();
    const metadata = { ...built.metadata, name, namespace };
    const draft = { ...built, apiVersion, kind, metadata: declared.owned ? controlledBy(owner, metadata) : metadata };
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
