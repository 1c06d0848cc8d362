// Sends what brings one entry's object to its definition, by patch or by server-side apply (P37, P38, P54).
import type { Provider, State } from '../../protocols/api/resources.js';
import type { PatchOperation } from '../../protocols/json/diff.js';
import { canonical } from '../../protocols/json/value.js';
import { ApiError } from '../../protocols/kubernetes/errors.js';
import type { FieldManager } from '../../protocols/kubernetes/managed-fields.js';
import { referenceTo, type ObjectReference } from '../../protocols/kubernetes/object.js';
import { guarded } from '../kernel/patch.js';
import type { ManagedObjects, ObjectCall } from '../replica/managed-objects.js';
import type { Replica } from '../replica/replica.js';
import type { Definition } from '../rules/provider/definition.js';
import { merge } from '../rules/provider/merge.js';
import { appliedBody, takeover, unapplied, wasApplied } from '../rules/update/applied.js';
import { filteredUpdate } from '../rules/update/filtered.js';
import { usesApply } from '../rules/update/permissions.js';
import type { EntryMemory, HandleTurn } from './memory.js';

/** No object has this version, so an apply that carries it can only create. */
const NO_VERSION = '1';

export class ObjectWrites {
  /** What the API server objected to. */
  readonly warnings = new Set<string>();
  readonly #replica: Replica;
  readonly #objects: ManagedObjects;
  readonly #turn: HandleTurn;
  readonly #memory: EntryMemory;

  constructor(replica: Replica, turn: HandleTurn, memory: EntryMemory) {
    this.#replica = replica;
    this.#objects = replica.objects;
    this.#turn = turn;
    this.#memory = memory;
  }

  /** Fails with AlreadyExists or Conflict if the name is taken. */
  async create(provider: Provider, reference: ObjectReference, definition: Definition): Promise<State> {
    if (!usesApply(provider)) return this.#objects.create(reference, definition, this.#call);
    const body = appliedBody(this.#replica.names, definition);
    this.#objects.creations.publish(definition);
    return this.#applied(await this.#apply(reference, body, { resourceVersion: NO_VERSION }), body);
  }

  /** The object afterwards; undefined if it has gone. */
  update(provider: Provider, state: State, definition: Definition): Promise<State | undefined> {
    return usesApply(provider) ? this.#updateByApply(state, definition) : this.#patch(provider, state, definition);
  }

  get #call(): ObjectCall {
    return { ...this.#turn.ownCall, onWarning: (text) => this.warnings.add(text) };
  }

  async #patch(provider: Provider, state: State, definition: Definition): Promise<State | undefined> {
    const { names, kernel } = this.#replica;
    const updateOf = (body: State, tried?: State) => filteredUpdate(names, provider, body, definition, tried);
    const guard = (operations: PatchOperation[]) => guarded(operations, state.metadata.resourceVersion);
    const first = updateOf(state);
    if (first.operations.length === 0 || this.#memory.futileUpdate === canonical(first.changes)) return state;

    const tried = first.needsDryRun
      ? await kernel.api.patch<State>(referenceTo(state), guard(first.operations), { ...this.#call, dryRun: true })
      : undefined;
    const { operations } = tried ? updateOf(state, tried) : first;
    const answer = operations.length > 0 ? await this.#objects.patch(state, guard(operations), this.#call) : state;
    // The server rewrites some values, such as quantities, and puts its defaults back (R79).
    const left = answer ? updateOf(answer).changes : [];
    this.#memory.futileUpdate = left.length > 0 ? canonical(left) : undefined;
    return answer;
  }

  async #updateByApply(state: State, definition: Definition): Promise<State | undefined> {
    const { names } = this.#replica;
    const body = appliedBody(names, definition);
    const left = unapplied(state, body);
    if (left.length === 0 || this.#memory.futileUpdate === canonical(left)) return state;

    const { uid, resourceVersion } = state.metadata;
    if (wasApplied(names, state))
      return this.#applied(await this.#apply(referenceTo(state), body, { uid, resourceVersion }), body);
    const { first, second } = takeover(names, body);
    let managers: readonly FieldManager[] = [];
    const shared = await this.#apply(referenceTo(state), first, { uid, resourceVersion }, (all) => (managers = all));
    const answer = await this.#objects.patch(
      shared,
      guarded(second(managers), shared.metadata.resourceVersion),
      this.#call,
    );
    return answer && this.#applied(answer, body);
  }

  async #apply(
    reference: ObjectReference,
    body: Definition,
    guards: { uid?: string; resourceVersion: string },
    onManagers?: (managers: readonly FieldManager[]) => void,
  ): Promise<State> {
    const sent = merge(body, { metadata: guards }) as Definition;
    try {
      return await this.#objects.apply(reference, sent, { ...this.#call, force: true, onManagers });
    } catch (error) {
      // An apply is refused for what any other write is only warned of.
      for (const { field, message } of (error instanceof ApiError && error.details.causes) || [])
        if (message === 'field not declared in schema') this.warnings.add(`unknown field "${field}"`);
      throw error;
    }
  }

  /** What differs right after an apply is the server's own rewriting, which another apply would not change. */
  #applied(answer: State, body: Definition): State {
    const left = unapplied(answer, body);
    this.#memory.futileUpdate = left.length > 0 ? canonical(left) : undefined;
    return answer;
  }
}
