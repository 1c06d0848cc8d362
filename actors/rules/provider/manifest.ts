// Renders the manifest of one of a provider's `spec.objects` (P63, P68).
import type { State } from '../../../protocols/api/resources.js';
import { canonical, isObject, own, type Json, type JsonObject } from '../../../protocols/json/value.js';
import type { Context } from './context.js';
import type { EntryInHandle } from './links.js';
import { merge } from './merge.js';
import { pathsRead } from './object-uses.js';
import { valuesOf, type ObjectProvider } from './objects.js';
import { providerScope, renderField, type Variables } from './scope.js';
import { without } from './state.js';

export function renderManifest(
  context: Context,
  provider: ObjectProvider,
  { handle, index, states }: EntryInHandle,
  variables: Variables,
): JsonObject {
  const { owner, object, field } = provider;
  const entries = handle.spec.resources!;
  const scope = providerScope(context, owner, { ...valuesOf(entries[index]!), ...variables }, handle);
  // Random values go by the object's address, so that renaming or moving it in the list draws nothing anew.
  const { name = object.name, namespace = '' } = isObject(object.manifest.metadata) ? object.manifest.metadata : {};
  const repeats = entries.slice(0, index).filter((entry) => entry.provider.name === provider.metadata.name).length;
  const place = `objects/${canonical([object.manifest.kind ?? '', namespace, name])}#${repeats}`;
  const rendered = renderField(scope, `${field}.manifest`, object.manifest, place);
  const state = states[index];
  return state?.apiVersion === 'v1' && state.kind === 'Secret'
    ? withStoredPasswords(provider, rendered, state)
    : rendered;
}

/** A key that holds nothing but a random value keeps what is stored, even if its pattern is edited. */
function withStoredPasswords({ owner, object }: ObjectProvider, rendered: JsonObject, { data }: State): JsonObject {
  const isDrawn = (source: Json): boolean =>
    typeof source === 'string' && /\|\s*strgen\b/.test(source) && pathsRead(owner, source).length === 0;
  let result = rendered;
  for (const part of ['data', 'stringData']) {
    const sources = object.manifest[part];
    for (const [key, source] of Object.entries(isObject(sources) ? sources : {})) {
      const stored = isObject(data) ? own(data, key) : undefined;
      if (stored && isDrawn(source)) result = merge(without(result, [part, key]), { data: { [key]: stored } });
    }
  }
  return result;
}
