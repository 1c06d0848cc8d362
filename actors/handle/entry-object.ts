// One entry's managed object during one reconcile: reading it, creating it and updating it (P37 to P42, H21).
import type { Handle, Provider, State } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import {
  ApiError,
  isAlreadyExists,
  isConflict,
  isKindNotServed,
  isOutrightRefusal,
} from '../../protocols/kubernetes/errors.js';
import { isTerminating, keyOf, type ObjectReference } from '../../protocols/kubernetes/object.js';
import type { Replica } from '../replica/replica.js';
import { annotatedHandle, forgottenClaim, isAnnotatedFor } from '../rules/handle/references.js';
import { Problem } from '../rules/problems.js';
import type { Definition } from '../rules/provider/definition.js';
import type { EntryMemory, HandleTurn } from './memory.js';
import { ObjectWrites } from './object-writes.js';

const MAX_ATTEMPTS = 4;
const UNWATCHED_LEFTOVER_MS = 5000;

export class EntryObject {
  reference?: ObjectReference;
  /** Every create has been refused outright, so the reference is not fixed yet. */
  isRefused: boolean;
  state?: State;
  /** It could not be read, so `state` is the last one known. */
  isUnknown = false;
  /** Set when this reconcile created it. */
  created?: 'first' | 'again';
  /** Set when this reconcile took over an object that someone else made. */
  isAdopted = false;
  /** Set when this reconcile found it as its definition has it, or made it so. */
  isCurrent = false;
  readonly #mayAdopt: boolean;
  /** No create is known to have been tried. It is not read first, since the create tells if it exists. */
  readonly #isUntried: boolean;
  readonly writes: ObjectWrites;
  readonly #replica: Replica;
  readonly #turn: HandleTurn;
  readonly #memory: EntryMemory;
  /** A terminating object that is not this entry's holds the name (P42). */
  #isBlocked = false;

