// Reads what one handle has in the cluster, and compares what it comes to before and after the edit.
import { deletionsOf } from '../../../actors/rules/handle/deletion.js';
import {
  annotatedHandle,
  isAnnotatedFor,
  recordedReferences,
  refusedIndexes,
} from '../../../actors/rules/handle/references.js';
import { succeededEntries } from '../../../actors/rules/handle/succession.js';
import { Secrets } from '../../../actors/rules/plan/masking.js';
import { outputEffects } from '../../../actors/rules/plan/outputs.js';
import {
  project,
  type Environment,
  type Projection,
  type Settle,
  type Version,
  type Wanted,
} from '../../../actors/rules/plan/projection.js';
import {
  noEffects,
  type Cause,
  type OwnedObject,
  type Owner,
  type Effects,
} from '../../../actors/rules/plan/report.js';
import {
  operationsOf,
  unforeseeableApply,
  updateOf,
  withRemovals,
  type Earlier,
  type Update,
} from '../../../actors/rules/plan/update.js';
import { attempt, type Problem } from '../../../actors/rules/problems.js';
import { referenceOf } from '../../../actors/rules/provider/definition.js';
import { adopts } from '../../../actors/rules/provider/guards.js';
import { ownerNameOf } from '../../../actors/rules/provider/objects.js';
import { hasOutputs } from '../../../actors/rules/provider/outputs.js';
import { usesApply } from '../../../actors/rules/update/permissions.js';
import type { Claim, Handle, Provider, State } from '../../../protocols/api/resources.js';
import type { Json, JsonObject } from '../../../protocols/json/value.js';
import { conditionOf } from '../../../protocols/kubernetes/conditions.js';
import { ApiError } from '../../../protocols/kubernetes/errors.js';
import { isTerminating, keyOf, type Kind } from '../../../protocols/kubernetes/object.js';
import { jsonPatch } from '../../../protocols/testing/api/patches.js';
import { stateOf } from '../render/states.js';
import { refusalNote, trySample } from './sample.js';
import type { Comparing } from './versions.js';

/** For a handle that has drawn nothing yet. Whatever comes from a seed is masked. */
const [STAND_IN_SEED, OTHER_SEED] = ['plan', 'another'];

const wantedIn = ({ entries }: Projection, index: number): Wanted | undefined =>
  typeof entries[index] === 'object' ? entries[index] : undefined;

/** `claim` is the key of the claim that it is paired with. */
export async function planHandle(comparing: Comparing, handle: Handle, claim?: string): Promise<Effects> {
  const { cluster, before, after } = comparing;
  const [last, next] = [await before.seenBy(handle, cluster), await after.seenBy(handle, cluster)];
  const claims = [before, after].map(({ catalogue }) => (claim ? catalogue.claims.get(claim) : undefined));
  const plan = new HandlePlan(
    comparing,
    await environmentOf(comparing, handle, claims[0]),
    { context: last.context, everyProvider: before.everyProvider, claim: claims[0] },
    { context: next.context, everyProvider: after.everyProvider, claim: claims[1] },
    { handle: handle.metadata.name, ...(claim ? { claim } : { pool: handle.spec.resourcePool?.name }) },
  );
  const held = next.behind.find((name) => before.snapshot(name)?.hash !== after.snapshot(name)?.hash);
  if (held) plan.say('held', { reason: 'NewOnly', message: `they stay on their revision of ResourceProvider ${held}` });
  return plan.run();
}

async function environmentOf({ cluster, before }: Comparing, handle: Handle, claim?: Claim): Promise<Environment> {
  const { names } = before.context;
  const refused = refusedIndexes(names, handle);
  const references = recordedReferences(names, handle).map((one, index) => (refused.includes(index) ? undefined : one));
  const states = await Promise.all(references.map(async (reference) => reference && cluster.find(reference)));
  if (!claim) return { handle, references, states };
  const name = claim.metadata.namespace!;
  const labels = (await cluster.find({ apiVersion: 'v1', kind: 'Namespace', name }))?.metadata.labels ?? {};
  return { handle, references, states, labels, requester: await cluster.requesters.of(name) };
}

class HandlePlan {
  readonly #effects = noEffects();
  readonly #last: Projection;
  readonly #next: Projection;
  readonly #settle: Settle;
  /** What was projected again with another seed, if anything drew from it. */
  readonly #redrawn: [Projection, () => Projection][] = [];
  #secrets?: Secrets;

