// A claim's author writes its conditions, and learns one bit from each. A redacted field is not in the claim's
// status, but what it was made from is in the handle and the provider, which conditions see too. This takes it out.
import type { Handle, Provider } from '../../../protocols/api/resources.js';
import { isObject, own, type Json, type JsonObject } from '../../../protocols/json/value.js';
import type { Context } from './context.js';
import { redactedPaths, without } from './state.js';
import { isCopyOfObject, withoutAnnotations } from './views.js';

export interface Concealed {
  handle: Handle;
  provider: Provider | undefined;
}

/** The handle and the claim's named provider as that claim's conditions may see them. */
export function conceal(context: Context, handle: Handle, provider: Provider | undefined): Concealed {
  const entries = handle.spec.resources ?? [];
  const owners = entries.map((entry) => context.provider(entry.provider.name));
  // A provider that is missing may have redacted anything.
  const paths = owners.map((owner) => (owner ? redactedPaths(owner) : [[]]));
  if (paths.every((list) => list.length === 0)) return { handle, provider };

  const secret = namesBehindRedactions(context, handle, provider);
  const hidesAll = secret.has('vars') || owners.includes(undefined);
  const openVars = (vars: JsonObject = {}) =>
    Object.fromEntries(Object.entries(vars).filter(([name]) => !hidesAll && !secret.has(name)));

  const spec = {
    ...handle.spec,
    vars: openVars(handle.spec.vars),
    resources: entries.map((entry, index) =>
      entry.template ? { ...entry, template: paths[index]!.reduce(without, entry.template) } : entry,
    ),
  };
  for (const [first, second] of paths.flat()) {
    if (first !== undefined && first !== 'metadata') continue;
    if (second !== 'labels') delete spec.resourceAnnotations;
    if (second !== 'annotations') delete spec.resourceLabels;
  }
  const concealed = { ...handle, metadata: withoutAnnotations(handle.metadata, isCopyOfObject), spec };
  if (!provider) return { handle: concealed, provider };

  const { objects, override, default: defaults, template, linkedResourceProviders, ...open } = provider.spec;
  const metadata = withoutAnnotations(provider.metadata, isCopyOfObject);
  return { handle: concealed, provider: { ...provider, metadata, spec: { ...open, vars: openVars(open.vars) } } };
}

/**
 * Every word in the templates of the redacted fields, and in the vars and link values that those words name, and so
 * on. Going by words hides too much at worst, and holds for both template styles.
 */
function namesBehindRedactions(context: Context, handle: Handle, named: Provider | undefined): Set<string> {
  const providers = new Set<Provider | undefined>([named]);
  for (const entry of handle.spec.resources ?? []) providers.add(context.provider(entry.provider.name));

  const words = new Set<string>();
  const collect = (value: Json | undefined): void => {
    if (typeof value === 'string') for (const word of value.match(/[\p{L}\p{N}_$]+/gu) ?? []) words.add(word);
    else if (value && typeof value === 'object') Object.values(value).forEach(collect);
  };
  const sources = [handle.spec.vars];
  const definitions: (JsonObject | undefined)[] = [];
  for (const provider of providers) {
    if (!provider) continue;
    const { override, template, vars, linkedResourceProviders: links = [] } = provider.spec;
    for (const path of redactedPaths(provider)) {
      for (const body of [override, template?.definition]) collect(sourceAt(body, path));
    }
    definitions.push(template?.definition);
    sources.push(vars, ...links.map((link) => link.parameterValues));
    for (const link of links) providers.add(context.provider(link.name));
  }
  // A set's loop also visits what is added to it meanwhile.
  for (const word of words) {
    for (const source of sources) collect(own(source, word));
    if (word === 'resource_template' || word === 'resource_templates') definitions.forEach(collect);
  }
  return words;
}

/** The part of a template that makes the field at `path`, which may be one string that renders to a parent of it. */
function sourceAt(template: Json | undefined, path: readonly string[]): Json | undefined {
  let value = template;
  for (const key of path) {
    if (!isObject(value)) break;
    value = own(value, key);
  }
  return value;
}
