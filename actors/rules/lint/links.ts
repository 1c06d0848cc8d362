// Checks on references to providers, from links and from pools, handles and claims.
import type { Link, Provider } from '../../../protocols/api/resources.js';
import { escapeSegment, segmentsOf } from '../../../protocols/json/pointer.js';
import type { JsonObject } from '../../../protocols/json/value.js';
import { hasOwnEntry } from '../provider/entries.js';
import { staticDefaultOf } from '../provider/views.js';
import { didYouMean, error, warning, type Environment, type Finding } from './finding.js';
import { parameterNames } from './places.js';

export function* checkExists(name: string, field: string, environment: Environment): Iterable<Finding> {
  if (environment.provider(name)) return;
  if (environment.isPartial) yield warning('ProviderNotFound', field, `ResourceProvider ${name} is not in these files`);
  else yield error('ProviderNotFound', field, `ResourceProvider (${name}) not found`);
}

/** Values from a pool or a link get static defaults only, and nothing ever checks them (P19). */
export function* checkValues(provider: Provider, values: JsonObject = {}, field: string): Iterable<Finding> {
  const declared = parameterNames(provider);
  const { name: owner } = provider.metadata;
  for (const name of Object.keys(values)) {
    if (declared.length === 0 || declared.includes(name)) continue;
    yield warning(
      'UnknownParameter',
      `${field}/${escapeSegment(name)}`,
      `${owner} declares no such parameter${didYouMean(name, declared)}`,
    );
  }
  for (const parameter of provider.spec.parameters ?? []) {
    const { name, required } = parameter;
    if (!required || name === undefined || Object.hasOwn(values, name) || staticDefaultOf(parameter) !== undefined)
      continue;
    yield warning('MissingParameter', field, `${owner} requires the parameter ${name}, which gets no value here`);
  }
}

export function* checkLinks(provider: Provider, environment: Environment): Iterable<Finding> {
  const { name } = provider.metadata;
  for (const [index, link] of (provider.spec.linkedResourceProviders ?? []).entries()) {
    const field = `/spec/linkedResourceProviders/${index}`;
    for (const [position, { from }] of (link.templateVars ?? []).entries()) {
      if (segmentsOf(from)) continue;
      yield error(
        'InvalidPointer',
        `${field}/templateVars/${position}/from`,
        'must be a JSON Pointer, such as /status/phase',
      );
    }
    yield* checkExists(link.name, `${field}/name`, environment);
    const linked = environment.provider(link.name);
    if (!linked) continue;
    yield* checkValues(linked, link.parameterValues, `${field}/parameterValues`);
    for (const [position, { from }] of (link.templateVars ?? []).entries()) {
      const names = linked.spec.objects?.map((object) => object.name);
      const [root, object = names?.[0]] = segmentsOf(from) ?? [];
      if (!names || root === undefined || (root === 'objects' && names.includes(object!))) continue;
      const message = `must begin with /objects/NAME, where ${link.name} has the objects ${names.join(', ')}`;
      yield error('InvalidPointer', `${field}/templateVars/${position}/from`, message);
    }
    if (!hasOwnEntry(linked) && !linked.spec.objects && (link.waitFor || link.templateVars?.length)) {
      yield warning(
        'LinkSkipped',
        field,
        `${link.name} generates no object of its own, so waitFor and templateVars have no effect`,
      );
    }

    const always = link.when ? undefined : routeBack(linked, name, environment, ({ when }) => !when);
    const route = always ?? routeBack(linked, name, environment, () => true);
    if (!route) continue;
    const cycle = `links form a cycle: ${[name, ...route].join(' -> ')}`;
    yield always
      ? error('LinkCycle', `${field}/name`, cycle)
      : warning('LinkCycle', `${field}/name`, `${cycle}, unless a when breaks it`);
  }
}

/** The shortest chain of names from `start` to `goal`. */
function routeBack(
  start: Provider,
  goal: string,
  environment: Environment,
  follows: (link: Link) => boolean,
): string[] | undefined {
  const routes = new Map([[start.metadata.name, [start.metadata.name]]]);
  for (const [name, route] of routes) {
    if (name === goal) return route;
    for (const link of environment.provider(name)?.spec.linkedResourceProviders ?? []) {
      if (follows(link) && !routes.has(link.name)) routes.set(link.name, [...route, link.name]);
    }
  }
  return undefined;
}