  constructor(
    private readonly comparing: Comparing,
    private readonly environment: Environment,
    private readonly before: Version,
    private readonly after: Version,
    private readonly owner: Owner,
  ) {
    this.#last = this.#project(before);
    const { names, now } = after.context;
    this.#settle = (index, wanted) => {
      const state = environment.states[index];
      if (!state) return stateOf(wanted.definition, [], now);
      const operations = operationsOf(names, state, wanted);
      return operations.length > 0 ? (jsonPatch(structuredClone(state), structuredClone(operations)) as State) : state;
    };
    const { resources = [] } = environment.handle.spec;
    const isAlone = ({ context }: Version): boolean => {
      if (resources.length !== 1) return false;
      const { spec } = context.provider((environment.handle.spec.provider ?? resources[0]!.provider).name) ?? {};
      return !spec?.linkedResourceProviders && !spec?.objects;
    };
    this.#next = this.#project(after, isAlone(after) ? undefined : this.#settle);
  }

  async run(): Promise<Effects> {
    const [last, next] = [this.#last, this.#next];
    const isNew = (cause: Cause, earlier: readonly (Cause | undefined)[]): boolean =>
      cause.reason === 'EtaDisabled' || !earlier.some((one) => one?.message === cause.message);
    if (next.refusal && isNew(next.refusal, [last.refusal])) this.say('invalid', next.refusal);
    for (const problem of next.problems) if (isNew(problem, last.problems)) this.say('failing', problem);
    if (next.pause) this.say('held', next.pause);
    for (const index of next.entries.keys()) await this.#entry(index);
    if (hasOutputs(this.#provider(this.before)) || hasOutputs(this.#provider(this.after))) this.#outputs();
    return this.#effects;
  }

  say(list: 'invalid' | 'failing' | 'held', { reason, message }: Cause): void {
    this.#effects[list].push({
      ...this.owner,
      reason,
      message: list === 'held' ? message : this.#masks.inText(message),
    });
  }

  #project(version: Version, settle?: Settle): Projection {
    const { context } = version;
    const seeded = (seed: string, onRandom?: () => void): Projection =>
      project({ ...version, context: { ...context, seed, onRandom } }, this.environment, settle);
    let isRandom = false;
    const seed = this.environment.handle.metadata.annotations?.[context.names.keys.randomSeed] || STAND_IN_SEED;
    const projection = seeded(seed, () => (isRandom = true));
    if (isRandom) this.#redrawn.push([projection, () => seeded(OTHER_SEED)]);
    return projection;
  }

  #provider({ context, claim }: Version): Provider | undefined {
    return claim?.spec.provider && context.provider(claim.spec.provider.name);
  }

  #outputs(): void {
    const { states } = this.environment;
    const settled = this.#next.entries.map((entry, index) =>
      typeof entry === 'object' ? this.#settle(index, entry) : states[index],
    );
    const { failing, notes } = outputEffects(
      { ...this.#last, context: this.before.context, states },
      { ...this.#next, context: this.after.context, states: settled },
      this.#effects.created.length > 0,
    );
    if (failing) this.say('failing', failing);
    this.#effects.notes.push(...notes);
  }

  async #entry(index: number): Promise<void> {
    const [last, next, state] = [this.#last, this.#next, this.environment.states[index]];
    const entry = next.entries[index];
    const { name, provider } = next.handle.spec.resources![index]!;
    if (entry === 'kept' || entry === 'removed') {
      if (!state || last.entries[index] === entry || (entry === 'removed' && next.pause)) return;
      if (this.#isSucceeded(index)) return;
      const isKept = entry === 'kept' || deletionsOf(this.after.context, next.handle)[index]?.policy === 'Keep';
      this.#effects[isKept ? 'leftBehind' : 'deleted'].push(this.#named(state, provider.name));
    } else if (entry === 'waiting') {
      const message = `entry ${name ?? provider.name} waits for a link, and is ${state ? 'updated' : 'created'} only then`;
      if (last.entries[index] !== entry) this.say('held', { reason: 'WaitingForLink', message });
    } else if (entry && !next.pause) {
      await (state ? this.#update(index, state, entry) : this.#create(index, entry));
    }
  }

  #isSucceeded(index: number): boolean {
    const references = this.#next.entries.map((entry, at) =>
      typeof entry === 'object' ? referenceOf(entry.definition) : this.environment.references[at],
    );
    return succeededEntries(this.after.context.names, this.#next.handle, references).includes(index);
  }

  async #create(index: number, wanted: Wanted): Promise<void> {
    const { cluster } = this.comparing;
    const { context } = this.after;
    const { definition, provider } = wanted;
    const { apiVersion, kind, metadata } = definition;
    const earlier = wantedIn(this.#last, index);
    // It is missing for a reason that the edit does not touch.
    if (earlier && !this.#last.pause && JSON.stringify(earlier.definition) === JSON.stringify(definition)) return;
    const served = await cluster.served(definition);
    if (!served)
      return this.say('failing', { reason: 'KindNotServed', message: `the cluster has no ${kind} in ${apiVersion}` });
    const found = await cluster.find({ apiVersion, kind, name: metadata.name, namespace: metadata.namespace });
    if (!found) {
      const address = { name: metadata.name, namespace: served.namespaced ? metadata.namespace : undefined };
      return void this.#effects.created.push(
        this.#named({ apiVersion, kind, metadata: address }, provider.metadata.name),
      );
    }
    // Another entry of the handle has had it.
    if (isAnnotatedFor(context.names, found, this.environment.handle))
      return this.#update(index, found, wanted, { isSettled: false });
    const subject = `${kind} ${keyOf(found.metadata)}`;
    const other = annotatedHandle(context.names, found);
    if (other && (await cluster.find({ ...context.names.kinds.handle, ...other })))
      return this.say('failing', {
        reason: 'OwnedByAnotherHandle',
        message: `${subject} already belongs to ResourceHandle ${other.name}`,
      });
    if (!adopts(context, provider))
      return this.say('failing', {
        reason: 'AdoptionRefused',
        message: `${subject} already exists, and its provider does not adopt`,
      });
    this.#effects.notes.push(`${subject} exists already. It would be taken over, and deleted with its handle.`);
    this.#masks.addNamed(found);
    await this.#update(index, found, wanted, { isSettled: false });
  }

  async #update(index: number, stored: State, wanted: Wanted, earlier = this.#earlier(index)): Promise<void> {
    const { cluster } = this.comparing;
    const { definition, provider } = wanted;
    if (isTerminating(stored)) return;
    const { apiVersion, kind, metadata } = definition;
    const moved = apiVersion !== stored.apiVersion && (await cluster.find({ apiVersion, kind, ...metadata }));
    const state = moved || stored;
    const problems: Problem[] = [];
    const compare = (tried?: State): Update | undefined =>
      attempt(problems, () => updateOf(this.after.context.names, state, wanted, earlier, tried));
    let update = compare();
    let answer: State | undefined;
    if (update?.dryRun) {
      const removed = update.dryRun.flatMap(({ op, path }) => (op === 'remove' ? path : []));
      const tried = await cluster.dryRun(
        state,
        update.dryRun,
        JSON.stringify([apiVersion, kind, provider.metadata.name, removed]),
      );
      if (!(tried instanceof ApiError)) update = compare((answer = tried));
      else this.#noteRefusal(kind, tried);
    }
    const body = unforeseeableApply(this.after.context.names, state, wanted, earlier);
    if (update && body) {
      const tried = await cluster.dryApply(state, body);
      if (tried instanceof ApiError) this.#noteRefusal(kind, tried);
      else update = withRemovals(update, state, tried);
    }
    if (!update) return this.say('failing', problems[0]!);
    if (update.changes.length > 0) {
      const paths = update.changes.map(({ op, path }) => `${op} ${path}`).sort();
      const { refusal, notes } = await cluster.verdict(
        JSON.stringify([apiVersion, kind, usesApply(provider), paths]),
        () => trySample(cluster, this.after.context.names, { state, wanted, tried: answer, secrets: this.#masks }),
      );
      if (refusal) this.say('failing', refusal);
      this.#effects.notes.push(...notes);
    }
    for (const [list, changes] of [
      ['patched', update.changes],
      ['dropped', update.dropped],
    ] as const) {
      if (changes.length === 0) continue;
      const masked = changes.map((change) => this.#masks.inChange(definition, provider, change));
      this.#effects[list].push({ ...this.#named(state, provider.metadata.name), changes: masked });
    }
  }

  #noteRefusal(kind: string, error: ApiError): void {
    this.#effects.notes.push(refusalNote(kind, error));
  }

  #earlier(index: number): Earlier {
    const wanted = wantedIn(this.#last, index);
    const isDegraded = conditionOf(this.environment.handle.status?.conditions, 'Degraded')?.status === 'True';
    const isSame = JSON.stringify(wanted?.definition) === JSON.stringify(wantedIn(this.#next, index)?.definition);
    return { wanted, isSettled: !this.#last.pause && (!isDegraded || isSame) };
  }

  #named(
    { apiVersion, kind, metadata: { name, namespace } }: Kind & { metadata: { name: string; namespace?: string } },
    provider: string,
  ): OwnedObject {
    return { apiVersion, kind, ...(namespace && { namespace }), name, provider: ownerNameOf(provider), ...this.owner };
  }

  get #masks(): Secrets {
    if (this.#secrets) return this.#secrets;
    const secrets = (this.#secrets = new Secrets());
    const { states } = this.environment;
    secrets.addNamed(states);
    for (const projection of [this.#last, this.#next]) {
      const { handle, claim } = projection;
      secrets.addNamed([handle.spec, claim?.spec]);
      for (const index of projection.entries.keys()) {
        const wanted = wantedIn(projection, index);
        if (!wanted) continue;
        secrets.addNamed([wanted.definition, wanted.provider.spec.vars]);
        for (const object of [wanted.definition, states[index]])
          secrets.addRedacted(wanted.provider, object as JsonObject);
      }
    }
    const definitions = (one: Projection): Json =>
      one.entries.map((_, index) => wantedIn(one, index)?.definition ?? null);
    for (const [projection, again] of this.#redrawn) secrets.addDrawn(definitions(projection), definitions(again()));
    return secrets;
  }
}
