// Checks on what pools and handles have in common: a pool's spec is the spec of its handles.
import type { Handle, Pool, Provider } from '../../../protocols/api/resources.js';
import { providersReached } from '../provider/context.js';
import { hasOwnEntry } from '../provider/entries.js';
import { objectProvidersOf } from '../provider/objects.js';
import { hasEtaTags } from '../provider/scope.js';
import { error, warning, type Environment, type Finding } from './finding.js';
import { checkExists } from './links.js';
import { checkDurations, examine, lazyVars, sourcesIn } from './sources.js';

export function* checkProviders({ spec }: Pool | Handle, environment: Environment): Iterable<Finding> {
  if (spec.provider) return yield* checkExists(spec.provider.name, '/spec/provider/name', environment);
  for (const [index, { provider }] of (spec.resources ?? []).entries()) {
    const field = `/spec/resources/${index}/provider/name`;
    yield* checkExists(provider.name, field, environment);
    if (environment.provider(provider.name)?.spec.objects)
      yield error('ParametersRequired', field, `${provider.name} has objects; use spec.provider`);
  }
}

export function* checkLifespanAndVars({ spec }: Pool | Handle): Iterable<Finding> {
  yield* checkDurations({ ...spec.lifespan });
  for (const source of [...sourcesIn({ ...spec.lifespan }, '/spec/lifespan'), ...lazyVars(spec.vars, false).values()]) {
    yield* examine(source, hasEtaTags(source.text)).findings;
  }
}

export function* checkPaused({ spec }: Pool | Provider): Iterable<Finding> {
  if (spec.paused) yield warning('Paused', '/spec/paused', 'stops its work until it is resumed');
}

/** The known providers that its entries may have. */
export function entryProviders({ spec }: Pool | Handle, environment: Environment): Provider[] {
  if (!spec.provider)
    return (spec.resources ?? []).flatMap(({ provider }) => environment.provider(provider.name) ?? []);
  const named = environment.provider(spec.provider.name);
  return named
    ? providersReached(environment, named)
        .flatMap((one) => [one, ...objectProvidersOf(one).values()])
        .filter(hasOwnEntry)
    : [];
}

export function lintHandle(handle: Handle, environment: Environment): Finding[] {
  return [...checkProviders(handle, environment), ...checkLifespanAndVars(handle)];
}
