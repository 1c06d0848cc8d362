// What an entry takes from the other entries of its handle, and whether it has to wait for them (P26 to P28).
import type { Claim, Handle, State } from '../../../protocols/api/resources.js';
import { valueAt } from '../../../protocols/json/pointer.js';
import { put, type JsonObject } from '../../../protocols/json/value.js';
import { providerOfEntry, requireProvider, type Context } from './context.js';
import { isDropped } from './dropped.js';
import { entryNameOf } from './entries.js';
import { fieldOf } from './errors.js';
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
  /** The `templateVars` of all links. */
  variables: JsonObject;
  warnings: string[];
}

export function followLinks(context: Context, { handle, claim, index, states }: EntryInHandle): Links {
  const provider = providerOfEntry(context, handle, index);
  const result: Links = { waiting: false, variables: {}, warnings: [] };

  for (const [position, link] of (provider.spec.linkedResourceProviders ?? []).entries()) {
    const field = `spec.linkedResourceProviders[${position}]`;
    const name = entryNameOf(link);
    const linked = handle.spec.resources!.findIndex(
      (entry) => entry.provider.name === link.name && (entry.name || entry.provider.name) === name,
    );
    if (linked < 0 && !link.when) {
      result.warnings.push(
        `${fieldOf(provider, field)}: ResourceHandle ${handle.metadata.name} has no entry named ${name} ` +
          `with ResourceProvider ${link.name}, so the link is skipped`,
      );
    }
    if (linked < 0) continue;

    const state = states[linked];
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
      ...fixedNames(context, provider, { claim, handle }),
      resource_state: states[index] ?? null,
      linked_resource_provider: providerView(requireProvider(context, link.name)),
      linked_resource_state: state,
    };
    const scope = providerScope(context, provider, variables, handle);
    result.waiting = !holds(scope, `${field}.waitFor`, link.waitFor, `${index}/${name}/waitFor`);
  }
  return result;
}