  constructor(
    replica: Replica,
    turn: HandleTurn,
    index: number,
    known: { reference?: ObjectReference; isRefused: boolean; isNew: boolean; hasExisted: boolean; mayAdopt: boolean },
  ) {
    this.#replica = replica;
    this.#turn = turn;
    this.#memory = turn.memory.entries[index] ??= {};
    this.#memory.hasExisted ||= known.hasExisted;
    this.writes = new ObjectWrites(replica, turn, this.#memory);
    this.reference = known.reference;
    this.isRefused = known.isRefused;
    this.#mayAdopt = known.mayAdopt;
    this.#isUntried = known.isNew && !this.#memory.hasExisted && !this.#memory.mayExist;
  }

  get hasExisted(): boolean {
    return this.#memory.hasExisted === true;
  }

  async load(): Promise<void> {
    const { reference } = this;
    const { objects } = this.#replica;
    if (!reference || this.isRefused) return;
    try {
      const isKnownAbsent = this.#isUntried || (this.#memory.isAbsent && objects.isWatched(reference));
      const found =
        objects.peek(reference) ?? (isKnownAbsent ? undefined : await objects.find(reference, this.#turn.ownCall));
      if (found) this.reference = { ...reference, apiVersion: found.apiVersion };
      await this.#take(found);
    } catch (error) {
      if (isKindNotServed(error)) return this.#noteRefusal(error);
      this.isUnknown = !(error instanceof Problem);
      this.state = this.isUnknown ? this.#memory.state : undefined;
      throw error;
    }
  }

  /** Whether the reference may change to that one. A crash may have left an object under a refused reference. */
  async mayMoveTo(wanted: ObjectReference): Promise<boolean> {
    if (!this.reference || equal(wanted, this.reference)) return true;
    const found = await this.#replica.objects.read(this.reference, this.#turn.ownCall).catch((error: unknown) => {
      if (isOutrightRefusal(error)) return undefined;
      throw error;
    });
    if (!found || !isAnnotatedFor(this.#replica.names, found, this.#turn.object)) return true;
    await this.#take(found);
    return false;
  }

  /** The reference must be stored by now. */
  async apply(provider: Provider, definition: Definition): Promise<void> {
    const { objects } = this.#replica;
    if (definition.apiVersion !== this.reference!.apiVersion) {
      // It is the same object in any version, but a definition fits only its own.
      const moved = { ...this.reference!, apiVersion: definition.apiVersion };
      await this.#take(await objects.read(moved, this.#turn.ownCall));
      this.reference = moved;
    }
    for (let attempts = 1; !this.#isBlocked; attempts++) {
      try {
        const isNew = !this.state;
        await (this.state ? this.#update(provider, this.state, definition) : this.#create(provider, definition));
        this.isCurrent = this.state !== undefined;
        if (isNew || this.isCurrent) return;
      } catch (error) {
        if (!isConflict(error) && !isAlreadyExists(error)) throw error;
        if (attempts >= MAX_ATTEMPTS) return this.#turn.wakeIn(1000);
        await this.#take(await objects.read(this.reference!, this.#turn.ownCall));
      }
    }
  }

  /** The entry has no object any more. One that it gets later is a first one. */
  forget(): void {
    this.reference = this.state = undefined;
    this.isRefused = this.#memory.hasExisted = this.#memory.mayExist = this.#memory.isAbsent = false;
  }

  remember(): void {
    this.#memory.state = this.state;
  }

  async #create(provider: Provider, definition: Definition): Promise<void> {
    const again = this.hasExisted;
    this.#turn.assertOwned();
    try {
      await this.#take(await this.writes.create(provider, this.reference!, definition));
      this.created = again ? 'again' : 'first';
    } catch (error) {
      if (error instanceof ApiError && error.mayHaveApplied) this.#memory.mayExist = true;
      this.#noteRefusal(error);
      throw error;
    }
  }

  async #update(provider: Provider, state: State, definition: Definition): Promise<void> {
    const answer = isTerminating(state) ? state : await this.writes.update(provider, state, definition);
    if (answer !== state) await this.#take(answer);
  }

  /** Decides what an object found under the reference is to this entry (P41, P42). */
  async #take(found: State | undefined): Promise<void> {
    const previous = this.state;
    this.state = undefined;
    this.#memory.isAbsent = !found;
    if (!found) return;
    if (isTerminating(found) && !isAnnotatedFor(this.#replica.names, found, this.#turn.object)) {
      this.#isBlocked = true;
      this.isRefused = false;
      return this.#turn.wakeIn(UNWATCHED_LEFTOVER_MS);
    }
    const owner = await otherOwner(this.#replica, this.#turn, found);
    if (owner) this.#refuse('OwnedByAnotherHandle', found, `already belongs to ResourceHandle ${owner}`);
    const { names } = this.#replica;
    const served = isAnnotatedFor(names, found, this.#turn.object) && forgottenClaim(names, found, this.#turn.object);
    if (served)
      this.#refuse('OwnedByAnotherHandle', found, `has served ResourceClaim ${served} since this handle was backed up`);
    // Someone may have removed the annotations from an object that is this entry's all the same.
    const isKnown = [this.#memory.state, previous].some((known) => known?.metadata.uid === found.metadata.uid);
    if (!isKnown && !isAnnotatedFor(this.#replica.names, found, this.#turn.object)) {
      if (!this.#mayAdopt) this.#refuse('AdoptionRefused', found, 'already exists, and its provider does not adopt');
      this.isAdopted = true;
    }
    this.state = found;
    this.isRefused = false;
    this.#memory.hasExisted = true;
  }

  #refuse(reason: Problem['reason'], { kind, metadata }: State, why: string): never {
    this.#isBlocked = true;
    this.isRefused = !this.hasExisted;
    throw new Problem(reason, `${kind} ${metadata.name} ${why}`, true);
  }

  #noteRefusal(error: unknown): void {
    if (isOutrightRefusal(error) && !this.hasExisted && !this.#memory.mayExist) this.isRefused = true;
  }
}

/** The name of the other handle that an object belongs to, if that handle still exists (P41). */
export async function otherOwner(replica: Replica, turn: HandleTurn, state: State): Promise<string | undefined> {
  const { names, handles, kernel } = replica;
  const named = annotatedHandle(names, state);
  if (!named || isAnnotatedFor(names, state, turn.object)) return undefined;
  const exists =
    handles.entry(keyOf(named)) ?? (await kernel.api.get<Handle>({ ...names.kinds.handle, ...named }, turn.call));
  return exists && named.name;
}
