// The entries for a provider's `spec.objects`. A template holds only the values that reach its object, which is all that
// matching needs. The manifest is rendered later, when the objects that it names exist (P62, P65).
import type { Entry, Provider } from '../../../protocols/api/resources.js';
import { own, type JsonObject } from '../../../protocols/json/value.js';
import { fieldOf, ProviderError } from './errors.js';
import { creationOrder } from './object-uses.js';
import { objectProviderName, objectProvidersOf } from './objects.js';
import { holds, type Scope } from './scope.js';

export interface Expansion {
  readonly scope: Scope;
  readonly values: JsonObject;
  readonly hasClaim: boolean;
  /** Goes before each entry's name. */
  readonly prefix: string;
  readonly place: string;
}

export function objectEntries(provider: Provider, { scope, values, hasClaim, prefix, place }: Expansion): Entry[] {
  const sorted = creationOrder(provider);
  if ('circle' in sorted) {
    const cause = `objects refer to each other in a circle: ${sorted.circle.join(' -> ')}`;
    throw new ProviderError('LinkCycle', `${fieldOf(provider, 'spec.objects')}: ${cause}`);
  }
  return sorted.order.map((name) => {
    const fullName = objectProviderName(provider.metadata.name, name);
    const { object, field, uses } = objectProvidersOf(provider).get(fullName)!;
    const isWanted =
      !object.when ||
      (uses.whenNeedsClaim && !hasClaim) ||
      holds(scope, `${field}.when`, object.when, `${place}/objects/${name}/when`);
    const template = templateOf(provider, isWanted ? uses.parameters : uses.whenParameters, values);
    return {
      name: prefix + name,
      provider: scope.context.names.reference('provider', fullName),
      template: isWanted ? template : { ...template, skipped: true },
    };
  });
}

function templateOf({ spec }: Provider, used: readonly string[], values: JsonObject): JsonObject {
  const isSet = (name: string): boolean => (own(values, name) ?? null) !== null;
  // Matching overlooks what only the handle has, but a claim that leaves a value out must not get a pool's.
  const unset = used.filter((name) => !isSet(name) && spec.parameters?.some((p) => p.name === name && !p.allowUpdate));
  return {
    parameters: Object.fromEntries(used.filter(isSet).map((name) => [name, values[name]!])),
    ...(unset.length > 0 && { unset: Object.fromEntries(unset.map((name) => [name, true])) }),
  };
}
