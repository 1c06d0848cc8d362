// Renders the manifest of one of a provider's `spec.objects` (P63, P68).
import { guidOf } from '../../../protocols/api/names.js';
import type { State } from '../../../protocols/api/resources.js';
import { canonical, isObject, own, type Json, type JsonObject } from '../../../protocols/json/value.js';
import type { ObjectReference } from '../../../protocols/kubernetes/object.js';
import type { Context } from './context.js';
import type { EntryInHandle } from './links.js';
import { merge } from './merge.js';
import { pathsRead } from './object-uses.js';
import { valuesOf, type ObjectProvider } from './objects.js';
import { providerScope, renderField, type Variables } from './scope.js';
import { without } from './state.js';

const NAMING = ['name', 'generateName', 'namespace'];

export const defaultGenerateName = (index: number): string => `guid${index}-`;

/** @param recorded the address of its object, once that is fixed */
export function renderManifest(
  context: Context,
  provider: ObjectProvider,
  { handle, index, states }: EntryInHandle,
  variables: Variables,
  recorded?: ObjectReference,
): JsonObject {
  const { owner, object, field } = provider;
  const entries = handle.spec.resources!;
  const scope = providerScope(context, owner, { ...valuesOf(entries[index]!), ...variables }, handle);
  const render = (template: JsonObject, place: string): JsonObject =>
    renderField(scope, `${field}.manifest`, template, `objects/${place}`);

  // Random values go by the object's address, which no edit changes. So the address is rendered first.
  const { kind = '', metadata } = object.manifest;
  const naming = Object.entries(isObject(metadata) ? metadata : {}).filter(([key]) => NAMING.includes(key));
  const sources = { kind, metadata: Object.fromEntries(naming) };
  const repeats = entries.slice(0, index).filter((entry) => entry.provider.name === provider.metadata.name).length;
  const head = render(sources, `${canonical(sources)}#${repeats}`);
  const given = head.metadata as JsonObject;
  const generated = `${String(given.generateName || defaultGenerateName(index))}${guidOf(handle.metadata)}`;
  const { name, namespace } = recorded ?? { name: given.name || generated, namespace: given.namespace };
  const body = render(object.manifest, canonical([head.kind!, namespace || '', name]));
  const rendered = isObject(body.metadata) ? { ...body, metadata: { ...body.metadata, ...given } } : body;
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
