// Each of a provider's `spec.objects` is a provider of one object, derived from it and named `PROVIDER/OBJECT`. No
// stored provider can have such a name. Entries refer to these, so all that works on entries serves both styles (P62).
import type { DeclaredObject, Entry, Handle, Provider } from '../../../protocols/api/resources.js';
import { escapeSegment } from '../../../protocols/json/pointer.js';
import { isObject, type JsonObject } from '../../../protocols/json/value.js';
import { cached, type Context } from './context.js';
import { mayBeSecret, usesOf, type Uses } from './object-uses.js';

export interface ObjectProvider extends Provider {
  readonly owner: Provider;
  readonly object: DeclaredObject;
  /** Where the object stands in its owner, for messages. */
  readonly field: string;
  readonly uses: Uses;
}

export const objectProviderName = (owner: string, object: string): string => `${owner}/${object}`;

/** The name of the stored provider behind a name that an entry has. */
export const ownerNameOf = (name: string): string => name.split('/', 1)[0]!;

export const isObjectProvider = (provider: Provider | undefined): provider is ObjectProvider =>
  provider !== undefined && 'owner' in provider && provider.metadata.name.includes('/');

export const isObjectEntry = ({ provider }: Entry): boolean => provider.name.includes('/');

/** Its `when` does not hold. It has an entry all the same, so that warm handles and claims agree on the places. */
export const isSkipped = (entry: Entry | undefined): boolean =>
  entry !== undefined && isObjectEntry(entry) && entry.template?.skipped === true;

export const valuesOf = ({ template }: Entry): JsonObject =>
  isObject(template?.parameters) ? template.parameters : {};

/** Its provider says so, or its object is made from a value that the pool has left to the claim (P64). */
export function waitsForClaim(provider: Provider, entry: Entry): boolean {
  if (provider.spec.resourceRequiresClaim) return true;
  if (!isObjectProvider(provider)) return false;
  return (provider.owner.spec.parameters ?? []).some(
    ({ name = '', allowUpdate, required, default: fallback }) =>
      allowUpdate &&
      (required || fallback?.template !== undefined) &&
      provider.uses.parameters.includes(name) &&
      !Object.hasOwn(valuesOf(entry), name),
  );
}

/** Those settings, with a lookup that finds the stored providers and those of their objects. */
export function contextOf<Settings extends object>(
  settings: Settings,
  stored: { get: Context['provider'] },
): Settings & Pick<Context, 'provider'> {
  const provider = (name: string): Provider | undefined => {
    if (!name.includes('/')) return stored.get(name);
    const owner = stored.get(ownerNameOf(name));
    return owner && objectProvidersOf(owner).get(name);
  };
  return { ...settings, provider };
}

/** By their full names. */
export const objectProvidersOf = cached(
  (owner: Provider): ReadonlyMap<string, ObjectProvider> =>
    new Map(
      owner.spec.objects?.map((object, index) => {
        const derived = derive(owner, object, `spec.objects[${index}]`);
        return [derived.metadata.name, derived];
      }),
    ),
);

const literally = (text: string): string => text.replace(/[^\w/~]/g, '\\$&');

function derive(owner: Provider, object: DeclaredObject, field: string): ObjectProvider {
  const {
    adoption = 'Never',
    deletion,
    disableCreation,
    linkedResourceProviders,
    paused,
    redactState,
    vars,
  } = owner.spec;
  const uses = usesOf(owner).get(object.name)!;
  const updatable = (owner.spec.parameters ?? []).flatMap(({ name, allowUpdate }) =>
    name && allowUpdate ? `/parameters/${literally(escapeSegment(name))}(/.*)?` : [],
  );
  return {
    apiVersion: owner.apiVersion,
    kind: owner.kind,
    metadata: { ...owner.metadata, name: objectProviderName(owner.metadata.name, object.name) },
    spec: {
      adoption,
      deletion: { order: 'Reverse', ...deletion },
      disableCreation,
      linkedResourceProviders,
      linkOnly: true,
      // Nothing has been built for an object that waits for a claim, so any values fit.
      matchIgnore: uses.needsClaim ? ['/.*'] : ['/skipped', ...updatable],
      override: object.manifest,
      paused,
      redactState: uses.isSensitive ? [''] : [...(mayBeSecret(object) ? ['/data'] : []), ...(redactState ?? [])],
      requireParameters: true,
      resourceRequiresClaim: uses.needsClaim || owner.spec.resourceRequiresClaim,
      updatePolicy: 'Apply',
      vars,
    },
    owner,
    object,
    field,
    uses,
  };
}

/** The entries of a linked provider's objects are named `LINK.OBJECT`, since it may be linked more than once. */
export const prefixOf = ({ name = '' }: Entry): string => name.slice(0, name.lastIndexOf('.') + 1);

/** The indexes of the entries that one use of a provider gave a handle, by the object's name. */
export function entriesOfObjects(
  { spec: { resources = [] } }: Handle,
  owner: string,
  prefix: string,
): Map<string, number> {
  const indexes = new Map<string, number>();
  for (const [index, entry] of resources.entries()) {
    const [provider, object] = entry.provider.name.split('/');
    if (provider !== owner || object === undefined) continue;
    // An entry keeps its name when its link is renamed, so another prefix will do if there is no better.
    const known = indexes.get(object);
    if (known === undefined || (prefixOf(entry) === prefix && prefixOf(resources[known]!) !== prefix))
      indexes.set(object, index);
  }
  return indexes;
}
