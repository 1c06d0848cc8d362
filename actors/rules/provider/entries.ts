// Expands a provider and its links into the entries of a handle (P20 to P25).
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, Entry, Link, Provider } from '../../../protocols/api/resources.js';
import { diff } from '../../../protocols/json/diff.js';
import { put, type JsonObject } from '../../../protocols/json/value.js';
import { requireProvider, type Context, type Subjects } from './context.js';
import { fieldOf, ProviderError } from './errors.js';
import { objectEntries } from './object-entries.js';
import { fixedNames, holds, providerScope, renderField } from './scope.js';
import { defaultedSpec, providerView, staticDefaults } from './views.js';

export const MAX_LINK_DEPTH = 32;
/** Providers that only bundle others count too, or a few levels of them could multiply without bound. */
export const MAX_EXPANSIONS = 500;

/** A value with only two outcomes goes unnoticed once in 2^8 claims, and then costs at worst a cold build. */
const PROBE_SEEDS = Array.from({ length: 8 }, (_, index) => `probe-${index}`);

export type WantedEntry = Entry & {
  /** JSON Pointers to the parts of the template that came from chance. */
  generated?: string[];
};

/** The name of the entry that a link stands for (P23, P26). */
export function entryNameOf(link: Link): string {
  return link.resourceName || link.name;
}

/** A provider without one only bundles those of its objects and its links (P21). */
export function hasOwnEntry({ spec }: Provider): boolean {
  return !spec.objects && (spec.override !== undefined || spec.template?.definition !== undefined);
}

export function generateEntries(
  context: Context,
  provider: Provider,
  values: JsonObject = {},
  subjects: Subjects = {},
): Entry[] {
  const fixed = fixedNames(context, provider, subjects);
  const entries: Entry[] = [];
  const timesSeen = new Map<string, number>();
  let expansions = 0;

  const expand = (current: Provider, given: JsonObject, name: string, above: string[], route: string): void => {
    const chain = [...above, current.metadata.name];
    const refuse = (reason: 'LinkCycle' | 'TooManyEntries', cause: string) =>
      new ProviderError(reason, `${fieldOf(provider, 'spec.linkedResourceProviders')}: ${cause}`);
    if (above.includes(current.metadata.name)) throw refuse('LinkCycle', `links form a cycle: ${chain.join(' -> ')}`);
    if (above.length > MAX_LINK_DEPTH) throw refuse('TooManyEntries', `links go more than ${MAX_LINK_DEPTH} deep`);
    if (++expansions > MAX_EXPANSIONS) throw refuse('TooManyEntries', `links reach over ${MAX_EXPANSIONS} providers`);

    // Places go by names and not by positions, so that adding a link does not rotate its neighbours' passwords.
    const repeats = timesSeen.get(route) ?? 0;
    timesSeen.set(route, repeats + 1);
    const place = `${route}#${repeats}`;
    const values = { ...staticDefaults(current), ...given };
    const variables = { ...values, ...fixed, resource_provider: providerView(current) };
    const scope = providerScope(context, current, variables, subjects.handle);

    for (const [index, link] of (current.spec.linkedResourceProviders ?? []).entries()) {
      const field = `spec.linkedResourceProviders[${index}]`;
      const linkRoute = `${place}/${link.name}:${entryNameOf(link)}`;
      if (link.when && !holds(scope, `${field}.when`, link.when, `${linkRoute}/when`)) continue;
      const passed: JsonObject = {};
      for (const [key, value] of Object.entries(link.parameterValues ?? {})) {
        const valuePlace = `${linkRoute}#${timesSeen.get(linkRoute) ?? 0}/values/${key}`;
        put(passed, key, renderField(scope, `${field}.parameterValues.${key}`, value, valuePlace));
      }
      expand(requireProvider(context, link.name), passed, entryNameOf(link), chain, linkRoute);
    }

    if (current.spec.objects) {
      const prefix = above.length > 0 ? `${name}.` : '';
      entries.push(...objectEntries(current, { scope, values, hasClaim: subjects.claim !== undefined, prefix, place }));
      if (entries.length > MAX_EXPANSIONS) throw refuse('TooManyEntries', `links reach over ${MAX_EXPANSIONS} objects`);
    }
    if (!hasOwnEntry(current)) return;
    const definition = current.spec.template?.definition;
    entries.push({
      name,
      provider: context.names.reference('provider', current.metadata.name),
      template: definition ? renderField(scope, 'spec.template.definition', definition, `${place}/definition`) : {},
    });
  };

  expand(provider, values, provider.spec.resourceName || provider.metadata.name, [], 'entries');
  return entries;
}

/**
 * The entries that an unbound claim wants. A random value may reach a template through vars, links and filters, so
 * the parts that came from chance are found by experiment: they are what changes when nothing but the seed does.
 */
export function wantedEntries(context: Context, provider: Provider, values: JsonObject, claim: Claim): WantedEntry[] {
  let isRandom = false;
  const onRandom = () => {
    isRandom = true;
    context.onRandom?.();
  };
  const entries = generateEntries({ ...context, onRandom }, provider, values, { claim });
  if (!isRandom) return entries;

  const probes = PROBE_SEEDS.map((seed) => {
    try {
      const quiet = { ...context, seed, onRandom: undefined, onString: undefined };
      return generateEntries(quiet, provider, values, { claim });
    } catch (error) {
      if (error instanceof ProviderError) return []; // a draw that this claim did not make
      throw error;
    }
  });
  return entries.map((entry, index) => {
    const paths = probes
      .map((probe) => probe[index])
      .filter((other) => other?.provider.name === entry.provider.name)
      .flatMap((other) => diff(entry.template ?? {}, other?.template ?? {}).map(({ path }) => path));
    return paths.length > 0 ? { ...entry, generated: [...new Set(paths)].sort() } : entry;
  });
}

/** In list mode: the spec's entries with the providers assigned in status, whatever the spec now says (C6). */
export function listedEntries(names: Names, claim: Claim): Entry[] {
  return (defaultedSpec(claim).resources ?? []).flatMap(({ name, template }, index) => {
    const assigned = claim.status?.resources?.[index]?.provider;
    return assigned ? { name, provider: names.reference('provider', assigned.name), template } : [];
  });
}

/** The providers whose approval and lifespan settings count: the named one, or in list mode every entry's (P45). */
export function governingProviders(context: Context, claim: Claim): Provider[] {
  const references = claim.spec.provider
    ? [claim.spec.provider]
    : listedEntries(context.names, claim).map(({ provider }) => provider);
  return references.map(({ name }) => requireProvider(context, name));
}
