// Takes one claim through the operator's own rules, from admission to the definition of each entry. It calls the
// rules and not the actors, which would stop at the first wait, and need a CRD and a namespace for every object.
import { approve, assignProviders, initialise, runStages, validate } from '../../../actors/claim/admission.js';
import { committed, withLifespanOf } from '../../../actors/claim/mirror.js';
import { handleFor, wishOf, withWantedEntries } from '../../../actors/claim/wishes.js';
import { drawHandleName, regenerated } from '../../../actors/handle/spec.js';
import { Problem } from '../../../actors/installation/problems.js';
import { providerOfEntry, type Context } from '../../../actors/provider/context.js';
import { buildDefinition, type Definition, type Requester } from '../../../actors/provider/definition.js';
import { entryNameOf } from '../../../actors/provider/entries.js';
import { ProviderError } from '../../../actors/provider/errors.js';
import { followLinks, type EntryInHandle } from '../../../actors/provider/links.js';
import type { Claim, Handle, Link, State } from '../../../protocols/api/resources.js';
import { instantOf, wholeSeconds } from '../../../protocols/api/time.js';
import { put, type JsonObject } from '../../../protocols/json/value.js';
import { keyOf, toTimestamp, type ObjectReference } from '../../../protocols/kubernetes/object.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { standIn, standInUid } from './inputs.js';
import { inScope, stateOf } from './states.js';

export interface RenderedEntry {
  readonly name: string;
  readonly provider: string;
  readonly object?: Definition;
  readonly notes: string[];
  readonly error?: string;
}

export interface RenderedClaim {
  readonly claim: string;
  /** What a cluster would do differently. */
  readonly notes: string[];
  readonly entries: RenderedEntry[];
  /** Why the claim gets no handle. */
  readonly error?: string;
}

export interface Surroundings {
  readonly context: Context;
  readonly others: readonly State[];
  readonly requester?: Requester;
  readonly everyProvider: Parameters<typeof assignProviders>[1];
}

export function renderClaim(given: Claim, surroundings: Surroundings): RenderedClaim {
  const key = keyOf(given.metadata);
  const notes: string[] = [];
  const start = instantOf(given.spec.lifespan?.start) ?? 0;
  const { now, names } = surroundings.context;
  let isRandom = false;
  const onRandom = (): void => void (isRandom = true);
  const context: Context = { ...surroundings.context, now: Math.max(now, start), seed: standIn(key), onRandom };
  if (start > now) notes.push(`Nothing is created before the lifespan starts at ${toTimestamp(start)}.`);
  if (names.isIgnored(given)) notes.push(`Nothing is created while the claim has the label ${names.keys.ignore}.`);

  try {
    const { claim, handle } = bindCold(context, given, surroundings, notes);
    const entries = renderEntries({ ...surroundings, context }, claim, handle);
    if (isRandom) notes.push('Random values are stand-ins that anyone can work out. A cluster draws its own.');
    return { claim: key, notes, entries };
  } catch (error) {
    return { claim: key, notes, entries: [], error: faultIn(error) };
  }
}

function bindCold(
  context: Context,
  given: Claim,
  { everyProvider }: Surroundings,
  notes: string[],
): { claim: Claim; handle: Handle } {
  const admitted = runStages(
    given,
    assignProviders(context, everyProvider),
    (claim) => {
      if (!approve(context)(claim).hold) return { claim };
      notes.push('Nothing is created before the claim is approved.');
      return { claim: { ...claim, status: { ...claim.status, approval: { state: 'approved' } } } };
    },
    initialise(context),
    validate(context, undefined),
  );
  if (admitted.hold) throw new Problem(admitted.hold.reason, admitted.hold.message);
  const wish = wishOf(context, admitted.claim);
  if (wish.waits) notes.push('No handle is built for this claim: it waits for a warm one, which may differ.');

  const at = wholeSeconds(context.now);
  const wanting = withWantedEntries(admitted.claim, wish.entries);
  const name = drawHandleName(seededRandom(parseInt(context.seed!.slice(0, 8), 16)));
  const draft = handleFor(context, wanting, wish.entries, name, at);
  const created = { uid: standInUid(wish.claim), resourceVersion: '1', creationTimestamp: toTimestamp(at) };
  const stored = { ...draft, metadata: { ...draft.metadata, ...created } };
  const claim = withLifespanOf(context, committed(context, wanting, stored, at), stored, []);
  return { claim, handle: regenerated(context, stored, claim).handle };
}

