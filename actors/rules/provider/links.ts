// What an entry takes from the other entries of its handle, and whether it has to wait for them (P26 to P28).
import type { Claim, Handle, Link, State } from '../../../protocols/api/resources.js';
import { valueAt } from '../../../protocols/json/pointer.js';
import { put, type JsonObject } from '../../../protocols/json/value.js';
import { providerOfEntry, requireProvider, type Context } from './context.js';
import { isDropped } from './dropped.js';
import { entryNameOf } from './entries.js';
import { fieldOf } from './errors.js';
import { neededObjects, type Needed } from './object-progress.js';
import { entriesOfObjects, isObjectProvider, prefixOf } from './objects.js';
import { fixedNames, holds, providerScope } from './scope.js';
import { providerView } from './views.js';

export interface EntryInHandle {
  handle: Handle;
  claim?: Claim;
  index: number;
  /** The state of every entry of the handle. */
  states: readonly (State | undefined)[];
}

export interface Links {
  waiting: boolean;
  /** The `templateVars` of all links, and for one of `spec.objects` the `objects` that it names. */
  variables: JsonObject;
  warnings: string[];
  /** Those of `objects` that it waits for. */
  awaited?: string[];
}

export function followLinks(context: Context, { handle, claim, index, states }: EntryInHandle): Links {
  const provider = providerOfEntry(context, handle, index);
  const result: Links = { waiting: false, variables: {}, warnings: [] };
  const owner = isObjectProvider(provider) ? provider.owner : provider;
  if (isObjectProvider(provider)) {
    const siblings = entriesOfObjects(handle, owner.metadata.name, prefixOf(handle.spec.resources![index]!));
    const named = [...siblings].filter(([name]) => provider.uses.needs.includes(name));
    const { objects, awaited } = neededObjects(context, handle, states, named);
    Object.assign(result, { waiting: awaited.length > 0, variables: { objects }, awaited });
  }

  for (const [position, link] of (provider.spec.linkedResourceProviders ?? []).entries()) {
    const field = `spec.linkedResourceProviders[${position}]`;
    const name = entryNameOf(link);
    const linked = handle.spec.resources!.findIndex(
      (entry) => entry.provider.name === link.name && (entry.name || entry.provider.name) === name,
    );
    const whole = linked < 0 ? linkedObjects(context, handle, states, link) : undefined;
    if (linked < 0 && !whole && !link.when) {
      result.warnings.push(
        `${fieldOf(owner, field)}: ResourceHandle ${handle.metadata.name} has no entry named ${name} ` +
          `with ResourceProvider ${link.name}, so the link is skipped`,
      );
    }
    if (linked < 0 && !whole) continue;
    if (whole?.awaited.length) result.waiting ||= Boolean(link.waitFor || link.templateVars?.length);

    const state = whole ? { objects: whole.objects } : states[linked];
    if (!state) {
      result.waiting ||= Boolean(link.waitFor) && !isDropped(context.names, handle, linked);
      continue;
    }

    const ofThisLink: JsonObject = {};
    for (const { name: variable, from } of link.templateVars ?? []) {
      const value = valueAt(state, from);
      for (const variables of [ofThisLink, result.variables]) {
        if (value === undefined) delete variables[variable];
        else put(variables, variable, value);
      }
    }

    if (!link.waitFor || result.waiting) continue;
    const variables = {
      ...ofThisLink,
      ...fixedNames(context, owner, { claim, handle }),
      resource_state: states[index] ?? null,
      linked_resource_provider: providerView(requireProvider(context, link.name)),
      linked_resource_state: state,
    };
    const scope = providerScope(context, owner, variables, handle);
    result.waiting = !holds(scope, `${field}.waitFor`, link.waitFor, `${index}/${name}/waitFor`);
  }
  return result;
}

/** The objects of a linked provider that has `spec.objects`. Together they are its state (P68). */
function linkedObjects(
  context: Context,
  handle: Handle,
  states: EntryInHandle['states'],
  link: Link,
): Needed | undefined {
  const prefix = `${entryNameOf(link)}.`;
  const indexes = [...entriesOfObjects(handle, link.name, prefix)].filter(
    ([, index]) => !link.when || prefixOf(handle.spec.resources![index]!) === prefix,
  );
  return indexes.length > 0 ? neededObjects(context, handle, states, indexes) : undefined;
}
