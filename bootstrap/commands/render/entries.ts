// Builds the object of each entry of a handle, and says what it would wait for in a cluster.
import { attempt, Problem } from '../../../actors/rules/problems.js';
import { providerOfEntry, type Context } from '../../../actors/rules/provider/context.js';
import { buildDefinition, type Definition, type Requester } from '../../../actors/rules/provider/definition.js';
import { entryNameOf } from '../../../actors/rules/provider/entries.js';
import { ProviderError } from '../../../actors/rules/provider/errors.js';
import { followLinks, type EntryInHandle } from '../../../actors/rules/provider/links.js';
import {
  isObjectEntry,
  isSkipped,
  ownerNameOf,
  prefixOf,
  waitsForClaim,
} from '../../../actors/rules/provider/objects.js';
import type { Claim, Handle, Link, Provider, State } from '../../../protocols/api/resources.js';
import { equal, put, type JsonObject } from '../../../protocols/json/value.js';
import type { ObjectReference } from '../../../protocols/kubernetes/object.js';
import { inScope, refusalOf, stateOf } from './states.js';

export interface RenderedEntry {
  readonly name: string;
  readonly provider: string;
  readonly object?: Definition;
  readonly notes: string[];
  readonly error?: string;
}

export interface Surroundings {
  readonly context: Context;
  readonly others: readonly State[];
  readonly requester?: Requester;
  readonly everyProvider: () => Provider[];
}

export function renderEntries(surroundings: Surroundings, claim: Claim | undefined, handle: Handle): RenderedEntry[] {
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
  // A placeholder is no valid name, and may have reached any entry after its own.
  const firstNoted = rendered.findIndex(({ notes }, index) => notes.length > 0 && !isSkipped(entries[index]));
  return rendered.map((entry, index) => {
    const refusal = entry.object && (firstNoted < 0 || index < firstNoted) && refusalOf(entry.object);
    return refusal ? { ...entry, error: `an API server would refuse entry ${entry.name}: ${refusal}` } : entry;
  });
}

function renderEntry(
  { context, requester }: Surroundings,
  input: EntryInHandle,
  references: readonly (ObjectReference | undefined)[],
): RenderedEntry {
  const { name, provider } = input.handle.spec.resources![input.index]!;
  const entry = { name: name ?? provider.name, provider: ownerNameOf(provider.name), notes: [] as string[] };
  const [stored, maker] = [input.handle.spec.resources![input.index]!, context.provider(provider.name)];
  if (isSkipped(stored)) return { ...entry, notes: ['It is not created, since its when does not hold.'] };
  if (!input.claim && maker && waitsForClaim(maker, stored))
    return { ...entry, notes: ['It is created only once the handle is claimed.'] };
  const build = (variables: JsonObject): Definition =>
    inScope(buildDefinition(context, { ...input, references, fixed: false, requester, variables }));

  let links: Pick<ReturnType<typeof followLinks>, 'waiting' | 'variables' | 'awaited'>;
  try {
    links = followLinks(context, input);
  } catch (error) {
    // A condition may fail on an object that has no status yet, and hold once it has one.
    entry.notes.push(`A waitFor cannot be evaluated on the linked object as it is created: ${faultIn(error)}`);
    links = { waiting: true, variables: followLinks(withoutWaits(context), input).variables };
  }
  const missing = placeholders(context, input, links.variables);
  if (links.waiting) entry.notes.push(`It is created only once ${conditionsOf(context, input, links.awaited)}.`);
  try {
    if (!links.waiting) return { ...entry, object: build(links.variables) };
  } catch (error) {
    if (Object.keys(missing).length === 0) return { ...entry, error: faultIn(error) };
    entry.notes.push(`It cannot be built until its links give values: ${faultIn(error)}`);
  }
  try {
    const object = build({ ...missing, ...links.variables });
    const matters = (name: string): boolean => {
      const { [name]: left, ...rest } = missing;
      const without = attempt([], () => build({ ...rest, ...links.variables }));
      return !equal(without, object);
    };
    const used = Object.entries(missing).flatMap(([name, text]) => (matters(name) ? String(text) : []));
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

function conditionsOf(context: Context, { handle, index }: EntryInHandle, awaited: readonly string[] = []): string {
  const ofLinks = presentLinks(context, handle, index).flatMap((link) => {
    if (link.waitFor) return `${entryNameOf(link)} meets "${link.waitFor.trim().replace(/\s+/g, ' ')}"`;
    return link.templateVars && context.provider(link.name)?.spec.objects ? `${entryNameOf(link)} is ready` : [];
  });
  return [...awaited.map((name) => `${name} is ready`), ...ofLinks].join(' and ');
}

function presentLinks(context: Context, handle: Handle, index: number): Link[] {
  return (providerOfEntry(context, handle, index).spec.linkedResourceProviders ?? []).filter((link) =>
    handle.spec.resources!.some(
      (entry) =>
        (entry.name || entry.provider.name) === entryNameOf(link) ||
        (isObjectEntry(entry) && prefixOf(entry) === `${entryNameOf(link)}.`),
    ),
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

export function faultIn(error: unknown): string {
  if (!(error instanceof ProviderError || error instanceof Problem)) throw error;
  if (error.reason === 'EtaDisabled') return `${error.message}; here, add --eta`;
  return error.reason === 'ProviderNotFound' ? `${error.message}; is it among the files?` : error.message;
}