function renderEntries(surroundings: Surroundings, claim: Claim, handle: Handle): RenderedEntry[] {
  const entries = handle.spec.resources ?? [];
  const states: (State | undefined)[] = entries.map(() => undefined);
  const references: (ObjectReference | undefined)[] = entries.map(() => undefined);
  const rendered: RenderedEntry[] = [];
  // A link may point at a later entry (H24), so what lacked something is tried again while others make headway.
  for (let open = [...entries.keys()], before = Infinity; open.length > 0 && open.length < before;) {
    before = open.length;
    open = open.filter((index) => {
      const entry = (rendered[index] = renderEntry(surroundings, { claim, handle, index, states }, references));
      if (!entry.object) return true;
      const { apiVersion, kind, metadata } = entry.object;
      references[index] = {
        apiVersion,
        kind,
        name: metadata.name,
        ...(metadata.namespace && { namespace: metadata.namespace }),
      };
      if (entry.notes.length > 0) return true;
      states[index] = stateOf(entry.object, surroundings.others, surroundings.context.now);
      return false;
    });
  }
  // What is left waits for states that only a cluster has. It is shown in order, each building on those before.
  for (const index of entries.keys()) {
    if (states[index]) continue;
    const { object } = (rendered[index] = renderEntry(surroundings, { claim, handle, index, states }, references));
    states[index] = object && stateOf(object, surroundings.others, surroundings.context.now);
  }
  return rendered;
}

function renderEntry(
  { context, requester }: Surroundings,
  input: EntryInHandle,
  references: readonly (ObjectReference | undefined)[],
): RenderedEntry {
  const { name, provider } = input.handle.spec.resources![input.index]!;
  const entry = { name: name ?? provider.name, provider: provider.name, notes: [] as string[] };
  const build = (variables: JsonObject): Definition =>
    inScope(buildDefinition(context, { ...input, references, fixed: false, requester, variables }));

  let links: Pick<ReturnType<typeof followLinks>, 'waiting' | 'variables'>;
  try {
    links = followLinks(context, input);
  } catch (error) {
    // A condition may fail on an object that has no status yet, and hold once it has one.
    entry.notes.push(`A waitFor cannot be evaluated on the linked object as it is created: ${faultIn(error)}`);
    links = { waiting: true, variables: followLinks(withoutWaits(context), input).variables };
  }
  const missing = placeholders(context, input, links.variables);
  if (links.waiting) entry.notes.push(`It is created only once ${conditionsOf(context, input)}.`);
  try {
    if (!links.waiting) return { ...entry, object: build(links.variables) };
  } catch (error) {
    if (Object.keys(missing).length === 0) return { ...entry, error: faultIn(error) };
    entry.notes.push(`It cannot be built until its links give values: ${faultIn(error)}`);
  }
  try {
    const object = build({ ...missing, ...links.variables });
    const used = Object.values(missing).filter((text) => JSON.stringify(object).includes(text as string));
    if (used.length > 0) entry.notes.push(`Only a cluster can fill in ${used.join(', ')}.`);
    return { ...entry, object };
  } catch (error) {
    if (!links.waiting) return { ...entry, notes: [], error: faultIn(error) };
    return { ...entry, notes: [...entry.notes, `It cannot be shown without that state: ${faultIn(error)}`] };
  }
}

/** For each of the links' variables that has no value, text that says where it would come from. */
function placeholders(context: Context, { handle, index }: EntryInHandle, known: JsonObject): JsonObject {
  const missing: JsonObject = {};
  for (const link of presentLinks(context, handle, index)) {
    for (const { name, from } of link.templateVars ?? []) {
      // Without slashes, it may stand in a name.
      if (!Object.hasOwn(known, name)) put(missing, name, `<${entryNameOf(link)}${from.replace(/[/%]/g, '.')}>`);
    }
  }
  return missing;
}

function conditionsOf(context: Context, { handle, index }: EntryInHandle): string {
  return presentLinks(context, handle, index)
    .flatMap((link) => (link.waitFor ? `${entryNameOf(link)} meets "${link.waitFor.trim().replace(/\s+/g, ' ')}"` : []))
    .join(' and ');
}

function presentLinks(context: Context, handle: Handle, index: number): Link[] {
  return (providerOfEntry(context, handle, index).spec.linkedResourceProviders ?? []).filter((link) =>
    handle.spec.resources!.some(({ name, provider }) => (name || provider.name) === entryNameOf(link)),
  );
}

function withoutWaits(context: Context): Context {
  return {
    ...context,
    provider: (name) => {
      const provider = context.provider(name);
      const links = provider?.spec.linkedResourceProviders?.map(({ waitFor, ...link }) => link);
      return provider && { ...provider, spec: { ...provider.spec, linkedResourceProviders: links } };
    },
  };
}

function faultIn(error: unknown): string {
  if (!(error instanceof ProviderError || error instanceof Problem)) throw error;
  if (error.reason === 'EtaDisabled') return `${error.message}; here, add --eta`;
  return error.reason === 'ProviderNotFound' ? `${error.message}; is it among the files?` : error.message;
}
