// Deals with a handle's entries in order. One that waits or fails does not hold up the others (H20 to H25).
import type { Claim, Entry, Provider, WaitingFor } from '../../protocols/api/resources.js';
import { equal } from '../../protocols/json/value.js';
import { isOutrightRefusal } from '../../protocols/kubernetes/errors.js';
import { keyOf, toTimestamp, type ObjectReference } from '../../protocols/kubernetes/object.js';
import type { Replica } from '../replica/replica.js';
import { RESTORE_GRACE_MS } from '../rules/brake.js';
import { isNewMember, isRestoredHandle } from '../rules/handle/backup.js';
import { deletionsOf } from '../rules/handle/deletion.js';
import {
  hasServedClaim,
  isAnnotatedFor,
  recordedReferences,
  refusedIndexes,
  withRefusedIndexes,
} from '../rules/handle/references.js';
import type { EntryOutcome } from '../rules/handle/status.js';
import { predecessorsOf } from '../rules/handle/succession.js';
import { wantedObject } from '../rules/handle/wanted.js';
import { problemOf, type Problem, type Wait } from '../rules/problems.js';
import { requireProvider } from '../rules/provider/context.js';
import { referenceOf, type Definition, type Requester } from '../rules/provider/definition.js';
import { droppedEntries } from '../rules/provider/dropped.js';
import { adopts } from '../rules/provider/guards.js';
import { followLinks } from '../rules/provider/links.js';
import { isObjectProvider, waitsForClaim } from '../rules/provider/objects.js';
import { pauseOf } from '../rules/provider/paused.js';
import { removeObject } from './clean-up.js';
import { EntryObject } from './entry-object.js';
import type { HandleTurn } from './memory.js';
import type { Seeded } from './seed.js';
import { passOnWarnings } from './warnings.js';

export class Provisioning {
  /** As the definitions saw it. */
  requester?: Requester;
  readonly #replica: Replica;
  readonly #turn: HandleTurn;
  readonly #claim: Claim | undefined;
  readonly #seeded: Seeded;
  readonly #problems: Problem[];
  readonly #objects: EntryObject[];
  /** Why missing objects are not created for now. */
  readonly #withheld: Wait | undefined;

