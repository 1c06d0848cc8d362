// The objects that a handle with a given spec would get, if its name, its random values and the time were always the
// same. Two samples therefore differ only where the pool or a provider does.
import type { Entry, Handle, Provider, State } from '../../../protocols/api/resources.js';
import { isObject, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { regenerated } from '../handle/entries.js';
import { newHandle } from '../handle/spec.js';
import { cached, providerOfEntry, type Context } from '../provider/context.js';
import { buildDefinition } from '../provider/definition.js';
import { ProviderError } from '../provider/errors.js';
import type { EntryInHandle } from '../provider/links.js';
import { merge } from '../provider/merge.js';
import { entriesOfObjects, isObjectProvider, isSkipped, prefixOf, waitsForClaim } from '../provider/objects.js';
import { hasEtaTags, usesEta } from '../provider/scope.js';
import { asStored } from '../update/secrets.js';

export interface Part {
  readonly entry: Entry;
  readonly provider: Provider;
  /** Absent if the object is made only once the handle is bound, or is not wanted. */
  readonly definition?: JsonObject;
}

export const SAMPLE_NAME = 'guid-xxxxx';
// Build hashes on running handles depend on these, so changing one would make every handle outdated.
const MOMENT = '2030-01-01T00:00:00Z';
const SEED = 'specimen';

/** Throws a ProviderError if the entries cannot be generated. */
export function sampleOf(live: Context, spec: Handle['spec']): Part[] {
  const { names, etaEnabled } = live;
  const provider = (name: string): Provider | undefined => {
    const found = live.provider(name);
    return found && usesEta(found) ? pinnedProvider(found) : found;
  };
  const context: Context = { names, provider, etaEnabled, now: Date.parse(MOMENT), seed: SEED };
  const bare = newHandle(names, SAMPLE_NAME, { ...spec, vars: pinned(spec.vars) });
  const metadata = { ...bare.metadata, uid: SEED, creationTimestamp: MOMENT };
  const { handle } = regenerated(context, { ...bare, metadata }, undefined);
  const states: (State | undefined)[] = [];
  return (handle.spec.resources ?? []).map((entry, index) => {
    const provider = providerOfEntry(context, handle, index);
    const isBuilt = !waitsForClaim(provider, entry) && !isSkipped(entry);
    const definition = isBuilt ? definitionOf(context, { handle, index, states }, provider) : undefined;
    states[index] = definition && asStored(definition as State);
    return { entry, provider, definition };
  });
}

function definitionOf(context: Context, input: EntryInHandle, provider: Provider): JsonObject {
  const { handle, index, states } = input;
  const linked = (provider.spec.linkedResourceProviders ?? []).flatMap(({ templateVars = [] }) => templateVars);
  const variables: JsonObject = Object.fromEntries(linked.map(({ name, from }) => [name, from]));
  if (isObjectProvider(provider)) {
    const siblings = entriesOfObjects(handle, provider.owner.metadata.name, prefixOf(handle.spec.resources![index]!));
    variables.objects = Object.fromEntries(
      [...siblings].flatMap(([name, at]) => (states[at] ? [[name, states[at]]] : [])),
    );
  }
  try {
    const built = buildDefinition(context, { handle, index, states: [], references: [], fixed: false, variables });
    const annotations = Object.entries(built.metadata.annotations ?? {}).filter(
      ([key]) => !key.startsWith(`${context.names.domain}/resource-`),
    );
    const whole: JsonObject = built;
    return { ...whole, metadata: { ...(whole.metadata as JsonObject), annotations: Object.fromEntries(annotations) } };
  } catch (error) {
    if (!(error instanceof ProviderError) || error.reason === 'EtaDisabled') throw error;
    // The override may need what only a real linked object has. Its sources then stand in for its values.
    const { resources, vars, resourceLabels = {}, resourceAnnotations = {} } = handle.spec;
    const allVars = { ...provider.spec.vars, ...vars };
    const override = mapStrings(provider.spec.override ?? {}, (source) => withVars(source, allVars));
    const metadata = { labels: resourceLabels, annotations: resourceAnnotations };
    const template = isObjectProvider(provider) ? {} : (resources![index]!.template ?? {});
    return merge(merge(template, override), { metadata });
  }
}

/** The source, followed by the vars that it may use. */
function withVars(source: string, vars: JsonObject): string {
  if (!/\{[{%]|<%/.test(source)) return source;
  const words = new Set(source.match(/\w+/g));
  const used: Json[] = [];
  for (const word of words) {
    if (!Object.hasOwn(vars, word)) continue;
    used.push(vars[word]!);
    for (const inner of JSON.stringify(vars[word]).match(/\w+/g) ?? []) words.add(inner);
  }
  return JSON.stringify([source, ...used]);
}

/** eta can reach a clock and a source of chance that no context governs. Strings that do so are left unrendered. */
function pinned<T>(value: T): T {
  const isLoose = (text: string): boolean => hasEtaTags(text) && /\b(Date|Math\.random|DateTime\.now)\b/.test(text);
  return mapStrings(value, (text) => (isLoose(text) ? text.replaceAll('<%', '') : text));
}

const pinnedProvider = cached((provider: Provider): Provider => ({ ...provider, spec: pinned(provider.spec) }));

function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T;
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)])) as T;
}