  constructor(replica: Replica, turn: HandleTurn, claim: Claim | undefined, seeded: Seeded, problems: Problem[]) {
    this.#replica = replica;
    this.#turn = turn;
    this.#claim = claim;
    this.#seeded = seeded;
    this.#problems = problems;
    const handle = turn.object;
    this.#withheld = pauseOf(seeded.context.provider, handle.spec) ?? this.#restoreWait();
    const references = recordedReferences(replica.names, handle);
    const refused = refusedIndexes(replica.names, handle);
    this.#objects = (handle.spec.resources ?? []).map(({ provider }, index) => {
      const [ours, mirrored] = [handle.status?.resources?.[index], claim?.status?.resources?.[index]];
      return new EntryObject(replica, turn, index, {
        reference: references[index] ?? mirrored?.reference,
        isRefused: refused.includes(index),
        isNew: isNewMember(replica.names, handle),
        mayAdopt: adopts(seeded.context, seeded.context.provider(provider.name)),
        hasExisted: ours?.healthy !== undefined || ours?.ready === true || mirrored?.state !== undefined,
      });
    });
  }

  async run(): Promise<EntryOutcome[]> {
    const turn = this.#turn;
    const entries = turn.object.spec.resources ?? [];
    const failed = new Set<number>();
    const waits: (WaitingFor | undefined)[] = [];
    for (const [index, object] of this.#objects.entries()) {
      await object.load().catch((error) => failed.add(index) && this.#fail(error, object.reference));
    }
    const { removed, kept } = droppedEntries(this.#replica.names, turn.object);
    for (const [index, object] of this.#objects.entries()) {
      if (removed.includes(index) && !failed.has(index))
        await this.#remove(index).catch((error) => this.#fail(error, object.reference));
    }
    for (const [index, entry] of entries.entries()) {
      if (removed.includes(index) || kept.includes(index)) continue;
      waits[index] = failed.has(index)
        ? turn.object.status?.resources?.[index]?.waitingFor
        : await this.#provide(entry, index);
      // A link may point at a later entry (H24).
      if (this.#objects[index]!.created && waits.includes('Linked ResourceProvider')) turn.wakeIn(0);
    }
    for (const { isAdopted, reference } of this.#objects) if (isAdopted) this.#announceAdoption(reference!);
    const refused = this.#objects.flatMap(({ isRefused }, index) => (isRefused ? index : []));
    await turn.write(withRefusedIndexes(this.#replica.names, turn.object, refused));
    for (const object of this.#objects) object.remember();
    return this.#objects.map(({ reference, state, isUnknown, hasExisted, isCurrent }, index) => ({
      reference,
      state,
      isUnknown,
      hasExisted,
      isCurrent,
      waitingFor: waits[index],
      withheld: this.#withheld,
    }));
  }

  /** Deletes the object of an entry that the claim's edit has dropped, and forgets it once it has gone (H18). */
  async #remove(index: number): Promise<void> {
    const [{ names }, handle, object] = [this.#replica, this.#turn.object, this.#objects[index]!];
    const { state, reference } = object;
    // The entry that has taken its place may have an object of the same name.
    const isOurs =
      state && isAnnotatedFor(names, state, handle) && state.metadata.annotations?.[names.keys.index] === String(index);
    if (!isOurs) return object.forget();
    object.state = undefined;
    const deletion = deletionsOf(this.#seeded.context, handle)[index]!;
    if (this.#withheld || deletion.policy === 'Keep') return;
    if (!(await removeObject(this.#replica, this.#turn, reference!, deletion, { isRefused: false, mayAdopt: false })))
      object.forget();
  }

  async #provide(entry: Entry, index: number): Promise<WaitingFor | undefined> {
    const object = this.#objects[index]!;
    let provider: Provider;
    let definition: Definition | WaitingFor;
    try {
      provider = requireProvider(this.#seeded.context, entry.provider.name);
      definition = await this.#define(provider, index);
    } catch (error) {
      this.#problems.push(problemOf(error, `The definition of entry ${index}`));
      return 'Resource Definition';
    }
    if (typeof definition === 'string') return definition;
    // Binding includes giving a warm object its claim's values, so a pause does not stop that one update.
    const isBeingBound = this.#claim && object.state && !hasServedClaim(this.#replica.names, object.state);
    if (this.#withheld && !isBeingBound && (!object.state || this.#withheld.reason === 'Paused')) return undefined;

    await this.#turn.write(this.#seeded.keepSeed(this.#turn.object));
    await this.#record(index);
    await object.apply(provider, definition).catch((error) => this.#fail(error, object.reference));
    const about = { provider, reference: object.reference!, claim: this.#claim };
    passOnWarnings(this.#replica, this.#turn, about, object.writes.warnings);
    if (object.created === 'again') this.#announceRecreation(object.reference!);
    return undefined;
  }

  async #define(provider: Provider, index: number): Promise<Definition | WaitingFor> {
    const { context } = this.#seeded;
    const object = this.#objects[index]!;
    const [handle, claim] = [this.#turn.object, this.#claim];
    if (!claim && waitsForClaim(provider, handle.spec.resources![index]!)) return 'ResourceClaim';
    const input = { handle, claim, index, states: this.#objects.map(({ state }) => state) };
    const { waiting, variables, warnings } = followLinks(context, input);
    for (const warning of warnings) this.#turn.warn('LinkSkipped', warning);
    if (waiting) return 'Linked ResourceProvider';

    const requester = (this.requester = await this.#requester());
    const references = this.#objects.map(({ reference }) => reference);
    const build = (fixed: boolean): Definition =>
      wantedObject(context, { ...input, references, fixed, requester, variables });
    if (object.reference && !object.isRefused) return build(true);
    const built = build(false);
    const definition = await this.#inScope(built);
    const wanted = referenceOf(definition);
    // An object that another entry has had may hold passwords, so it must have been read.
    const earlier = predecessorsOf(context.names, handle, references, wanted);
    if (earlier.some((other) => this.#objects[other]!.isUnknown)) return 'Resource Definition';
    if (!(await object.mayMoveTo(wanted))) return build(true);
    object.reference = references[index] = wanted;
    // An object's random values go by its address, which has just lost its namespace.
    return isObjectProvider(provider) && definition.metadata.namespace !== built.metadata.namespace
      ? build(true)
      : definition;
  }

  /** An empty object in its place would keep the restore from bringing the real one back. */
  #restoreWait(): Wait | undefined {
    const [{ names, now }, handle] = [this.#replica, this.#turn.object];
    if (!this.#claim || !isRestoredHandle(names, handle)) return undefined;
    const until =
      Math.max(...[handle, this.#claim].map(({ metadata }) => Date.parse(metadata.creationTimestamp))) +
      RESTORE_GRACE_MS;
    if (until <= now) return undefined;
    this.#turn.wakeAt(until);
    return {
      reason: 'WaitingForRestore',
      message: `An object of this restored handle is missing. It is made anew at ${toTimestamp(until)}, unless it is restored by then`,
    };
  }

  /** A cluster-scoped object has no namespace, whatever its definition says. */
  async #inScope(definition: Definition): Promise<Definition> {
    const info = await this.#replica.kernel.api.resolve(definition, this.#turn.call).catch((error: unknown) => {
      if (isOutrightRefusal(error)) return undefined; // the create will say so
      throw error;
    });
    if (info?.namespaced !== false) return definition;
    const { namespace, ...metadata } = definition.metadata;
    return { ...definition, metadata } as Definition;
  }

  async #requester(): Promise<Requester | undefined> {
    const { requesters, names } = this.#replica;
    const { memory } = this.#turn;
    if (!this.#claim) return undefined;
    const hasProvisioned = this.#objects.some(({ state }) => hasServedClaim(names, state));
    const mark = hasProvisioned ? undefined : (memory.requesterMark ??= requesters.mark());
    return requesters.of(this.#claim.metadata.namespace!, mark);
  }

  /** Stores a new reference before its object is created, so that a crash cannot leak the object (H21). */
  async #record(index: number): Promise<void> {
    const [{ names }, handle] = [this.#replica, this.#turn.object];
    const { spec, status } = handle;
    const { reference } = this.#objects[index]!;
    const stored = isNewMember(names, handle)
      ? recordedReferences(names, handle)[index]
      : status?.resources?.[index]?.reference;
    if (equal(stored, reference)) return;
    const resources = [...(status?.resources ?? [])];
    for (const [position, { name }] of (spec.resources ?? []).entries()) resources[position] ??= { name };
    resources[index] = { ...resources[index], reference, waitingFor: undefined };
    await this.#turn.writeStatus({ ...status, resources });
  }

  #fail(error: unknown, reference: ObjectReference | undefined): void {
    this.#problems.push(problemOf(error, reference && `${reference.kind} ${keyOf(reference)}`));
  }

  #announceRecreation(reference: ObjectReference): void {
    const message = `${reference.kind} ${keyOf(reference)} had been deleted, and was created again without what it held`;
    this.#announce('ResourceRecreated', message);
  }

  #announceAdoption(reference: ObjectReference): void {
    const message = `${reference.kind} ${keyOf(reference)} existed already. It was taken over, and will be deleted with the handle`;
    this.#announce('Adopted', message);
  }

  #announce(reason: string, message: string): void {
    const event = { type: 'Warning', reason, message } as const;
    this.#turn.log.warn({ reason: event.reason }, message);
    this.#turn.post(event);
    if (this.#claim && !this.#replica.names.isIgnored(this.#claim)) this.#turn.post(event, this.#claim);
  }
}
